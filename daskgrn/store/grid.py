"""How genes and cells are cut into blocks. It follows from the data alone, never the machine."""

from dataclasses import dataclass

import numpy as np

READ_ENTRIES = 1 << 21
"""About how many numbers of the input are read at a time."""
BLOCK_ENTRIES = 1 << 23
"""About how many non-zero values a block of cells holds."""
_STRIP_ENTRIES = 1 << 26
_WIDEST_STRIP, _NARROWEST_STRIP, _WIDEST_PANEL = 256, 8, 1024


@dataclass(frozen=True)
class Grid:
    """A strip is one task's target genes. A panel is a few strips, counted together as sources.

    A stored chunk is a strip by a panel, and a square is a panel by a panel.
    """

    genes: int
    cells: int
    strip_size: int
    panel_size: int
    cell_block_size: int

    @classmethod
    def fit(cls, detected: np.ndarray, cells: int) -> Grid:
        """From each gene's number of non-zero values."""
        genes, strip = len(detected), _WIDEST_STRIP
        worth_sharing = genes * (genes + cells) > 1 << 19

        def too_wide(size: int) -> bool:
            fullest = np.add.reduceat(detected, range(0, genes, size)).max()
            return bool(fullest > _STRIP_ENTRIES or (worth_sharing and genes < 6 * size))

        while strip > _NARROWEST_STRIP and too_wide(strip):
            strip //= 2
        # The last chunks are padded to full size, so blocks divide the genes evenly.
        panels = -(-genes // _WIDEST_PANEL)
        strips = -(-genes // (panels * strip))
        strip = -(-genes // (panels * strips))
        panel = strip * strips
        # Cells are numbered within their block in 16 bits.
        cell_block = min(1 << 16, max(1, BLOCK_ENTRIES * cells // max(1, int(detected.sum()))))
        return cls(genes, cells, strip, panel, cell_block)

    @property
    def strips(self) -> range:
        return range(-(-self.genes // self.strip_size))

    @property
    def panels(self) -> range:
        return range(-(-self.genes // self.panel_size))

    @property
    def cell_blocks(self) -> range:
        return range(-(-self.cells // self.cell_block_size))

    @property
    def squares(self) -> list[tuple[int, int]]:
        """The pairs of panels on and above the diagonal."""
        return [(row, column) for row in self.panels for column in self.panels[row:]]

    def strip(self, index: int) -> range:
        return _part(self.genes, self.strip_size, index)

    def panel(self, index: int) -> range:
        return _part(self.genes, self.panel_size, index)

    def cell_block(self, index: int) -> range:
        return _part(self.cells, self.cell_block_size, index)

    def strips_of(self, panel: int) -> range:
        return _part(len(self.strips), self.panel_size // self.strip_size, panel)

    def panel_of(self, strip: int) -> int:
        return strip * self.strip_size // self.panel_size


def as_slice(span: range) -> slice:
    return slice(span.start, span.stop)


def _part(total: int, size: int, index: int) -> range:
    return range(index * size, min(total, (index + 1) * size))
