"""Each gene as two uncorrelated terms, linear and quadratic in the fourth root of its values.

What the strata explain is removed from both, so the product of two genes' terms, summed over
cells, is a correlation within strata. Terms are kept as sparse as the values they come from.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from daskgrn.jit import helper, kernel

if TYPE_CHECKING:
    from scipy import sparse

PRIOR_CELLS = 5.0
"""A term that rests on k cells is shrunk by k / (k + 5): rare genes coincide by chance."""

CURVE = np.dtype(
    [
        (name, float)
        for name in ("floor", "centre", "absent", "variance", "linear", "square", "tilt")
    ]
)
"""With t = (value - floor)^(1/4) - centre, the terms are linear * t and square * t² + tilt * t.
`absent` is t in the cells that hold no value, and `variance` is t's within strata."""

_ROUNDING = 1e-10
_RUN = 512  # entries added in float32 before the sum moves to float64


class Terms(NamedTuple):
    """Some genes in compressed sparse form. Absent cells are 0; strata means are still in."""

    starts: np.ndarray  # int64[gene + 1]
    cells: np.ndarray  # uint32[entry]
    values: np.ndarray  # float32[entry, term]


def fit_curves(values: "sparse.csr_array", strata: np.ndarray) -> np.ndarray:
    """A `CURVE` for each row of a genes x cells matrix."""
    curves = np.zeros(values.shape[0], CURVE)
    _fit_curves(*_arrays(values), strata, np.bincount(strata), curves)
    return curves


def terms_of(values: "sparse.csr_array", curves: np.ndarray) -> Terms:
    starts, cells, numbers = _arrays(values)
    terms = np.empty((len(numbers), 2), np.float32)
    _evaluate(starts, numbers, curves, terms)
    return Terms(starts, cells, terms)


def correlations(
    left: Terms, left_genes: np.ndarray, right: Terms, right_genes: np.ndarray, strata: np.ndarray
) -> np.ndarray:
    """[set, right gene, its term, left gene, its term], for sets of genes given as rows.

    One set of left genes is made dense at a time, so keep those sets small. A right gene of -1
    is skipped, and gives zeros.
    """
    sets, width = left_genes.shape
    out = np.zeros((sets, right_genes.shape[1], 2, 2 * width))
    dense = np.empty((len(strata), 2 * width), np.float32)
    genes = (np.require(side, np.int64, ["C", "W"]) for side in (left_genes, right_genes))
    _correlate(left, right, *genes, strata, np.bincount(strata), dense, out)
    return out.reshape(sets, -1, 2, width, 2)


def _arrays(values: "sparse.csr_array") -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return (
        values.indptr.astype(np.int64),
        values.indices.astype(np.uint32),
        values.data.astype(float),
    )


@kernel
def _fit_curves(
    starts: np.ndarray,
    cells: np.ndarray,
    values: np.ndarray,
    strata: np.ndarray,
    sizes: np.ndarray,
    curves: np.ndarray,
) -> None:
    for gene in range(len(curves)):
        curve, start, entries = curves[gene], starts[gene], starts[gene + 1] - starts[gene]
        # A point for each entry, then a weighted one for each stratum's absent cells.
        points = entries + len(sizes)
        groups, weights = np.empty(points, np.int64), np.ones(points)
        t, squared = np.zeros(points), np.empty(points)
        for stratum in range(len(sizes)):
            groups[entries + stratum], weights[entries + stratum] = stratum, sizes[stratum]
        for point in range(entries):
            t[point], groups[point] = values[start + point], strata[cells[start + point]]
            weights[entries + groups[point]] -= 1
            curve.floor = min(curve.floor, t[point])
        for point in range(points):
            t[point] = np.sqrt(np.sqrt(t[point] - curve.floor))
            curve.centre += weights[point] * t[point] / len(strata)
        for point in range(points):
            t[point] -= curve.centre
            squared[point] = t[point] ** 2
        curve.absent = t[-1] if entries < len(strata) else 0.0

        total, squared_total = _dot(t, t, weights), _dot(squared, squared, weights)
        _centre(t, groups, weights, sizes)
        _centre(squared, groups, weights, sizes)
        curve.linear = _scale(t, weights, total)
        if curve.linear > 0:
            curve.variance = _dot(t, t, weights) / len(strata)
            slope = _dot(squared, t, weights) / _dot(t, t, weights)
            for point in range(points):
                squared[point] -= slope * t[point]
            curve.square = _scale(squared, weights, squared_total)
            curve.tilt = -slope * curve.square


@helper
def _dot(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for point in range(len(a)):
        total += weights[point] * a[point] * b[point]
    return total


@helper
def _centre(term: np.ndarray, groups: np.ndarray, weights: np.ndarray, sizes: np.ndarray) -> None:
    sums = np.zeros(len(sizes))
    for point in range(len(term)):
        sums[groups[point]] += weights[point] * term[point]
    for point in range(len(term)):
        term[point] -= sums[groups[point]] / sizes[groups[point]]


@helper
def _scale(term: np.ndarray, weights: np.ndarray, squares_before: float) -> float:
    """The factor that gives a term the length k / (k + 5), or 0 if only rounding is left of it."""
    squares, fourths = _dot(term, term, weights), 0.0
    if squares <= _ROUNDING * squares_before:
        return 0.0
    for point in range(len(term)):
        fourths += weights[point] * (term[point] ** 2 / squares) ** 2
    effective_cells = 1 / fourths
    return effective_cells / (effective_cells + PRIOR_CELLS) / np.sqrt(squares)


@kernel
def _evaluate(starts: np.ndarray, values: np.ndarray, curves: np.ndarray, out: np.ndarray) -> None:
    for gene in range(len(curves)):
        curve = curves[gene]
        for entry in range(starts[gene], starts[gene + 1]):
            t = np.sqrt(np.sqrt(values[entry] - curve.floor)) - curve.centre
            out[entry, 0] = (t - curve.absent) * curve.linear
            out[entry, 1] = (t - curve.absent) * (curve.square * (t + curve.absent) + curve.tilt)


@kernel
def _correlate(
    left: Terms,
    right: Terms,
    left_genes: np.ndarray,
    right_genes: np.ndarray,
    strata: np.ndarray,
    sizes: np.ndarray,
    dense: np.ndarray,
    out: np.ndarray,
) -> None:
    # Centring one side within strata centres the product, so the other side stays sparse.
    partial = np.empty(out.shape[2:], np.float32)
    for index in range(len(out)):
        _fill_centred(left, left_genes[index], strata, sizes, dense)
        for slot, gene in enumerate(right_genes[index]):
            if gene < 0:
                continue
            stop, sums = right.starts[gene + 1], out[index, slot]
            for start in range(right.starts[gene], stop, _RUN):
                run = slice(start, min(start + _RUN, stop))
                _multiply(right.cells[run], right.values[run], dense, partial)
                for term in range(2):
                    for column in range(dense.shape[1]):
                        sums[term, column] += partial[term, column]


@helper
def _fill_centred(
    terms: Terms, genes: np.ndarray, strata: np.ndarray, sizes: np.ndarray, dense: np.ndarray
) -> None:
    """dense[cell, 2 * slot + term] for genes[slot], less the mean of the cell's stratum."""
    width = dense.shape[1]
    sums = np.zeros((len(sizes), width))
    for slot, gene in enumerate(genes):
        for entry in range(terms.starts[gene], terms.starts[gene + 1]):
            for term in range(2):
                sums[strata[terms.cells[entry]], 2 * slot + term] += terms.values[entry, term]
    offsets = np.empty(sums.shape, np.float32)
    for stratum in range(len(sizes)):
        for column in range(width):
            offsets[stratum, column] = -sums[stratum, column] / sizes[stratum]
    for cell in range(len(strata)):
        row, offset = dense[cell], offsets[strata[cell]]
        for column in range(width):
            row[column] = offset[column]
    for slot, gene in enumerate(genes):
        for entry in range(terms.starts[gene], terms.starts[gene + 1]):
            for term in range(2):
                dense[terms.cells[entry], 2 * slot + term] += terms.values[entry, term]


@helper
def _multiply(cells: np.ndarray, values: np.ndarray, dense: np.ndarray, out: np.ndarray) -> None:
    """out = values.T @ dense[cells], four entries at a time to spare loads and stores of out."""
    first, second = out[0], out[1]
    for column in range(len(first)):
        first[column] = second[column] = 0
    whole = len(cells) - len(cells) % 4
    for at in range(0, whole, 4):
        w, x = dense[cells[at]], dense[cells[at + 1]]
        y, z = dense[cells[at + 2]], dense[cells[at + 3]]
        w0, x0, y0, z0 = values[at, 0], values[at + 1, 0], values[at + 2, 0], values[at + 3, 0]
        w1, x1, y1, z1 = values[at, 1], values[at + 1, 1], values[at + 2, 1], values[at + 3, 1]
        for column in range(len(first)):
            a, b, c, d = w[column], x[column], y[column], z[column]
            first[column] += w0 * a + x0 * b + y0 * c + z0 * d
            second[column] += w1 * a + x1 * b + y1 * c + z1 * d
    for at in range(whole, len(cells)):
        w, w0, w1 = dense[cells[at]], values[at, 0], values[at, 1]
        for column in range(len(first)):
            first[column] += w0 * w[column]
            second[column] += w1 * w[column]
