"""From a block of sparse genes to their distinct values, and from cuts between those to bins."""

from typing import NamedTuple

import numpy as np

from daskgrn.jit import helper, kernel

_TABLE_SIZE = 1 << 16


class Levels(NamedTuple):
    """Each gene's distinct values, ascending, at `starts[gene]:starts[gene + 1]`."""

    starts: np.ndarray
    values: np.ndarray
    counts: np.ndarray


@helper
def midpoint(lower: float, upper: float) -> float:
    """A cut above `lower` and not above `upper`, even where they differ in the last bit."""
    middle = 0.5 * lower + 0.5 * upper
    return middle if lower < middle <= upper else upper


@kernel
def largest_counts(indptr: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each gene's largest value if a small table can be indexed by its values, or else -1."""
    largest = np.empty(len(indptr) - 1, np.int64)
    for gene in range(len(largest)):
        entries = values[indptr[gene] : indptr[gene + 1]]
        limit = float(min(_TABLE_SIZE - 1, 64 + 8 * len(entries)))
        top, misfits = 0, 0
        for entry in range(len(entries)):
            value = entries[entry]
            whole = np.int32(value if (value > 0.0) & (value <= limit) else 0.0)
            misfits += whole != value
            top = max(top, int(whole))
        largest[gene] = -1 if misfits else top
    return largest


def find_levels(indptr: np.ndarray, values: np.ndarray, cells: int, largest: np.ndarray) -> Levels:
    """Count each gene's distinct values, with its absent cells as zeros."""
    unsorted = np.flatnonzero(largest < 0)
    if len(unsorted):
        values = values.copy()
        # NumPy's SIMD sort is several times as fast as numba's, and also releases the GIL.
        for start, stop in np.stack([indptr[unsorted], indptr[unsorted + 1]], axis=1).tolist():
            values[start:stop].sort()
    room = np.where(largest < 0, np.diff(indptr), largest).sum() + len(largest)
    starts = np.zeros(len(indptr), np.int64)
    distinct, counts = np.empty(room), np.empty(room, np.int64)
    table = np.zeros(_TABLE_SIZE, np.int64)
    _tally(indptr, values, cells, largest, table, starts, distinct, counts)
    return Levels(starts, distinct[: starts[-1]], counts[: starts[-1]])


@kernel
def _tally(
    indptr: np.ndarray,
    values: np.ndarray,
    cells: int,
    largest: np.ndarray,
    table: np.ndarray,
    starts: np.ndarray,
    distinct: np.ndarray,
    counts: np.ndarray,
) -> None:
    found = 0
    for gene in range(len(largest)):
        entries = values[indptr[gene] : indptr[gene + 1]]
        absent = cells - len(entries)
        if largest[gene] >= 0:
            table[0] = absent
            for entry in range(len(entries)):
                table[np.uint32(entries[entry])] += 1
            for whole in range(largest[gene] + 1):
                if table[whole]:
                    distinct[found], counts[found] = whole, table[whole]
                    table[whole] = 0
                    found += 1
        else:
            entry = 0
            while entry < len(entries) or absent:
                if absent and (entry == len(entries) or entries[entry] >= 0.0):
                    value, count, absent = 0.0, absent, 0
                else:
                    value, count = entries[entry], 1
                    entry += 1
                while entry < len(entries) and entries[entry] == value:
                    count += 1
                    entry += 1
                distinct[found], counts[found] = value, count
                found += 1
        starts[gene + 1] = found


@helper
def _bin_of(value: float, edges: np.ndarray, first: int, size: int) -> int:
    """A binary search with no branch on the data, which no processor could predict."""
    at = first
    while size > 1:
        half = size >> 1
        at += half * (edges[np.uint64(at + half)] <= value)
        size -= half
    return at - first


@kernel
def assign_bins(
    indptr: np.ndarray,
    values: np.ndarray,
    cells: int,
    largest: np.ndarray,
    sizes: np.ndarray,
    edges: np.ndarray,
    entry_bins: np.ndarray,
    zero_bins: np.ndarray,
) -> None:
    """Fill in the bin of each entry, and of each gene's absent cells."""
    table = np.empty(_TABLE_SIZE, np.int64)
    first = 0
    for gene in range(len(sizes)):
        entries = values[indptr[gene] : indptr[gene + 1]]
        bins = entry_bins[indptr[gene] : indptr[gene + 1]]
        size = sizes[gene]
        zero_bins[gene] = _bin_of(0.0, edges, first, size) if len(entries) < cells else -1
        if largest[gene] >= 0:
            for whole in range(largest[gene] + 1):
                table[whole] = _bin_of(float(whole), edges, first, size)
            for entry in range(len(entries)):
                bins[entry] = table[np.uint32(entries[entry])]
        else:
            for entry in range(len(entries)):
                bins[entry] = _bin_of(entries[entry], edges, first, size)
        first += size + 1
