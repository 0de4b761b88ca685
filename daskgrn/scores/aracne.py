"""ARACNE (Margolin et al. 2006): drop the weakest edge of every triangle.

(X, Z) is dropped where some witness Y has min(I(X;Y), I(Y;Z)) - tolerance > I(X;Z). That needs
only the MI rows of X and Z. Most pairs meet a witness in the first few genes tried, and for the
rest whole runs of genes are ruled out by their largest MI, so few triplets are ever looked at.
"""

import math
from numbers import Real
from typing import NamedTuple

import numpy as np

from daskgrn.errors import InputError
from daskgrn.jit import helper, kernel

_RUN = 64  # witnesses tried together, in vector registers


class Rows(NamedTuple):
    """Whole rows of a symmetric MI matrix whose diagonal is 0, at least one run wide."""

    mi: np.ndarray
    peaks: np.ndarray  # the largest MI in each run, also at least one run wide


def with_peaks(mi: np.ndarray) -> Rows:
    peaks = np.maximum.reduceat(mi, range(0, mi.shape[1], _RUN), axis=1)
    return Rows(_widened(mi), _widened(peaks))


def _widened(block: np.ndarray) -> np.ndarray:
    if block.shape[1] < _RUN:
        block = np.pad(block, [(0, 0), (0, _RUN - block.shape[1])])
    return np.require(block, np.float32, ["C", "W"])


def check_tolerance(tolerance: float) -> None:
    if not (isinstance(tolerance, Real) and 0 <= tolerance < math.inf):
        raise InputError(f"--tolerance is {tolerance!r}; give a number of bits, 0 or more.")


def aracne(rows: Rows, others: Rows, other_genes: range, tolerance: float = 0.0) -> np.ndarray:
    """[row, other]: the pair's MI if ARACNE keeps it, and otherwise 0.

    >>> mi = np.array([[0, 0.5, 0.25], [0.5, 0, 0.75], [0.25, 0.75, 0]])
    >>> aracne(with_peaks(mi[:1]), with_peaks(mi), range(3))
    array([[0. , 0.5, 0. ]], dtype=float32)
    """
    check_tolerance(tolerance)
    kept = rows.mi[:, other_genes.start : other_genes.stop].copy()
    _drop_indirect(*rows, *others, float(tolerance), kept)
    return kept


@helper
def _both_exceed(a: np.ndarray, x: int, b: np.ndarray, z: int, run: int, bar: np.float32) -> bool:
    """Whether a[x] and b[z] exceed `bar` in one column of a run. The last run is moved to fit."""
    start, found = min(run * _RUN, a.shape[1] - _RUN), np.int32(0)
    for lane in range(_RUN):
        y = np.uint64(start + lane)
        found = np.int32(found + ((a[np.uint64(x), y] > bar) & (b[np.uint64(z), y] > bar)))
    return bool(found > 0)


@kernel
def _drop_indirect(
    rows: np.ndarray,
    row_peaks: np.ndarray,
    others: np.ndarray,
    other_peaks: np.ndarray,
    tolerance: float,
    kept: np.ndarray,
) -> None:
    runs = (rows.shape[1] + _RUN - 1) // _RUN
    for x in range(len(rows)):
        lucky = 0  # the run that held the last witness is the likeliest to hold the next
        for z in range(len(others)):
            bar = np.float32(kept[x, z] + tolerance)
            if bar > kept[x, z] + tolerance:  # rounded down, it is passed by the same float32s
                bar = np.nextafter(bar, np.float32(0))
            found = kept[x, z] == 0 or _both_exceed(rows, x, others, z, lucky, bar)
            run = 0
            while run < runs and not found:
                if run % _RUN == 0 and not _both_exceed(
                    row_peaks, x, other_peaks, z, run // _RUN, bar
                ):
                    run += _RUN
                    continue
                if min(row_peaks[x, run], other_peaks[z, run]) > bar and _both_exceed(
                    rows, x, others, z, run, bar
                ):
                    found, lucky = True, run
                run += 1
            if found:
                kept[x, z] = 0
