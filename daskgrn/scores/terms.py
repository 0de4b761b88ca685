"""Each gene as two uncorrelated terms, linear and quadratic in the fourth root of its values.

What the strata explain is removed from both, so the product of two genes' terms, summed over
cells, is a correlation within strata. Terms are kept as sparse as the values they come from.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from daskgrn.jit import helper, kernel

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


class Terms(NamedTuple):
    """Genes' terms in a block of cells, in compressed sparse form, before they are centred."""

    starts: np.ndarray  # int64[gene + 1]
    cells: np.ndarray  # uint32[entry]
    values: np.ndarray  # float32[entry, term]; absent cells are 0
    strata: np.ndarray  # int64[cell], numbered among those in the block
    mean_starts: np.ndarray  # int64[gene + 1]
    mean_places: np.ndarray  # uint32[mean]: 2 * stratum + term
    means: np.ndarray  # float64[mean], each over the whole stratum


def fit_terms(values: sparse.csr_array, strata: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
    """For a genes x cells matrix, each gene's `CURVE`, and means[gene, 2 * stratum + term]."""
    (genes, cells), sizes = values.shape, np.bincount(strata)
    starts, columns, numbers = _arrays(values)
    curves = np.zeros(genes, CURVE)
    _fit_curves(starts, columns, numbers, strata.astype(np.int64), sizes, curves)
    terms = _evaluate(starts, numbers, curves).ravel()
    both = sparse.csr_array((terms, _both_terms(columns), 2 * starts), (genes, 2 * cells))
    shares = np.repeat(1 / sizes[strata], 2), _both_terms(strata), np.arange(2 * cells + 1)
    return curves, both @ sparse.csr_array(shares)


def terms_of(
    values: sparse.csr_array, strata: np.ndarray, curves: np.ndarray, means: sparse.csr_array
) -> Terms:
    """From the values and strata of some cells, and what `fit_terms` found on all."""
    starts, cells, numbers = _arrays(values)
    present, strata = np.unique(strata, return_inverse=True)
    terms = _evaluate(starts, numbers, curves)
    return Terms(starts, cells, terms, strata, *_arrays(means[:, _both_terms(present)]))


def _both_terms(places: np.ndarray) -> np.ndarray:
    return np.column_stack([2 * places, 2 * places + 1]).ravel()


def _arrays(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return (
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.uint32),
        matrix.data.astype(float),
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
def _evaluate(starts: np.ndarray, values: np.ndarray, curves: np.ndarray) -> np.ndarray:
    terms = np.empty((len(values), 2), np.float32)
    for gene in range(len(curves)):
        curve = curves[gene]
        for entry in range(starts[gene], starts[gene + 1]):
            t = np.sqrt(np.sqrt(values[entry] - curve.floor)) - curve.centre
            terms[entry, 0] = (t - curve.absent) * curve.linear
            terms[entry, 1] = (t - curve.absent) * (curve.square * (t + curve.absent) + curve.tilt)
    return terms
