"""A panel of source genes, laid out so that every loop over it is contiguous.

A column is one state of one source. Sources are ordered by falling number of bins, and columns
run level by level: first every source's commonest state, then its first other state, and so on.
Each level is thus a prefix of the sources. Columns past the first level have a bit plane.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from daskgrn.information.binned import SEGMENT, Binned, padding_row
from daskgrn.information.simd import BITS, WORDS, widest_vectors
from daskgrn.jit import helper, kernel


class Panel(NamedTuple):
    sources: np.ndarray
    """[gene, counted from the panel's first]: its place among the sources."""
    levels: np.ndarray
    """[level + 1]: each level's first column."""
    columns: np.ndarray
    """[state]: its column, for the states of all genes in their own order."""
    totals: np.ndarray
    """[column]: cells."""

    @property
    def vectors(self) -> int:
        """Rows of 512 bits that one cell's planes fill: one even if no gene has a second bin."""
        return max(1, -(-(len(self.totals) - len(self.sources)) // BITS))

    def arrange(self, per_state: np.ndarray) -> np.ndarray:
        """Reorder the last axis from states to columns."""
        return np.ascontiguousarray(per_state[..., np.argsort(self.columns)])


def lay_out(blocks: Sequence[Binned]) -> Panel:
    sizes = np.concatenate([np.diff(block.starts) for block in blocks])
    modal_bins = np.concatenate([block.modes - block.starts[:-1] for block in blocks])
    sources = np.argsort(np.argsort(-sizes, kind="stable"))
    genes = np.repeat(np.arange(len(sizes)), sizes)
    bins = np.arange(len(genes)) - (np.cumsum(sizes) - sizes)[genes]
    level = np.where(bins == modal_bins[genes], 0, bins + (bins < modal_bins[genes]))
    levels = np.append(0, np.cumsum(np.bincount(level)))
    columns = levels[level] + sources[genes]
    totals = np.empty(len(columns), np.int32)
    totals[columns] = np.concatenate([block.totals for block in blocks])
    return Panel(sources.astype(np.uint32), levels, columns, totals)


def planes_shape(panel: Panel, cells: int) -> tuple[int, int, int]:
    return panel.vectors, padding_row(cells) + 1, WORDS


def segments(cells: int) -> range:
    return range(-(-cells // SEGMENT))


def pack(panel: Panel, blocks: Sequence[Binned], segment: int) -> np.ndarray:
    """[vector, cell, word]: one segment's bit planes."""
    planes = np.zeros(planes_shape(panel, blocks[0].cells), np.uint64)
    first = 0
    for block in blocks:
        columns = panel.columns[first : first + len(block.totals)]
        _set_bits(block.members, block.member_starts[segment], columns - len(panel.sources), planes)
        first += len(columns)
    planes[:, -1] = 0
    return planes


@kernel
def _set_bits(
    members: np.ndarray, starts: np.ndarray, state_planes: np.ndarray, planes: np.ndarray
) -> None:
    for state, plane in enumerate(state_planes):
        bit = np.uint64(1) << np.uint64(plane % 64)
        for member in range(starts[state], starts[state + 1]):
            planes[plane // BITS, members[member], plane % BITS // 64] |= bit


@helper
def sum_by_source(row: np.ndarray, levels: np.ndarray) -> None:
    """Add each source's columns into its first one."""
    widest_vectors()
    for level in range(1, len(levels) - 1):
        others = row[levels[level] : levels[level + 1]]
        for source in range(len(others)):
            row[source] += others[source]


@helper
def complete_row(row: np.ndarray, total: int, levels: np.ndarray, rest: np.ndarray) -> None:
    """Fill in the sources' commonest states, and take the row from that of the target's."""
    widest_vectors()
    for source in range(levels[1]):
        row[source] = total
    for level in range(1, len(levels) - 1):
        others = row[levels[level] : levels[level + 1]]
        left = rest[levels[level] : levels[level + 1]]
        for source in range(len(others)):
            row[source] -= others[source]
            left[source] -= others[source]
    for source in range(levels[1]):
        rest[source] -= row[source]
