"""Recover counts from normalised values, where that is exact.

Normalising multiplies each cell's counts by one factor, and may then take log(1 + x). So, with the
logarithm undone, a cell's values are whole multiples of one unit. Its smallest value is that unit,
or a small multiple of it. Counts are recovered only if this holds for every value of every cell.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from daskgrn.pipeline.reading import Reading
from daskgrn.pipeline.runner import Runner
from daskgrn.pipeline.survey import Survey, survey

_LOG_BASES = (np.e, 2.0, 10.0, None)
_LARGEST_SMALLEST_COUNT = 16
_FEWEST_GENES_PER_CELL = 5
_TRIAL_LINES = 8


@dataclass(frozen=True)
class ToCounts:
    log_base: float | None
    units: np.ndarray

    def unrounded(self, values: np.ndarray, cells: np.ndarray) -> np.ndarray:
        counts = _undo_log(values, self.log_base)
        counts /= self.units[cells]
        return counts

    def __call__(self, values: np.ndarray, cells: np.ndarray) -> np.ndarray:
        counts = self.unrounded(values, cells)
        return np.rint(counts, out=counts)

    def where_whole(self, values: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """Only what is nearly whole is rounded, so that a survey shows whether all of it was."""
        counts = self.unrounded(values, cells)
        return np.rint(counts, out=counts, where=_is_whole(counts))


def recover_counts(
    reading: Reading, found: Survey, runner: Runner
) -> tuple[ToCounts, Survey] | None:
    """The transform, and the survey of the counts. `found` is the survey of `reading`."""
    if found.negative or found.bad or np.median(found.genes_per_cell) < _FEWEST_GENES_PER_CELL:
        return None
    smallest = np.where(found.genes_per_cell > 0, found.smallest, found.highest.max())
    trial = reading.blocks[0][:_TRIAL_LINES]
    for base in _LOG_BASES:
        # No logarithm of counts is so large. And a unit that most cells share is only rounding.
        if found.highest.max() > 40 if base else np.mean(smallest == np.median(smallest)) > 0.5:
            continue
        guess = ToCounts(base, _undo_log(smallest, base))
        doubtful, possible = _possible_multiples(reading, guess, trial)
        if not possible.all():
            continue
        counts = None
        if not len(doubtful):  # as a rule every cell has a count of 1, and one pass shows it
            counts = survey(reading.then(guess.where_whole), runner, "Reading counts")
        if counts is None or not counts.counts:
            if (multiples := _multiples(reading, guess, runner)) is None:
                continue
            guess = ToCounts(base, guess.units / multiples)
            counts = survey(reading.then(guess), runner, "Reading counts")
        # Values that are all alike within each cell are multiples of anything, and prove nothing.
        if counts.highest.max() > 1:
            return guess, counts
    return None


def _undo_log(values: np.ndarray, base: float | None) -> np.ndarray:
    wide = values.astype(np.float64)
    return wide if base is None else np.expm1(np.multiply(wide, np.log(base), out=wide), out=wide)


def _multiples(reading: Reading, guess: ToCounts, runner: Runner) -> np.ndarray | None:
    """The count that each cell's smallest value stands for."""
    possible = np.full(reading.shape[0], -1)

    def narrow(_: range, result: tuple[np.ndarray, np.ndarray]) -> None:
        possible[result[0]] &= result[1]

    task = partial(_possible_multiples, reading, guess)
    runner.for_input(reading.matrix.path).run("Finding counts", task, reading.blocks, narrow)
    return np.log2(possible & -possible) + 1 if possible.all() else None


def _possible_multiples(
    reading: Reading, guess: ToCounts, lines: range
) -> tuple[np.ndarray, np.ndarray]:
    """The cells whose smallest value cannot be a count of 1, and a bit for each that it can be."""
    block = reading.read(lines)
    cells = reading.entry_cells(block, lines)
    ratios = guess.unrounded(block.data, cells)
    off = ~_is_whole(ratios)
    doubtful = np.unique(cells[off])
    possible = np.zeros(len(doubtful), np.int64)
    for multiple in range(2, _LARGEST_SMALLEST_COUNT + 1) if len(doubtful) else ():
        fits = ~np.isin(doubtful, cells[off][~_is_whole(ratios[off] * multiple, multiple)])
        possible[fits] |= 1 << (multiple - 1)
    return doubtful, possible


def _is_whole(counts: np.ndarray, multiple: int = 1) -> np.ndarray:
    """To within what float32, or text with four decimals, loses."""
    return np.abs(counts - np.rint(counts)) <= np.minimum(1e-3 / multiple * counts, 0.2)
