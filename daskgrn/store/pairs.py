"""Genes x genes matrices, as the chunks of a Zarr array. Symmetric ones keep only a < b."""

from dataclasses import dataclass

import numpy as np

from daskgrn.store.grid import Grid, as_slice
from daskgrn.store.ledger import BlockWriter
from daskgrn.store.objects import Objects


@dataclass(frozen=True)
class PairMatrix:
    objects: Objects
    grid: Grid
    name: str
    dtype: str = "float32"

    @property
    def fill(self) -> float:
        """What stands for no pair: on and below a symmetric matrix's diagonal, and past its end."""
        return np.nan if self.dtype == "float32" else 0

    def write_chunk(self, writer: BlockWriter, strip: int, panel: int, block: np.ndarray) -> None:
        shape = (self.grid.strip_size, self.grid.panel_size)
        if block.shape != shape:
            missing = [(0, full - size) for full, size in zip(shape, block.shape, strict=True)]
            block = np.pad(block, missing, constant_values=self.fill)
        writer.seal(self._key(strip, panel), np.ascontiguousarray(block, self.dtype))

    def write_upper(self, writer: BlockWriter, strip: int, panel: int, block: np.ndarray) -> None:
        """Write a chunk of a symmetric matrix, blanking its part on and below the diagonal."""
        if panel == self.grid.panel_of(strip):
            later = np.less.outer(self.grid.strip(strip), self.grid.panel(panel))
            block = np.where(later, block, self.fill)
        self.write_chunk(writer, strip, panel, block)

    def chunk(self, strip: int, panel: int) -> np.ndarray:
        stored = self.objects.read_sealed(self._key(strip, panel)).view(self.dtype)
        rows, columns = len(self.grid.strip(strip)), len(self.grid.panel(panel))
        return stored.reshape(self.grid.strip_size, -1)[:rows, :columns]

    def square(self, row: int, column: int) -> np.ndarray:
        """Two panels' pairs as they are stored."""
        return np.concatenate([self.chunk(strip, column) for strip in self.grid.strips_of(row)])

    def mirrored(self, row: int, column: int) -> np.ndarray:
        """Any square of a symmetric matrix, with a diagonal of zeros."""
        if row > column:
            return self.square(column, row).T
        square = self.square(row, column)
        if row == column:
            square = np.triu(square, 1)
            return square + square.T
        return square

    def rows(self, panel: int) -> np.ndarray:
        """[gene of the panel, every gene] of a symmetric matrix."""
        rows = np.empty((len(self.grid.panel(panel)), self.grid.genes), self.dtype)
        for column in self.grid.panels:
            rows[:, as_slice(self.grid.panel(column))] = self.mirrored(panel, column)
        return rows

    def at(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The values of the pairs a < b. Only the chunks that hold one are read."""
        return next(iter(values_at([self], a, b)))

    def _key(self, strip: int, panel: int) -> str:
        return f"{self.name}/c/{strip}/{panel}"


def values_at(matrices: list[PairMatrix], a: np.ndarray, b: np.ndarray) -> list[np.ndarray]:
    """`PairMatrix.at` for several matrices on one grid, which share the work of grouping."""
    grid = matrices[0].grid
    chunks = a // grid.strip_size * len(grid.panels) + b // grid.panel_size
    order = np.argsort(chunks, kind="stable")
    found = [np.empty(len(a), matrix.dtype) for matrix in matrices]
    for group in np.split(order, np.flatnonzero(np.diff(chunks[order])) + 1) if len(a) else ():
        strip, panel = divmod(int(chunks[group[0]]), len(grid.panels))
        rows, columns = a[group] - strip * grid.strip_size, b[group] - panel * grid.panel_size
        for matrix, values in zip(matrices, found, strict=True):
            values[group] = matrix.chunk(strip, panel)[rows, columns]
    return found
