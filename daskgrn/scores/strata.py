"""Strata: groups of cells alike in depth and labels, within which z tests independence."""

from collections.abc import Sequence

import numpy as np

_DEPTH_SPAN, _FEWEST_CELLS = 1.05, 20


def depth_strata(depth: np.ndarray) -> np.ndarray:
    """A stratum spans at most 5% in depth, widened to hold 20 cells. Equal depths stay together.

    >>> np.bincount(depth_strata(np.repeat([100, 104, 110, 300], [20, 5, 30, 2])))
    array([25, 32])
    """
    ordered = np.sort(depth)
    tops, start = [], 0
    while start < len(ordered):
        fewest = ordered[min(start + _FEWEST_CELLS, len(ordered)) - 1]
        start = int(ordered.searchsorted(max(ordered[start] * _DEPTH_SPAN, fewest), side="right"))
        if len(ordered) - start < _FEWEST_CELLS:
            start = len(ordered)
        tops.append(ordered[start - 1])
    return np.searchsorted(tops, depth)


def cross(cells: int, groupings: Sequence[np.ndarray]) -> np.ndarray:
    """Number the combinations of several groupings, whatever the order of the cells."""
    strata = np.zeros(cells, np.int64)
    for groups in groupings:
        codes = np.unique(groups, return_inverse=True)[1]
        strata = np.unique(strata * (codes.max() + 1) + codes, return_inverse=True)[1]
    return strata.astype(np.int32)
