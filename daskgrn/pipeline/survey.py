"""One pass over the input: what each gene and cell holds, and a fingerprint of every value."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from daskgrn.errors import InputError
from daskgrn.io.names import printable
from daskgrn.jit import kernel
from daskgrn.pipeline.reading import Reading
from daskgrn.pipeline.runner import Runner

_COUNT, _SUM, _SQUARES, _LOWEST, _HIGHEST = range(5)
_LARGEST = 1e150  # squares and midpoints must not overflow


@dataclass
class Survey:
    by_gene: np.ndarray
    """[gene, 5]: the count, sum, sum of squares, lowest and highest of its non-zero values."""
    by_cell: np.ndarray
    whole: bool = True
    fingerprint: int = 0
    """A sum of hashes of (cell, gene, value): the same for any layout or order of reading."""
    bad: tuple[int, int, float] | None = None

    @property
    def detected(self) -> np.ndarray:
        return self.by_gene[:, _COUNT].astype(np.int64)

    @property
    def mean(self) -> np.ndarray:
        return self.by_gene[:, _SUM] / len(self.by_cell)

    @property
    def variance(self) -> np.ndarray:
        return np.maximum(self.by_gene[:, _SQUARES] / len(self.by_cell) - self.mean**2, 0)

    @property
    def highest(self) -> np.ndarray:
        return self.by_gene[:, _HIGHEST]

    @property
    def constant(self) -> np.ndarray:
        everywhere = self.detected == len(self.by_cell)
        return (self.detected == 0) | everywhere & (self.by_gene[:, _LOWEST] == self.highest)

    @property
    def depth(self) -> np.ndarray:
        return self.by_cell[:, _SUM]

    @property
    def genes_per_cell(self) -> np.ndarray:
        return self.by_cell[:, _COUNT]

    @property
    def smallest(self) -> np.ndarray:
        """Each cell's smallest non-zero value: infinity for an empty cell."""
        return self.by_cell[:, _LOWEST].copy()

    @property
    def negative(self) -> bool:
        return bool((self.by_gene[:, _LOWEST] < 0).any())

    @property
    def counts(self) -> bool:
        return self.whole and not self.negative and self.bad is None

    def refuse_bad_values(self, genes: np.ndarray, cells: np.ndarray) -> None:
        if self.bad:
            cell, gene, value = self.bad
            what = "a missing value (NaN)" if np.isnan(value) else f"the value {value}"
            raise InputError(
                f"Gene {printable(genes[gene])} has {what} in cell {printable(cells[cell])} "
                f"(number {cell + 1:,}). Replace it with a number, or remove the gene or cell."
            )


def survey(reading: Reading, runner: Runner, label: str = "Reading") -> Survey:
    total = Survey(_empty(reading.shape[1]), _empty(reading.shape[0]))
    blocks, waiting = reading.blocks, dict[int, Survey]()
    unmerged = blocks[::-1]

    def merge_in_order(block: range, part: Survey) -> None:
        # Sums of floats depend on their order, and results must not depend on the workers.
        waiting[block.start] = part
        while unmerged and unmerged[-1].start in waiting:
            lines = unmerged.pop()
            _merge(total, waiting.pop(lines.start), lines, reading.matrix.by_gene)

    task = partial(_survey_block, reading)
    runner.for_input(reading.matrix.path).run(label, task, blocks, merge_in_order)
    return total


def _empty(size: int) -> np.ndarray:
    return np.tile([0, 0, 0, np.inf, -np.inf], (size, 1))


def _merge(total: Survey, part: Survey, lines: range, by_gene: bool) -> None:
    own, other = ("by_gene", "by_cell") if by_gene else ("by_cell", "by_gene")
    getattr(total, own)[lines.start : lines.stop] = getattr(part, own)
    sums, more = getattr(total, other), getattr(part, other)
    sums[:, :_LOWEST] += more[:, :_LOWEST]
    np.minimum(sums[:, _LOWEST], more[:, _LOWEST], out=sums[:, _LOWEST])
    np.maximum(sums[:, _HIGHEST], more[:, _HIGHEST], out=sums[:, _HIGHEST])
    total.whole &= part.whole
    total.fingerprint = (total.fingerprint + part.fingerprint) % 2**64
    total.bad = total.bad or part.bad


def _survey_block(reading: Reading, lines: range) -> Survey:
    block, by_gene = reading.read(lines), reading.matrix.by_gene
    rows, columns = map(_empty, block.shape)
    whole, fingerprint, bad_entry = _scan(
        block.indptr.astype(np.int64),
        np.require(block.indices, np.int32, ["C", "W"]),
        np.require(block.data, np.float64, ["C", "W"]),
        lines.start,
        by_gene,
        rows,
        columns,
    )
    bad = None
    if bad_entry >= 0:
        line = lines[block.indptr.searchsorted(bad_entry, side="right") - 1]
        other, value = int(block.indices[bad_entry]), float(block.data[bad_entry])
        bad = (other, line, value) if by_gene else (line, other, value)
    genes, cells = (rows, columns) if by_gene else (columns, rows)
    return Survey(genes, cells, whole, int(fingerprint), bad)


@kernel
def _scan(
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    first_line: int,
    by_gene: bool,
    rows: np.ndarray,
    columns: np.ndarray,
) -> tuple[bool, np.uint64, int]:
    whole, fingerprint, bad, u = True, np.uint64(0), -1, np.uint64
    for row in range(len(rows)):
        total, squares, lowest, highest = 0.0, 0.0, np.inf, -np.inf
        for entry in range(indptr[row], indptr[row + 1]):
            value, column, line = values[u(entry)], u(indices[u(entry)]), u(first_line + row)
            if not abs(value) < _LARGEST:
                bad = entry if bad < 0 else bad
                continue
            whole &= value == np.floor(value)
            total, squares = total + value, squares + value * value
            lowest, highest = min(lowest, value), max(highest, value)
            columns[column, _COUNT] += 1
            columns[column, _SUM] += value
            columns[column, _SQUARES] += value * value
            columns[column, _LOWEST] = min(columns[column, _LOWEST], value)
            columns[column, _HIGHEST] = max(columns[column, _HIGHEST], value)
            place = line << u(32) | column if by_gene else column << u(32) | line
            # Multiplications and shifts in the manner of SplitMix64.
            mixed = (place + u(1)) * u(0x9E3779B97F4A7C15)
            mixed = (mixed ^ mixed >> u(30) ^ np.float64(value).view(u)) * u(0xBF58476D1CE4E5B9)
            mixed = (mixed ^ mixed >> u(32)) * u(0x94D049BB133111EB)
            fingerprint += mixed ^ mixed >> u(31)
        rows[row, _COUNT], rows[row, _SUM] = indptr[row + 1] - indptr[row], total
        rows[row, _SQUARES], rows[row, _LOWEST], rows[row, _HIGHEST] = squares, lowest, highest
    return whole, fingerprint, bad
