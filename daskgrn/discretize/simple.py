"""The discretisers that fit nothing. Each gives the cut below every level that opens a bin."""

import numpy as np

from daskgrn.discretize.levels import Levels, midpoint
from daskgrn.jit import kernel


def uniform_width(levels: Levels, bins: int) -> np.ndarray:
    """Cut at `numpy.linspace(lowest, highest, bins + 1)`; an empty bin joins the one below."""
    sizes = np.diff(levels.starts)
    lowest, highest = levels.values[levels.starts[:-1]], levels.values[levels.starts[1:] - 1]
    unit = np.where(np.maximum(-lowest, highest) > 1e300, 0.25, 1.0)  # or the range may overflow
    step = np.maximum((highest * unit - lowest * unit) / bins, np.finfo(float).smallest_subnormal)
    origin, step, unit = (np.repeat(each, sizes) for each in (lowest * unit, step, unit))
    values = levels.values * unit
    index = np.floor((values - origin) / step)
    # The division may round across an edge; the edges themselves decide.
    index -= index * step + origin > values
    index += (index + 1) * step + origin <= values
    cuts = (np.minimum(index, bins - 1) * step + origin) / unit
    cuts[1:][cuts[1:] <= levels.values[:-1]] = np.nan
    return cuts


def uniform_count(levels: Levels, bins: int, cells: int) -> np.ndarray:
    """Cut the ranks evenly. Equal values go together, to the bin of their middle rank."""
    below = (np.cumsum(levels.counts) - levels.counts) % cells
    index = (2 * below + levels.counts) * min(bins, cells) // (2 * cells)
    return cuts_between(levels.values, index)


@kernel
def cuts_between(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Cut halfway between neighbouring values whose labels differ."""
    cuts = np.empty(len(values))
    for level in range(1, len(values)):
        differs = labels[level] != labels[level - 1]
        cuts[level] = midpoint(values[level - 1], values[level]) if differs else np.nan
    return cuts
