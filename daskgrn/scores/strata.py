"""Strata: groups of cells alike in depth and labels, within which z tests independence."""

from collections.abc import Sequence

import numpy as np

_FEWEST_CELLS = 5
_HIGH_GENES, _MOST_DOMINATING, _LEAST_DEPTH = 50, 10, 50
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


def dominating_genes(means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The few genes, such as haemoglobins, that each add more noise to depth than all others do.

    A gene's excess is its variance beyond Poisson noise and twice what is typical of high genes.
    The others must hold enough counts to measure depth by.
    """
    high = np.argsort(-means, kind="stable")[: min(_HIGH_GENES, np.count_nonzero(means))]
    if len(high) < 2 * _MOST_DOMINATING:
        return high[:0]
    typical = max(np.median((variances[high] - means[high]) / means[high] ** 2), 0)
    excess = np.maximum(variances - means - 2 * typical * means**2, 0)
    order = np.argsort(-excess, kind="stable")
    noise = (means + excess)[order]
    enough = means.sum() - means[order].cumsum() >= _LEAST_DEPTH
    dominates = enough & (excess[order] > noise.sum() - noise.cumsum())
    return order[: np.flatnonzero(dominates[:_MOST_DOMINATING]).max(initial=-1) + 1]


def share_depth(depth: np.ndarray, variances: np.ndarray) -> bool:
    """Whether depth varies more than a sum of independent genes with these variances would.

    If it does not, there is nothing to adjust for, and holding the sum fixed ties genes together.
    """
    total = variances.sum()
    error = np.sqrt(2 * max(total**2 - variances @ variances, 0) / len(depth))
    return bool(depth.var() - total > 3 * error)


def cross(cells: int, groupings: Sequence[np.ndarray]) -> np.ndarray:
    """Number the combinations of several groupings, whatever the order of the cells."""
    strata = np.zeros(cells, np.int64)
    for groups in groupings:
        codes = np.unique(groups, return_inverse=True)[1]
        strata = np.unique(strata * (codes.max() + 1) + codes, return_inverse=True)[1]
    return strata.astype(np.int32)
