"""Strata: groups of cells alike in depth and labels, within which z tests independence."""

from collections.abc import Sequence

import numpy as np

_FEWEST_CELLS = 5
_LEAST_SPREAD = 0.01
"""Of depth within a stratum, relative to its mean. It bounds the strata of very deep cells."""


def depth_strata(depth: np.ndarray, *, counts: bool = True) -> np.ndarray:
    """Runs of depths, each grown until it holds 5 cells and its variance reaches its mean.

    Given a cell's depth N, the counts of genes with shares p and q have covariance -N p q: what
    one takes, the other cannot. A spread of depths adds var(N) p q. The two cancel where
    var(N) = N, so narrower strata give false edges just as wider ones do. Values that are not
    `counts` have no such scale, and get the least spread. Equal depths stay together.

    >>> np.bincount(depth_strata(np.repeat([100, 104, 130, 300], [20, 5, 30, 22])))
    array([55, 22])
    """
    levels, level_of, sizes = np.unique(depth, return_inverse=True, return_counts=True)
    starts, left, start, window = [], len(depth), 0, 64
    while left >= _FEWEST_CELLS:
        weights, offsets = sizes[start : start + window], levels[start : start + window]
        offsets, cells = offsets - levels[start], np.cumsum(weights)
        shift = np.cumsum(weights * offsets) / cells
        variance, mean = np.cumsum(weights * offsets**2) / cells - shift**2, levels[start] + shift
        wanted = np.maximum(mean * counts, (_LEAST_SPREAD * mean) ** 2)
        full = np.flatnonzero((cells >= _FEWEST_CELLS) & (variance >= wanted))
        if not len(full) and cells[-1] < left:
            window *= 2
            continue
        last = full[0] if len(full) else len(cells) - 1
        # Where the last depth lies beyond a gap, stopping short of it comes closer.
        if last and cells[last - 1] >= _FEWEST_CELLS:
            last -= variance[last] - wanted[last] > wanted[last - 1] - variance[last - 1]
        starts.append(start)
        start, left = start + last + 1, left - cells[last]
    return np.searchsorted(starts[1:], level_of, side="right")


def cross(cells: int, groupings: Sequence[np.ndarray]) -> np.ndarray:
    """Number the combinations of several groupings, whatever the order of the cells."""
    strata = np.zeros(cells, np.int64)
    for groups in groupings:
        codes = np.unique(groups, return_inverse=True)[1]
        strata = np.unique(strata * (codes.max() + 1) + codes, return_inverse=True)[1]
    return strata.astype(np.int32)
