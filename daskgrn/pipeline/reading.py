"""The input as the run sees it: the chosen cells of one layer, read in blocks and transformed."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from daskgrn.io.dataset import Matrix
from daskgrn.store.grid import READ_ENTRIES

Transform = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""New values, from non-zero values and the cell of each."""


@dataclass(frozen=True)
class Reading:
    """A line is a gene or a cell, whichever the matrix reads cheaply."""

    matrix: Matrix
    cells: np.ndarray | None = None
    """The chosen cells, ascending; None for all."""
    transforms: tuple[Transform, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        cells, genes = self.matrix.shape
        return cells if self.cells is None else len(self.cells), genes

    @property
    def lines_per_block(self) -> int:
        lines, length = self.matrix.shape[:: -1 if self.matrix.by_gene else 1]
        # A block yields a result for each place along its lines, so it should hold several times
        # as many values.
        return max(1, max(READ_ENTRIES, 8 * length) * lines // max(1, self.matrix.entries))

    @property
    def blocks(self) -> list[range]:
        lines, step = self.shape[self.matrix.by_gene], self.lines_per_block
        return [range(start, min(start + step, lines)) for start in range(0, lines, step)]

    def then(self, transform: Transform) -> Reading:
        return replace(self, transforms=(*self.transforms, transform))

    def read(self, lines: range | np.ndarray, genes: np.ndarray | None = None) -> sparse.csr_array:
        """Some ascending lines as rows, with no stored zero. `genes` narrows lines of cells."""
        by_gene, wanted = self.matrix.by_gene, np.asarray(lines)
        stored = wanted if by_gene or self.cells is None else self.cells[wanted]
        columns, pieces, start = self.cells if by_gene else genes, [], 0
        while start < len(stored):
            stop = int(stored.searchsorted(stored[start] + self.lines_per_block))
            piece = self.matrix.read(int(stored[start]), int(stored[stop - 1]) + 1)
            if piece.shape[0] > stop - start:
                piece = piece[stored[start:stop] - stored[start]]
            if columns is not None and len(columns) < piece.shape[1]:
                piece = piece[:, columns]
            pieces.append(piece)
            start = stop
        block = pieces[0] if len(pieces) == 1 else sparse.vstack(pieces, format="csr")
        if not block.data.all():
            block = block.copy()
            block.eliminate_zeros()
        if self.transforms:
            values, cells = block.data, self.entry_cells(block, wanted)
            for transform in self.transforms:
                values = transform(values, cells)
            block = sparse.csr_array((values, block.indices, block.indptr), block.shape)
        return block

    def entry_cells(self, block: sparse.csr_array, lines: range | np.ndarray) -> np.ndarray:
        return block.indices if self.matrix.by_gene else np.repeat(lines, np.diff(block.indptr))
