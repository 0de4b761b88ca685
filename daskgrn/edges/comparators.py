"""ARACNE and MRNET as scores. Pairs that they leave out score 0, and come last, in order of MI."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from daskgrn.edges.scores import Score
from daskgrn.pipeline import comparators
from daskgrn.pipeline.runner import Runner
from daskgrn.store.pairs import PairMatrix
from daskgrn.store.run import Run

SquareOfScores = Callable[[int, int, np.ndarray], np.ndarray]


def aracne(run: Run, runner: Runner, tolerance: float) -> Score:
    ledger = comparators.finish_aracne(run, runner, tolerance)
    return _Comparator(run, partial(comparators.aracne_square, ledger))


def mrnet(run: Run, runner: Runner) -> Score:
    ledger = comparators.finish_mrnet(run, runner)
    return _Comparator(run, partial(comparators.mrnet_square, run, ledger))


@dataclass(frozen=True)
class _Ranks(PairMatrix):
    """A positive score as it is; otherwise a negative number that rises with MI.

    Most pairs score 0. As ties, they could not be screened out of a search for the top edges.
    """

    scores: SquareOfScores = field(kw_only=True)

    def square(self, row: int, column: int) -> np.ndarray:
        mi = PairMatrix(self.objects, self.grid, self.name).square(row, column)
        scores = self.scores(row, column, mi)
        return np.where(scores > 0, scores, -1 / (mi + np.float32(1e-30)))

    def chunk(self, strip: int, panel: int) -> np.ndarray:
        row, size = self.grid.panel_of(strip), self.grid.strip_size
        return self.square(row, panel)[self.grid.strips_of(row).index(strip) * size :][:size]


class _Comparator(Score):
    lowest_kept = 0.0

    def __init__(self, run: Run, scores: SquareOfScores) -> None:
        super().__init__(_Ranks(run.objects, run.grid, "mi", scores=scores))

    def values(self, ranks: np.ndarray) -> np.ndarray:
        return np.maximum(ranks, 0)
