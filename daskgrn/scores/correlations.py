"""Correlations within strata between chosen genes' terms, summed over blocks of cells."""

import numpy as np

from daskgrn.jit import helper, kernel
from daskgrn.scores.terms import Terms

_RUN = 512  # entries added in float32 before the sum moves to float64


class Correlations:
    """Each row of `left` is a few genes, to be correlated with the genes in that row of `right`.

    `r` is [row, right gene, its term, left gene, its term].
    """

    def __init__(self, left: np.ndarray, right: np.ndarray) -> None:
        self._left, self._right = (np.array(side, np.int64, order="C") for side in (left, right))
        self.r = np.zeros((*right.shape, 2, left.shape[1], 2))

    def add(self, terms: Terms) -> None:
        width = 2 * self._left.shape[1]
        dense = np.empty((len(terms.strata), width), np.float32)
        offsets = np.empty((terms.strata.max() + 1, width), np.float32)
        sums = self.r.reshape(*self._right.shape, 2, width)
        _correlate(terms, self._left, self._right, dense, offsets, sums)


@kernel
def _correlate(
    terms: Terms,
    left: np.ndarray,
    right: np.ndarray,
    dense: np.ndarray,
    offsets: np.ndarray,
    out: np.ndarray,
) -> None:
    # Centring one side within strata centres the product, so the other side stays sparse.
    partial = np.empty(out.shape[2:], np.float32)
    for row in range(len(out)):
        _fill_centred(terms, left[row], offsets, dense)
        for slot, gene in enumerate(right[row]):
            stop, sums = terms.starts[gene + 1], out[row, slot]
            for start in range(terms.starts[gene], stop, _RUN):
                run = slice(start, min(start + _RUN, stop))
                _multiply(terms.cells[run], terms.values[run], dense, partial)
                for term in range(2):
                    for column in range(dense.shape[1]):
                        sums[term, column] += partial[term, column]


@helper
def _fill_centred(terms: Terms, genes: np.ndarray, offsets: np.ndarray, dense: np.ndarray) -> None:
    """dense[cell, 2 * slot + term] for genes[slot], less the mean of the cell's stratum."""
    offsets.fill(0)
    for slot, gene in enumerate(genes):
        for entry in range(terms.mean_starts[gene], terms.mean_starts[gene + 1]):
            place = terms.mean_places[entry]
            offsets[place // 2, 2 * slot + place % 2] = -terms.means[entry]
    for cell, stratum in enumerate(terms.strata):
        row, offset = dense[cell], offsets[stratum]
        for column in range(len(row)):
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
