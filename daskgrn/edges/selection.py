"""From what a user asks for to a table of edges, best first."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from daskgrn.edges.catalogue import Catalogue, Pairs
from daskgrn.edges.ranking import Ranking
from daskgrn.edges.search import Search, Threshold
from daskgrn.options import DEFAULT_POSTERIOR, DEFAULT_TOP_PERCENT, Query
from daskgrn.pipeline.genes import match_names

_FIRST_FDR_LIST = 1 << 17


class Selection:
    """The edges that a query selects. Nothing is scanned until they are read.

    `notes` says what was selected by default, and which listed names matched nothing.
    """

    def __init__(
        self, catalogue: Catalogue, genes: np.ndarray, gene_ids: np.ndarray | None, query: Query
    ) -> None:
        catalogue.run.check_finished()
        self._catalogue, self._genes = catalogue, genes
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
            return (
                None if listed is None else match_names(listed, genes, gene_ids, option, self.notes)
            )

        among, self.regulators, around = mask("among"), mask("regulators"), mask("around")
        self._first = around if self.regulators is None else self.regulators
        if query.min_posterior is not None or query.fdr is not None:
            catalogue.score("posterior")  # refuse now, before any output is opened
        self._search = Search(
            catalogue.score(self.score, query.tolerance),
            np.ones(len(genes), bool) if among is None else among,
            self.regulators,
            around,
        )

    def frame(self) -> pd.DataFrame:
        edges = pd.concat(self.batches(), ignore_index=True)
        for name in ("gene_a", "gene_b"):
            edges[name] = self._genes[edges[name].cat.codes]
        edges.attrs |= {"score": self.score, "notes": self.notes}
        return edges

    def batches(self) -> Iterator[pd.DataFrame]:
        """At least one table. Genes are categorical, so a batch costs no strings."""
        return map(self.table, self.pair_batches())

    def pair_batches(self) -> Iterator[Pairs]:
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
        return self._ranked(search, Ranking(limit, self._catalogue.with_stored))

    def table(self, pairs: Pairs) -> pd.DataFrame:
        """One of `pair_batches` as a table, with a regulator first."""
        known = {self.score: self._search.score.values(pairs["rank"]).astype(np.float32)}
        a, b = pairs["a"], pairs["b"]
        if self._first is not None:
            turned = self._first[b] & ~self._first[a]
            a, b = np.where(turned, b, a), np.where(turned, a, b)
        names = pd.CategoricalDtype(self._genes)
        genes = {
            "gene_a": pd.Categorical.from_codes(a, dtype=names),
            "gene_b": pd.Categorical.from_codes(b, dtype=names),
        }
        return pd.DataFrame(genes | self._catalogue.columns(pairs, known), copy=False)

    def _ranked(self, search: Search, ranking: Ranking) -> Iterator[Pairs]:
        runner = self._catalogue.runner.for_input(None)
        if self.query.per_gene:
            search.best_partners(self.query.per_gene, ranking, runner)
        else:
            search.scan(ranking, runner)
        return ranking.batches()

    def _fdr_threshold(self, search: Search, fdr: float) -> Threshold:
        """The last edge of the longest list, by posterior, whose mean local fdr is at most `fdr`."""
        score, limit = self._catalogue.score("posterior"), _FIRST_FDR_LIST
        while True:
            last, total, count = Threshold(score, np.inf), 0.0, 0
            ranking = Ranking(limit, lambda pairs: pairs)
            replace(search, score=score).scan(ranking, self._catalogue.runner.for_input(None))
            for pairs in ranking.batches():
                sums = total - np.cumsum(pairs["rank"])
                kept = np.count_nonzero(sums <= fdr * (count + 1 + np.arange(len(sums))))
                if kept:
                    fields = (pairs[name][kept - 1] for name in ("rank", "statistic", "a", "b"))
                    last, total, count = Threshold(score, *fields), sums[kept - 1], count + kept
                if kept < len(sums):
                    break
            if count < limit:
                return last
            limit *= 16
