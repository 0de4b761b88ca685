"""From what a user asks for to a table of edges, best first."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from daskgrn.edges.catalogue import Catalogue, Pairs
from daskgrn.edges.ranking import Ranking
from daskgrn.edges.search import Search, Threshold
from daskgrn.errors import NoMatchError
from daskgrn.io.ahead import map_ahead
from daskgrn.options import DEFAULT_POSTERIOR, DEFAULT_TOP_PERCENT, Query
from daskgrn.pipeline.matching import match_names

_VALUES_AT_ONCE = 1 << 19


class Selection:
    """The edges that a query selects. Nothing is scanned until they are read.

    `notes` says what was selected by default, and which listed names matched nothing.
    """

    def __init__(
        self, catalogue: Catalogue, genes: np.ndarray, gene_ids: np.ndarray | None, query: Query
    ) -> None:
        catalogue.run.check_finished()
        self._catalogue, self.genes, self.gene_ids = catalogue, genes, gene_ids
        self._names = pd.CategoricalDtype(genes)
        posterior, self.notes = catalogue.posterior, list[str]()
        default = "posterior" if posterior.has_priors and posterior.fit else "pidc"
        self.score = (query.score or default).lower()
        if not query.selects:
            if posterior.fit:
                query = replace(query, min_posterior=DEFAULT_POSTERIOR)
                what = f"Edges at posterior >= {DEFAULT_POSTERIOR}"
            else:
                query = replace(query, top_percent=DEFAULT_TOP_PERCENT)
                what = (
                    f"There is no posterior, so these are the top {DEFAULT_TOP_PERCENT}% of pairs"
                )
            self.notes.append(f"{what}, ranked by {self.score}. For others, use --top N or --all.")
        self.query = query

        def mask(option: str) -> np.ndarray | None:
            listed = getattr(query, option)
            if listed is None:
                return None
            hint = " A run lacks the genes that its summary says were left out."
            return match_names(listed, genes, gene_ids, option, self.notes, hint)

        among, self.regulators, around = mask("among"), mask("regulators"), mask("around")
        self._first = around if self.regulators is None else self.regulators
        if query.min_posterior is not None or query.fdr is not None:
            catalogue.score("posterior")  # refuse now, before any output is opened
        self.among = np.ones(len(genes), bool) if among is None else among
        score = catalogue.score(self.score, query.tolerance)
        self._search = Search(score, self.among, self.regulators, around)

    def frame(self) -> pd.DataFrame:
        edges = pd.concat(self.batches(), ignore_index=True)
        for name in ("gene_a", "gene_b"):
            edges[name] = self.genes[edges[name].cat.codes]
        edges.attrs |= {"score": self.score, "notes": self.notes}
        return edges

    def batches(self) -> Iterator[pd.DataFrame]:
        """At least one table. Genes are categorical, so a batch costs no strings."""
        return map_ahead(self._table, self.pair_batches())

    def pair_batches(self, *, with_stored: bool = True) -> Iterator[Pairs]:
        """The edges as positions and sort keys and, if asked, with every stored statistic."""
        query, search = self.query, self._search
        if query.min_posterior:
            # Looser by a rounding, so that an edge shown at the threshold passes it.
            floor = query.min_posterior - 1 - 2e-8
            search = replace(search, threshold=Threshold(self._catalogue.score("posterior"), floor))
        if query.fdr is not None:
            search = replace(search, threshold=self._fdr_threshold(search, query.fdr))
        limit = query.top
        if query.top_percent is not None:
            limit = max(1, round(search.count_pairs() * query.top_percent / 100))
        complete = self._catalogue.with_stored if with_stored else None
        ranking = Ranking(limit, complete)
        if limit is None and not query.all:
            ranking.raise_floor(search.score.lowest_kept)
        return self._ranked(search, ranking)

    def values(self, pairs: Pairs) -> np.ndarray:
        """The score that the pairs are ranked by."""
        return self._search.score.values(pairs["rank"]).astype(np.float32)

    def named(self, positions: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(positions, dtype=self._names, validate=False)

    def matrix_rows(self) -> Iterator[np.ndarray]:
        """The score's full matrix over the genes in `among`, a few rows at a time."""
        score = self._search.score
        grid = score.matrix.grid
        step = max(1, _VALUES_AT_ONCE // grid.genes)

        def stored_rows() -> Iterator[tuple[range, np.ndarray]]:
            for panel in grid.panels:
                genes = grid.panel(panel)
                stored = score.matrix.rows(panel)
                for at in range(0, len(genes), step):
                    if self.among[genes[at : at + step]].any():
                        yield genes[at : at + step], stored[at : at + step]

        def scored(piece: tuple[range, np.ndarray]) -> np.ndarray:
            genes, stored = piece
            block = score.block(genes, range(grid.genes), stored)
            return block if self.among.all() else block[np.ix_(self.among[genes], self.among)]

        return map_ahead(scored, stored_rows())

    def _table(self, pairs: Pairs) -> pd.DataFrame:
        """One of `pair_batches` as a table, with a regulator first."""
        a, b = pairs["a"], pairs["b"]
        if self._first is not None:
            turned = self._first[b] & ~self._first[a]
            a, b = np.where(turned, b, a), np.where(turned, a, b)
        scores = self._catalogue.columns(pairs, {self.score: self.values(pairs)})
        return pd.DataFrame({"gene_a": self.named(a), "gene_b": self.named(b)} | scores, copy=False)

    def _ranked(self, search: Search, ranking: Ranking) -> Iterator[Pairs]:
        runner = self._catalogue.runner.for_input(None)
        if self.query.per_gene:
            search.best_partners(self.query.per_gene, ranking, runner)
        else:
            search.scan(ranking, runner)
        return ranking.batches()

    def _fdr_threshold(self, search: Search, fdr: float) -> Threshold:
        """The last edge of the longest list, by posterior, with a mean local fdr up to `fdr`."""
        score = self._catalogue.score("posterior")
        # The list's last local fdr is several times its mean. Higher ceilings let in most pairs.
        for ceiling in (min(10 * fdr, 0.6), 0.9, 0.99, 1):
            last, total, count = Threshold(score, np.inf), 0.0, 0
            ranking = Ranking(None)
            ranking.raise_floor(-ceiling)
            replace(search, score=score).scan(ranking, self._catalogue.runner.for_input(None))
            for pairs in ranking.batches():
                sums = total - np.cumsum(pairs["rank"])
                kept = int((sums <= fdr * (count + 1 + np.arange(len(sums)))).sum())
                if kept:
                    fields = (pairs[name][kept - 1] for name in ("rank", "statistic", "a", "b"))
                    last, total, count = Threshold(score, *fields), sums[kept - 1], count + kept
                if kept < len(sums):
                    return last
        return last


def select_in_each(
    networks: Mapping[Any, Any], query: Mapping[str, Any], say: Callable[[str], None]
) -> dict[Any, Selection]:
    """Groups keep different genes, so only a list that matches in none of them is an error."""
    selections, failures = {}, {}
    for label, network in networks.items():
        try:
            selections[label] = network.select(**query)
        except NoMatchError as error:
            failures[label] = error
    if not selections:
        raise next(iter(failures.values()))
    for label in failures:
        say(f"The group {label} has none of the listed genes, and so no edge.")
    return selections
