"""What an evaluation scores: an edge list or a run, behind one interface."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from daskgrn.analysis.candidates import Candidates, pair_keys
from daskgrn.errors import InputError
from daskgrn.io.tables import read_edge_list

if TYPE_CHECKING:
    from daskgrn.network import Network

_SATURATING = ("pidc", "posterior")
"""Scores whose best values round to their maximum, so that only their distance from it ranks."""
_FEWEST_GENES = 6
"""Among fewer genes, a network's top edges often hold every pair by chance."""


class Prediction(Protocol):
    score: str
    genes: np.ndarray
    gene_ids: np.ndarray | None
    names_every_gene: bool
    """Whether a gene that is not among `genes` was not measured."""
    undirected: bool

    def ranks(self, candidates: Candidates) -> Iterator[np.ndarray]:
        """What candidates are sorted by: the true edges' (-inf if unscored), then the others'."""

    def values(self, ranks: np.ndarray) -> np.ndarray:
        """The scores that users see."""


class EdgeList:
    """Scored pairs. A pair listed twice takes its higher score."""

    gene_ids: np.ndarray | None = None

    def __init__(self, source: str | os.PathLike[str] | pd.DataFrame, score: str | None) -> None:
        table = read_edge_list(source, column=score)
        if table.empty:
            raise InputError("the edge list holds no edge; write one with `daskgrn edges --all`")
        headings = table.attrs["headings"]
        names = np.concatenate([table["gene_a"].to_numpy(), table["gene_b"].to_numpy()])
        codes, self.genes = pd.factorize(names)
        self._a, self._b = codes.reshape(2, -1)
        if "value" in table:
            self._values = table["value"].to_numpy()
            self.score = f"column {headings[2]}" if headings[2].isdigit() else headings[2]
        else:
            self._values, self.score = np.ones(len(table)), "presence in the list"
        genes = len(self.genes)
        pairs, ordered_pairs = (self._distinct_pairs(directed) for directed in (False, True))
        complete = pairs == genes * (genes - 1) // 2
        self.names_every_gene = complete and genes >= _FEWEST_GENES
        self.undirected = pairs == ordered_pairs and (
            self.names_every_gene or headings[:2] == ["gene_a", "gene_b"]
        )

    def _distinct_pairs(self, directed: bool) -> int:
        keys = pair_keys(self._a, self._b, len(self.genes), directed)[self._a != self._b]
        return int(np.count_nonzero(np.diff(np.sort(keys), prepend=-1)))

    def ranks(self, candidates: Candidates) -> Iterator[np.ndarray]:
        a, b, values = self._a, self._b, self._values
        if self.undirected and candidates.directed:
            a, b, values = np.r_[a, b], np.r_[b, a], np.r_[values, values]
        kept = candidates.contain(a, b)
        best = pd.Series(values[kept]).groupby(candidates.keys(a[kept], b[kept]), sort=False).max()
        yield best.reindex(candidates.true, fill_value=-np.inf).to_numpy()
        yield best.to_numpy()[~best.index.isin(candidates.true)]

    def values(self, ranks: np.ndarray) -> np.ndarray:
        return ranks


class RunScores:
    """One score of a run, unrounded, read a stored square at a time."""

    names_every_gene = undirected = True

    def __init__(self, network: "Network", score: str | None, tolerance: float | None) -> None:
        self.genes, self.gene_ids = network.genes, network.gene_ids
        self.score = network.select(score=score, tolerance=tolerance, all=True).score
        self._view = network._catalogue.score(self.score, tolerance)

    def ranks(self, candidates: Candidates) -> Iterator[np.ndarray]:
        matrix, grid = self._view.matrix, self._view.matrix.grid
        regulator, target = candidates.true_ends
        low, high = np.minimum(regulator, target), np.maximum(regulator, target)
        yield self._ranks(low, high, matrix.at(low, high))
        true = sparse.csr_array((np.ones(len(low), np.int8), (low, high)), (grid.genes,) * 2)
        for square in grid.squares:
            panels = [np.asarray(grid.panel(panel)) for panel in square]
            rows, columns = (genes[candidates.evaluated[genes]] for genes in panels)
            if not (len(rows) and len(columns)):
                continue
            # A pair is stored once, as a < b, and stands for up to two directed candidates.
            a, b = rows[:, None], columns
            false = candidates.contain(a, b).astype(np.int8) - true[rows][:, columns].toarray()
            if candidates.directed:
                false += candidates.contain(b, a)
            counted = (false > 0) & (a < b)
            stored = matrix.square(*square)[rows - panels[0][0]].take(columns - panels[1][0], 1)
            low, high = (np.broadcast_to(end, counted.shape)[counted] for end in (a, b))
            ranks = self._ranks(low, high, stored[counted])
            yield np.repeat(ranks, false[counted]) if candidates.directed else ranks

    def values(self, ranks: np.ndarray) -> np.ndarray:
        return self._view.values(ranks) if self.score in _SATURATING else ranks

    def _ranks(self, a: np.ndarray, b: np.ndarray, statistic: np.ndarray) -> np.ndarray:
        ranks = self._view.ranks(a, b, statistic)
        # The pairs that ARACNE or MRNET drops are listed in order of MI, but they are ties.
        return ranks if self.score in _SATURATING else self._view.values(ranks)
