"""The scores of one run, by name."""

from functools import cached_property

import numpy as np

from daskgrn.bayes.qvalues import QValues
from daskgrn.edges.scores import Clr, Pidc, PosteriorScore, Score
from daskgrn.errors import InputError
from daskgrn.options import SCORES
from daskgrn.pipeline.posterior import Posterior
from daskgrn.pipeline.runner import Runner
from daskgrn.store.pairs import values_at
from daskgrn.store.run import MATRICES, Run

Pairs = dict[str, np.ndarray]
"""Equally long arrays: genes `a` < `b`, and whatever is known of each pair."""


class Catalogue:
    def __init__(self, run: Run, runner: Runner) -> None:
        self.run, self.runner = run, runner
        self.posterior = Posterior.load(run)
        self._scores: dict[tuple[str, float], Score] = {}

    def score(self, name: str, tolerance: float | None = None) -> Score:
        """A score that needs a stage of its own is computed now, unless the store has it."""
        if name not in SCORES:
            raise InputError(f"There is no score {name!r}; choose {', '.join(SCORES)}.")
        if tolerance is not None and name != "aracne":
            raise InputError("--tolerance needs --score aracne.")
        key = name, tolerance or 0.0
        if key not in self._scores:
            self._scores[key] = self._build(*key)
        return self._scores[key]

    def _build(self, name: str, tolerance: float) -> Score:
        match name:
            case "pidc":
                return Pidc(self.run)
            case "clr":
                return Clr(self.run)
            case "posterior" if self.posterior.fit is None:
                why = " ".join(self.posterior.notes)
                raise InputError(f"{why} Select edges with --top, by another --score.")
            case "posterior":
                return PosteriorScore(self.run, self.posterior)
            case "aracne":
                from daskgrn.edges.comparators import aracne

                return aracne(self.run, self.runner, tolerance)
            case "mrnet":
                from daskgrn.edges.comparators import mrnet

                return mrnet(self.run, self.runner)
            case "direct":
                from daskgrn.edges.direct import direct

                return direct(self.run, self.runner)
        return Score(self.run.matrix(name))

    def with_stored(self, pairs: Pairs) -> Pairs:
        """Add every stored statistic."""
        found = values_at([self.run.matrix(name) for name in MATRICES], pairs["a"], pairs["b"])
        return pairs | dict(zip(MATRICES, found, strict=True))

    def columns(self, pairs: Pairs, known: Pairs) -> Pairs:
        """An edge table's scores, from `with_stored`. Those in `known` are not computed again."""
        a, b, posterior = pairs["a"], pairs["b"], self.posterior

        def view(name: str) -> np.ndarray:
            if name in known:
                return known[name]
            score = self.score(name)
            return score.values(score.ranks(a, b, pairs[score.matrix.name])).astype(np.float32)

        columns = {"pidc": view("pidc"), "puc": pairs["puc"], "mi": pairs["mi"], "z": pairs["z"]}
        missing = np.full(len(a), np.nan, np.float32)
        columns["posterior"] = view("posterior") if posterior.fit else missing
        columns |= {name: values for name, values in known.items() if name not in columns}
        columns["q_value"] = self._q_values(pairs["z"])
        columns["sign"] = pairs["sign"]
        return columns | posterior.extra_columns(a, b, pairs[posterior.statistic])

    @cached_property
    def _q_values(self) -> QValues:
        fits = self.run.gene_fits()
        return QValues(fits["z_values"], fits["z_counts"])
