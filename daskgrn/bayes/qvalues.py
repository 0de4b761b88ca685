"""Benjamini–Hochberg q-values of z against the theoretical null, N(0, 1)."""

import numpy as np
from scipy import special

from daskgrn.bayes import grid


class QValues:
    """One-sided q-values among all tests: ascending centres of the grid, seen `counts` times each.

    q(z) is the least, over thresholds t ≤ z, of tests · P(N(0, 1) ≥ t) / (tests at t or above).

    >>> centres = grid.centre_of(grid.cell_of([0, 3]))
    >>> QValues(centres, counts=np.array([99, 1]))(np.array([3.0, 0.0])).round(3)
    array([0.135, 0.5  ])
    """

    def __init__(self, centres: np.ndarray, counts: np.ndarray) -> None:
        share_above = np.cumsum(counts[::-1])[::-1] / counts.sum()
        steps = np.minimum.accumulate(special.ndtr(-centres) / share_above)
        self._centres = np.append(centres, np.inf)
        self._share_above = np.append(share_above, share_above[-1])
        self._lowest, self._highest = np.append(steps, 0), np.append(1, steps)
        with np.errstate(invalid="ignore"):  # some cells stand for NaN
            # A table by cell is several times as fast as a search for each z.
            self._below = np.searchsorted(centres, grid.centre_of(np.arange(grid.CELLS)))

    def __call__(self, z: np.ndarray) -> np.ndarray:
        # Between two centres, z keeps its own p-value and takes the rank of the upper one.
        upper = self._below.take(grid.cell_of(z))
        upper += self._centres.take(upper) < z
        own = special.ndtr(-z.astype(np.float64)) / self._share_above.take(upper)
        return np.clip(own, self._lowest.take(upper), self._highest.take(upper))
