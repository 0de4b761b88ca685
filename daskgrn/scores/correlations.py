"""Correlations within strata between chosen genes' terms, summed over blocks of cells."""

from typing import Any

import numpy as np

from daskgrn.information.simd import FLOATS, add_scaled, store, zero_floats
from daskgrn.jit import helper, kernel, scalar_helper
from daskgrn.scores.terms import Terms

LEFT_GENES = FLOATS // 2
"""The most in a row of `left`: their terms in one cell fill one vector."""
_RUN = 512  # entries added in float32 before the sum moves to float64


class Correlations:
    """Each row of `left` is a few genes, to be correlated with the genes in that row of `right`.

    `r` is [row, right gene, its term, left gene, its term].
    """

    def __init__(self, left: np.ndarray, right: np.ndarray) -> None:
        self._left, self._right = (np.array(side, np.int64, order="C") for side in (left, right))
        self.r = np.zeros((*right.shape, 2, left.shape[1], 2))

    def add(self, terms: Terms) -> None:
        space = np.empty((len(terms.strata) + 1) * FLOATS, np.float32)
        start = -space.ctypes.data // 4 % FLOATS  # so that each cell has one cache line
        dense = space[start : start - FLOATS].reshape(-1, FLOATS)
        offsets = np.empty((terms.strata.max() + 1, FLOATS), np.float32)
        sums = self.r.reshape(*self._right.shape, 2, -1)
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
    cells, values, partial = terms.cells, terms.values, np.empty((2, 2, FLOATS), np.float32)
    for row in range(len(out)):
        _fill_centred(terms, left[row], offsets, dense)
        for slot in range(right.shape[1]):
            gene = right[row, slot]
            stop = terms.starts[gene + 1]
            for start in range(terms.starts[gene], stop, _RUN):
                _multiply(cells, values, start, min(start + _RUN, stop), dense, partial)
                for term in range(2):
                    for column in range(out.shape[3]):
                        found = partial[0, term, column] + partial[1, term, column]
                        out[row, slot, term, column] += found


@helper
def _fill_centred(terms: Terms, genes: np.ndarray, offsets: np.ndarray, dense: np.ndarray) -> None:
    """dense[cell, 2 * slot + term] for genes[slot], less the mean of the cell's stratum."""
    offsets.fill(0)
    for slot, gene in enumerate(genes):
        for entry in range(terms.mean_starts[gene], terms.mean_starts[gene + 1]):
            place = terms.mean_places[entry]
            offsets[place // 2, 2 * slot + place % 2] = -terms.means[entry]
    for cell, stratum in enumerate(terms.strata):
        for column in range(FLOATS):
            dense[cell, column] = offsets[np.uint64(stratum), column]
    for slot, gene in enumerate(genes):
        for entry in range(terms.starts[gene], terms.starts[gene + 1]):
            for term in range(2):
                dense[terms.cells[entry], 2 * slot + term] += terms.values[entry, term]


@scalar_helper
def _multiply(
    cells: np.ndarray, values: np.ndarray, start: int, stop: int, dense: np.ndarray, out: np.ndarray
) -> None:
    """out[0] + out[1] = values[start:stop].T @ dense[cells[start:stop]].

    Alternate entries have sums of their own, so that no addition waits for the one before.
    """
    a = b = c = d = zero_floats()
    for at in range(start, stop - 1, 2):
        a, b = _add_entry(cells, values, np.uint64(at), dense, a, b)
        c, d = _add_entry(cells, values, np.uint64(at + 1), dense, c, d)
    if (stop - start) % 2:
        a, b = _add_entry(cells, values, np.uint64(stop - 1), dense, a, b)
    for place, sums in enumerate((a, b, c, d)):
        store(out, place * FLOATS, sums)


@scalar_helper
def _add_entry(
    cells: np.ndarray, values: np.ndarray, at: int, dense: np.ndarray, first: Any, second: Any
) -> tuple[Any, Any]:
    row = np.int64(cells[at]) * FLOATS
    return (
        add_scaled(dense, row, values[at, 0], first),
        add_scaled(dense, row, values[at, 1], second),
    )
