"""A block of discretised genes, kept as lists of the cells in each bin.

A state is one bin of one gene. Each gene's commonest state has no list: its counts are always
what the other states leave, and on droplet data it holds nearly every cell.
"""

from typing import NamedTuple

import numpy as np

from daskgrn.discretize import GeneBins
from daskgrn.jit import helper, kernel

SEGMENT = 8192
"""Cells counted together: 512 planes of so many cells stay in the processor's L2 cache."""
GROUP = 16
"""Rows added in one step. Lists are padded to a multiple of it with a row of zeros."""


class Binned(NamedTuple):
    starts: np.ndarray
    """[gene + 1]: each gene's first state. A gene's states are in order of value."""
    modes: np.ndarray
    """[gene]: the commonest state."""
    by_stratum: np.ndarray
    """[state, stratum]: cells."""
    totals: np.ndarray
    """[state]: cells."""
    members: np.ndarray
    """Cells, numbered within their segment, by segment and then by state."""
    member_starts: np.ndarray
    """[segment, state + 1]"""

    @property
    def cells(self) -> int:
        return int(self.totals[: self.starts[1]].sum())

    def bins(self, gene: int) -> np.ndarray:
        """Each cell's bin of one gene."""
        first, cells = self.starts[gene], self.cells
        bins = np.full(cells, self.modes[gene] - first)
        for segment, starts in enumerate(self.member_starts):
            bounds = starts[first : self.starts[gene + 1] + 1]
            members = self.members[bounds[0] : bounds[-1]]
            states = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
            real = members < padding_row(cells)
            bins[segment * SEGMENT :][members[real]] = states[real]
        return bins


def padding_row(cells: int) -> int:
    """The row of a segment's bit planes that is always zero."""
    return min(cells, SEGMENT)


def list_members(
    indptr: np.ndarray, entry_cells: np.ndarray, bins: GeneBins, strata: np.ndarray
) -> Binned:
    """Turn sparse genes' bins into lists of cells. `strata` numbers each cell's stratum."""
    cells = len(strata)
    starts = np.concatenate([[0], np.cumsum(bins.sizes, dtype=np.int64)])
    states, segments = starts[-1], -(-cells // SEGMENT)
    entries = (indptr, entry_cells, bins.entry_bins, bins.zero_bins, starts)
    modes = np.empty(len(bins.sizes), np.int64)
    by_stratum = np.zeros((states, strata.max() + 1), np.int32)
    by_segment = np.zeros((segments, states), np.int64)
    _tally(*entries, strata, modes, by_stratum, by_segment)

    by_segment[:, modes] = 0
    ends = np.cumsum(-(-by_segment // GROUP) * GROUP).reshape(segments, states)
    member_starts = np.column_stack([np.append(0, ends[:-1, -1]), ends])
    members = np.full(ends[-1, -1], padding_row(cells), np.uint16)
    _fill(*entries, cells, modes, member_starts.copy(), members)
    totals = by_stratum.sum(axis=1, dtype=np.int32)
    return Binned(starts, modes, by_stratum, totals, members, member_starts)


@kernel
def _tally(
    indptr: np.ndarray,
    entry_cells: np.ndarray,
    entry_bins: np.ndarray,
    zero_bins: np.ndarray,
    starts: np.ndarray,
    strata: np.ndarray,
    modes: np.ndarray,
    by_stratum: np.ndarray,
    by_segment: np.ndarray,
) -> None:
    stratum_sizes = np.zeros(by_stratum.shape[1], np.int64)
    for stratum in strata:
        stratum_sizes[stratum] += 1
    for gene in range(len(modes)):
        first, last = starts[gene], starts[gene + 1]
        for entry in range(indptr[gene], indptr[gene + 1]):
            cell, state = entry_cells[entry], first + entry_bins[entry]
            by_stratum[state, strata[cell]] += 1
            by_segment[cell // SEGMENT, state] += 1
        if zero_bins[gene] >= 0:
            zero = first + zero_bins[gene]
            for stratum, size in enumerate(stratum_sizes):
                by_stratum[zero, stratum] += size - _total(by_stratum[first:last, stratum])
            for segment in range(len(by_segment)):
                cells = min(SEGMENT, len(strata) - segment * SEGMENT)
                by_segment[segment, zero] += cells - _total(by_segment[segment, first:last])
        most = 0
        for state in range(first, last):
            total = _total(by_segment[:, state])
            if total > most:
                most, modes[gene] = total, state


@helper
def _total(counts: np.ndarray) -> int:
    total = 0
    for count in counts:
        total += count
    return total


@kernel
def _fill(
    indptr: np.ndarray,
    entry_cells: np.ndarray,
    entry_bins: np.ndarray,
    zero_bins: np.ndarray,
    starts: np.ndarray,
    cells: int,
    modes: np.ndarray,
    cursors: np.ndarray,
    members: np.ndarray,
) -> None:
    for gene in range(len(modes)):
        zero = starts[gene] + zero_bins[gene]
        lists_zeros = zero_bins[gene] >= 0 and zero != modes[gene]
        entry, stop, cell = indptr[gene], indptr[gene + 1], -1
        while True:
            stored = entry_cells[entry] if entry < stop else cells
            cell = cell + 1 if lists_zeros else stored
            if cell == cells:
                break
            state = zero
            if cell == stored:
                state = starts[gene] + entry_bins[entry]
                entry += 1
            if state != modes[gene]:
                members[cursors[cell // SEGMENT, state]] = cell % SEGMENT
                cursors[cell // SEGMENT, state] += 1
