"""What a job costs in memory, disk and time, from its size and its genes' numbers of bins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from daskgrn.information.binned import SEGMENT
from daskgrn.information.simd import BITS
from daskgrn.store.grid import BLOCK_ENTRIES, READ_ENTRIES, Grid

READING_BYTES = 48 * READ_ENTRIES
"""A block as it is read, as float64, and the temporaries of recovering its counts."""
_SMALL_BYTES = 40 << 20  # squares, tables, and the allocator's slack
_ENOUGH_BATCH_BYTES = 128 << 20


@dataclass(frozen=True)
class Rates:
    """Core-nanoseconds, on the processor that docs/performance.md describes."""

    entry: float = 90
    """Reading, storing and discretising one non-zero value."""
    pair: float = 22
    """Storing and reducing one ordered pair."""
    state_pair: float = 10
    """Sorting one target state's information from one source."""
    table_cell: float = 2.3
    stratum_cell: float = 0.06
    """One stratum's share in an expected count."""
    row: float = 1.6
    """Adding one cell's 512 bits."""
    byte: float = 0.25
    """Reading one byte of bit planes."""


@dataclass(frozen=True)
class Costs:
    grid: Grid
    detected: np.ndarray
    """[gene]: its non-zero values."""
    bins: np.ndarray
    """[gene]"""
    strata: int
    value_bytes: int

    def _most(self, per_gene: np.ndarray, size: int) -> int:
        return int(np.add.reduceat(per_gene, range(0, self.grid.genes, size), dtype=np.int64).max())

    @cached_property
    def _panel_vectors(self) -> np.ndarray:
        starts = range(0, self.grid.genes, self.grid.panel_size)
        return -(-np.add.reduceat(self.bins - 1, starts, dtype=np.int64) // BITS)

    @property
    def plane_bytes(self) -> int:
        return int(self._panel_vectors.sum()) * BITS // 8 * self.grid.cells

    @property
    def _segment_bytes(self) -> int:
        return int(self._panel_vectors.max()) * BITS // 8 * min(self.grid.cells, SEGMENT)

    @property
    def state_bytes(self) -> int:
        """What one target state adds to a batch: its specific information, and its counters."""
        digits = max(8, self.grid.cells.bit_length())
        return 8 * self.grid.genes + 2 * int(self._panel_vectors.max()) * digits * BITS // 8

    @property
    def useful_batch_states(self) -> int:
        """More would gain nothing: a batch need only make streaming the planes cheap."""
        enough = max(_ENOUGH_BATCH_BYTES, 2 * self.plane_bytes) // self.state_bytes
        return max(int(self.bins.max()), min(enough, self._most(self.bins, self.grid.strip_size)))

    def task_bytes(self, stage: str) -> int:
        """The most memory that one task takes. A tile's batch comes on top."""
        grid, strata = self.grid, self.strata
        entries, states = (self._most(x, grid.strip_size) for x in (self.detected, self.bins))
        panel_entries, columns = (
            self._most(x, grid.panel_size) for x in (self.detected, self.bins)
        )
        stored = self.value_bytes + 4
        ingested = min(int(self.detected.sum()), max(entries, BLOCK_ENTRIES))
        needs = {
            "ingest": (stored + 20) * (ingested + min(READ_ENTRIES, grid.genes * grid.cells)),
            "bins": (2 * stored + 10) * entries + 24 * grid.cells + 16 * states * strata,
            "planes": 2 * panel_entries + 4 * entries + 24 * columns * strata + self._segment_bytes,
            "tiles": 4 * entries
            + 13 * grid.strip_size * grid.genes
            + (32 * states + 12 * columns) * strata
            + 2 * self._segment_bytes
            + 8 * int(self.bins.max()) * columns,
        }
        return _SMALL_BYTES + needs[stage]

    def disk_bytes(self) -> tuple[int, int]:
        """At the peak, and at the end."""
        grid, states = self.grid, int(self.bins.sum())
        chunk = grid.strip_size * grid.panel_size
        kept = 13 * chunk * self._upper_chunks + (self.value_bytes + 4) * int(self.detected.sum())
        kept += 4 * states * self.strata + 24 * states * self._segments
        shares = 4 * chunk * len(grid.strips) * len(grid.panels)
        return kept + shares + self.plane_bytes + 4 * states * self.strata, kept

    def peak_files(self) -> int:
        grid = self.grid
        by_strip = len(grid.strips) * (len(grid.cell_blocks) + len(grid.panels) + 6)
        by_panel = len(grid.panels) * (self._segments + 3)
        return 4 * self._upper_chunks + by_strip + by_panel + 2 * len(grid.squares) + 20

    def core_seconds(self, batch_states: int, rates: Rates = Rates()) -> dict[str, float]:
        genes, states = self.grid.genes, float(self.bins.sum())
        entries, planes = float(self.detected.sum()), states - genes
        batches = max(len(self.grid.strips), states / batch_states)
        nanoseconds = {
            "input": rates.entry * entries,
            "counting": rates.row * entries * float(self._panel_vectors.sum()),
            "streaming": rates.byte * self.plane_bytes * batches,
            "scoring": rates.state_pair * states * genes
            + rates.table_cell * states**2
            + rates.stratum_cell * planes**2 * self.strata,
            "storing": rates.pair * genes**2,
        }
        return {part: time / 1e9 for part, time in nanoseconds.items()}

    @property
    def _segments(self) -> int:
        return -(-self.grid.cells // SEGMENT)

    @property
    def _upper_chunks(self) -> int:
        return sum(len(self.grid.panels) - self.grid.panel_of(strip) for strip in self.grid.strips)
