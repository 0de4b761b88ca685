"""Finds the pairs that a selection wants, a block at a time.

Scores such as PIDC are costly, so each gene's cut-off on the stored statistic screens pairs first.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

import numpy as np

from daskgrn.edges.catalogue import Pairs
from daskgrn.edges.ranking import Ranking, best_first, join, no_pairs, take
from daskgrn.edges.scores import Score
from daskgrn.pipeline.runner import Runner
from daskgrn.store.pairs import PairMatrix

_ROWS_AT_ONCE = 64
_PROBES = 8


@dataclass(frozen=True)
class Threshold:
    """Passes the pairs that sort at or before a given one."""

    score: Score
    rank: float
    statistic: float = -np.inf
    a: float = np.inf
    b: float = np.inf

    def passes(self, rows: np.ndarray, columns: np.ndarray, block: np.ndarray) -> np.ndarray:
        mask = _screen(self.score, self.rank, rows, columns, block)
        places = np.flatnonzero(mask)
        pairs = _pairs(self.score, rows, columns, block, places)
        ahead = (pairs["a"] < self.a) | (pairs["a"] == self.a) & (pairs["b"] <= self.b)
        for name, bound in (("statistic", self.statistic), ("rank", self.rank)):
            ahead = (pairs[name] > bound) | (pairs[name] == bound) & ahead
        mask.put(places, ahead)
        return mask


@dataclass(frozen=True)
class Search:
    """Masks are over genes, and None stands for all."""

    score: Score
    among: np.ndarray
    regulators: np.ndarray | None = None
    around: np.ndarray | None = None
    threshold: Threshold | None = None

    def count_pairs(self) -> int:
        """How many pairs the masks allow."""
        everyone = np.ones_like(self.among)
        first, second = (everyone if m is None else m for m in (self.regulators, self.around))

        def within(genes: np.ndarray) -> int:
            count = np.count_nonzero(genes & self.among)
            return int(count * (count - 1) // 2)

        return within(everyone) - within(~first) - within(~second) + within(~first & ~second)

    def scan(self, ranking: Ranking, runner: Runner) -> None:
        runner.run(None, partial(self._scan_square, ranking), self.score.matrix.grid.squares)

    def _scan_square(self, ranking: Ranking, square: tuple[int, int]) -> None:
        rows, columns = (np.asarray(self.score.matrix.grid.panel(panel)) for panel in square)
        wanted = np.logical_and.outer(self.among[rows], self.among[columns])
        for genes in (self.regulators, self.around):
            if genes is not None:
                wanted &= np.logical_or.outer(genes[rows], genes[columns])
        if square[0] == square[1]:
            wanted = np.triu(wanted, 1)
        read = cache(lambda matrix: matrix.square(*square))
        if self.threshold and wanted.any():
            wanted &= self.threshold.passes(rows, columns, read(self.threshold.score.matrix))
        if not wanted.any():
            return
        block, limit = read(self.score.matrix), ranking.limit
        if ranking.floor == -np.inf and limit and np.count_nonzero(wanted) > 2 * _PROBES * limit:
            places = np.flatnonzero(wanted)
            highest = np.argpartition(block.take(places), -_PROBES * limit)[-_PROBES * limit :]
            ranks = _pairs(self.score, rows, columns, block, places[highest])["rank"]
            ranking.raise_floor(np.partition(ranks, -limit)[-limit])
        if ranking.floor > -np.inf:
            wanted &= _screen(self.score, ranking.floor, rows, columns, block)
        ranking.add(_pairs(self.score, rows, columns, block, np.flatnonzero(wanted)))

    def best_partners(self, count: int, ranking: Ranking, runner: Runner) -> None:
        """The union of each gene's best edges. With regulators, only they are partners."""
        found = [no_pairs()]
        panels = self.score.matrix.grid.panels
        runner.run(None, partial(self._panel_partners, count), panels, lambda _, p: found.extend(p))
        pairs = join(found)
        keys = pairs["a"].astype(np.int64) * len(self.among) + pairs["b"]
        ranking.add(take(pairs, np.unique(keys, return_index=True)[1]))

    def _panel_partners(self, count: int, panel: int) -> list[Pairs]:
        genes = np.asarray(self.score.matrix.grid.panel(panel))
        choosing = self.among if self.around is None else self.among & self.around
        offered = self.among if self.regulators is None else self.among & self.regulators
        owners, partners = genes[choosing[genes]], np.flatnonzero(offered)
        whole_rows = cache(lambda matrix: matrix.rows(panel))

        def read(rows: np.ndarray, matrix: PairMatrix) -> np.ndarray:
            block = whole_rows(matrix)[rows - genes[0]]
            return block if offered.all() else block.take(partners, axis=1)

        batches = (owners[at : at + _ROWS_AT_ONCE] for at in range(0, len(owners), _ROWS_AT_ONCE))
        count = min(count, len(partners))
        return [self._partners(count, r, partners, partial(read, r)) for r in batches if count]

    def _partners(
        self,
        count: int,
        rows: np.ndarray,
        columns: np.ndarray,
        read: Callable[[PairMatrix], np.ndarray],
    ) -> Pairs:
        block, wanted = read(self.score.matrix), np.not_equal.outer(rows, columns)
        if self.threshold:
            wanted &= self.threshold.passes(rows, columns, read(self.threshold.score.matrix))
        if (width := len(columns) // (_PROBES * count)) > 1:
            # The highest statistic in each stretch of a row gives that row a floor.
            stretches = block[:, : _PROBES * count * width].reshape(len(rows), -1, width)
            places = stretches.argmax(axis=2) + np.arange(_PROBES * count) * width
            places += np.arange(len(rows))[:, None] * len(columns)
            ranks = _pairs(self.score, rows, columns, block, places.ravel())["rank"]
            ranks = np.where(wanted.take(places), ranks.reshape(places.shape), -np.inf)
            floors = np.partition(ranks, -count, axis=1)[:, -count]
            wanted &= block >= self.score.screen(rows, floors)[:, None]
        places = np.flatnonzero(wanted)
        pairs = _pairs(self.score, rows, columns, block, places)
        bounds = places.searchsorted(np.arange(len(rows) + 1) * len(columns))
        own = (take(pairs, slice(*span)) for span in pairwise(bounds))
        return join([best_first(edges, count) for edges in own])


def _screen(
    score: Score, floor: float, rows: np.ndarray, columns: np.ndarray, block: np.ndarray
) -> np.ndarray:
    return (block >= score.screen(rows, floor)[:, None]) & (block >= score.screen(columns, floor))


def _pairs(
    score: Score, rows: np.ndarray, columns: np.ndarray, block: np.ndarray, places: np.ndarray
) -> Pairs:
    row = places // len(columns)
    one, other, statistic = rows[row], columns[places - row * len(columns)], block.take(places)
    a, b = np.minimum(one, other), np.maximum(one, other)
    rank = score.ranks(a, b, statistic)
    return {"a": a.astype(np.int32), "b": b.astype(np.int32), "rank": rank, "statistic": statistic}
