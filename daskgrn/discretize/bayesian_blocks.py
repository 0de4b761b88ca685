"""Bayesian blocks (Scargle et al. 2013), with exact pruning of the dynamic programme.

Boundary k lies after a gene's k-th distinct value. With N cells and a width w between j and k,

    best[k] = max over j < k of best[j] + N ln(N / w) - penalty(k)

N ln(N / w) is the maximum over a density d of N (ln d + 1) - w d. At any fixed d, the lead of one
start j over another is the same for every later k. So a start that trails some other at every d
can never win again, and is dropped. A few dozen starts survive, however many values there are.
"""

import math

import numpy as np

from daskgrn.discretize.levels import Levels, midpoint
from daskgrn.jit import helper, kernel
from daskgrn.logarithm import log_ratio

SAME_VALUE = 1e-12  # neighbours this close, relative to their size, are one value
_STRIDE = 32  # boundaries scored together in vector registers, between prunings
_MARGIN = 1e-10  # per cell: a start is dropped only if it trails by far more than rounding
_NARROWEST = 1e-290


def bayesian_blocks(levels: Levels) -> np.ndarray:
    """The cut below each level that opens a bin, and NaN at the other levels."""
    most = np.diff(levels.starts).max(initial=0)
    penalties = 4 - np.log(73.53 * 0.05 * np.arange(1, most + 1) ** -0.478)
    cuts = np.full(len(levels.values), np.nan)
    reals, integers = np.empty((3, most + 1 + _STRIDE)), np.empty((3, most + 1 + _STRIDE), np.int64)
    _cut_genes(*levels, penalties, *reals, *integers, cuts)
    return cuts


@helper
def _is_beaten(
    before: int,
    start: int,
    end: int,
    position: np.ndarray,
    below: np.ndarray,
    best: np.ndarray,
    margin: float,
) -> bool:
    """Whether `start` trails either `before` or `end`, as a start, at every density d.

    Per cell, it leads `end` by ln d + 1 - room d - gain, and trails `before` by the same in
    `earlier_room` and `earlier_gain`. To survive, the first must be positive where it exceeds the
    second. That is a half-line of d, on which the concave first has its maximum in closed form.
    """
    cells, earlier_cells = below[end] - below[start], below[start] - below[before]
    room = (position[end] - position[start]) / cells
    gain = (best[end] - best[start] - margin) / cells
    extra_room = room - (position[start] - position[before]) / earlier_cells
    extra_gain = gain - (best[start] - best[before] + margin) / earlier_cells
    density = 1 / room
    if extra_room * density + extra_gain > 0:
        density = -extra_gain / extra_room
        if density <= 0:
            return True
    return math.log(density) + 1 - room * density < gain


@helper
def _partition(
    size: int,
    position: np.ndarray,
    below: np.ndarray,
    penalties: np.ndarray,
    best: np.ndarray,
    previous: np.ndarray,
    alive: np.ndarray,
) -> None:
    """Fill in `previous[k]`, the start of the last block in the best partition up to boundary k."""
    margin = _MARGIN * below[size]
    best[0] = 0.0
    survivors = 0
    for done in range(0, size, _STRIDE):
        end = min(done + _STRIDE, size)
        for lane in range(_STRIDE):
            best[done + 1 + lane] = -np.inf
        for start in range(done, end):
            alive[survivors] = start
            survivors += 1
        for slot in range(survivors):
            start = alive[slot]
            if start > done:  # every earlier start has now been tried for this boundary
                best[start] -= penalties[start - 1]
            origin, cells_before, so_far = position[start], below[start], best[start]
            for lane in range(_STRIDE):
                k = np.uint64(done + 1 + lane)
                cells = below[k] - cells_before
                total = so_far + cells * log_ratio(cells, max(position[k] - origin, _NARROWEST))
                wins = (cells > 0) & (total > best[k])
                best[k] = total if wins else best[k]
                previous[k] = start if wins else previous[k]
        best[end] -= penalties[end - 1]
        if end < size:
            kept, turn = 1, 7 * done // _STRIDE
            for slot in range(1, survivors):
                # Any earlier start is a fair rival: the nearest, and one that changes each time.
                start, nearest, other = (
                    alive[slot],
                    alive[kept - 1],
                    alive[(turn + 3 * slot) % kept],
                )
                if not (
                    _is_beaten(nearest, start, end, position, below, best, margin)
                    or _is_beaten(other, start, end, position, below, best, margin)
                ):
                    alive[kept] = start
                    kept += 1
            survivors = kept


@kernel
def _cut_genes(
    starts: np.ndarray,
    values: np.ndarray,
    counts: np.ndarray,
    penalties: np.ndarray,
    position: np.ndarray,
    below: np.ndarray,
    best: np.ndarray,
    previous: np.ndarray,
    alive: np.ndarray,
    level_above: np.ndarray,
    cuts: np.ndarray,
) -> None:
    for gene in range(len(starts) - 1):
        first, last = starts[gene], starts[gene + 1] - 1
        # The unit changes no choice; a power of two keeps extreme widths within float64.
        extent = max(-values[first], values[last])
        unit = 2.0**-64 if extent > 1e290 else 1.0
        for level in range(first, last):
            if values[level + 1] - values[level] < 1e-270 and extent < 1e230:
                unit = 2.0**192

        size, cells = 0, counts[first]
        position[0], below[0] = values[first] * unit, 0.0
        for level in range(first + 1, last + 1):
            lower, upper = values[level - 1] * unit, values[level] * unit
            if upper - lower > SAME_VALUE * max(-lower, upper):
                size += 1
                position[size], below[size] = midpoint(lower, upper), cells
                level_above[size] = level
            cells += counts[level]
        size += 1
        for k in range(size, size + _STRIDE):
            position[k], below[k] = values[last] * unit, cells

        _partition(size, position, below, penalties, best, previous, alive)
        if size <= 3 and previous[size] == 0:  # one bin would cost a 0/1 gene all of its edges
            for k in range(1, size + 1):
                previous[k] = k - 1
        k = previous[size]
        while k > 0:
            level = level_above[k]
            cuts[level] = midpoint(values[level - 1], values[level])
            k = previous[k]
