"""From what `prior=` was given to sources. It lives here because a run can be one."""

import math
import os
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from daskgrn.bayes.priors import ranked_count
from daskgrn.edges.ranking import Ranking, join
from daskgrn.edges.scores import Pidc, Score
from daskgrn.edges.search import Search
from daskgrn.errors import InputError
from daskgrn.io.location import Location
from daskgrn.io.names import printable
from daskgrn.pipeline.priors import KINDS, RANKED, Source, read_source
from daskgrn.pipeline.runner import Runner
from daskgrn.store.objects import Objects
from daskgrn.store.pairs import PairMatrix
from daskgrn.store.run import Run

_HEAVIEST = 1e6


def read_priors(prior: Any, runner: Runner) -> tuple[Source, ...]:
    """One source or a list of them, or a mapping from path to weight.

    A source is "PATH[:WEIGHT][:signed|:ranked]", a DataFrame, a Network, or a tuple of one of
    those followed by a weight, a kind or both.
    """
    if isinstance(prior, Mapping):
        prior = list(prior.items())
    if not isinstance(prior, list | tuple) or _has_modifiers(prior):
        prior = [] if prior is None else [prior]
    return tuple(_read(item, number, runner) for number, item in enumerate(prior, 1))


def _has_modifiers(item: Any) -> bool:
    modifiers = item[1:] if isinstance(item, list | tuple) else ()
    return bool(modifiers) and all(
        isinstance(each, Real) or (isinstance(each, str) and each in KINDS) for each in modifiers
    )


def _read(item: Any, number: int, runner: Runner) -> Source:
    if isinstance(item, Source):
        return item
    origin, *modifiers = item if _has_modifiers(item) else [item]
    if isinstance(origin, str | os.PathLike) and not modifiers:
        origin, modifiers = _split(os.fspath(origin))
    kind = next((each for each in modifiers if each in KINDS), None)
    weight = float(next((each for each in modifiers if each not in KINDS), 1))
    if not abs(weight) <= _HEAVIEST:
        raise InputError(f"A prior's weight is {weight:g}; give a number such as 1 or 2.5.")
    if isinstance(origin, pd.DataFrame):
        return read_source(origin, f"table {number}", weight, kind)
    if isinstance(run := getattr(origin, "_run", None), Run):
        return _from_run(run, f"network {number}", weight, runner)
    if not isinstance(origin, str | os.PathLike):
        raise InputError(
            "A prior must be a path, a DataFrame or a Network, or a tuple of one and its weight, "
            f"not {origin!r:.40}. For pairs of genes, give a DataFrame with two columns."
        )
    location = Location.of(origin)
    label = printable(location.name)
    if location.suffix == ".zarr" or os.path.isdir(location.address):
        return _from_run(Run.read(Objects.at(origin)), label, weight, runner)
    return read_source(origin, label, weight, kind)


def _split(text: str) -> tuple[str, list[Any]]:
    """Take a weight and a kind off the end, unless they are part of a file's name."""
    modifiers: list[Any] = []
    while ":" in text and not os.path.exists(os.path.expanduser(text)):
        rest, _, last = text.rpartition(":")
        try:
            modifiers.append(last.lower() if last.lower() in KINDS else float(last))
        except ValueError:
            if "://" not in text and os.path.exists(os.path.expanduser(rest)):
                raise InputError(
                    f"The weight of the prior {rest} is {last!r}; give a number, as in {rest}:1.5."
                ) from None
            break
        text = rest
    return text, modifiers


class _Negated(PairMatrix):
    def square(self, row: int, column: int) -> np.ndarray:
        return -super().square(row, column)


class _WorstFirst(Pidc):
    """PIDC upside down: the statistic is -PUC, and the rank is the sum of the two tails."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.matrix = _Negated(run.objects, run.grid, "puc")

    def ranks(self, a: np.ndarray, b: np.ndarray, statistic: np.ndarray) -> np.ndarray:
        return -super().ranks(a, b, -statistic)

    def cutoffs(self, genes: np.ndarray, floors: np.ndarray) -> np.ndarray:
        # The other gene's tail is at most 1. The margin outweighs that of `lowest_puc`.
        tails = floors - 1 - 1e-4
        bounded = (tails > 0) & np.isnan(self.context.single_score[genes])
        return np.where(bounded, -self.context.lowest_puc(genes, tails), -np.inf)


def _from_run(run: Run, label: str, weight: float, runner: Runner) -> Source:
    run.check_finished()
    genes = run.grid.genes
    count = ranked_count(math.comb(genes, 2))

    def first(score: Score) -> dict[str, np.ndarray]:
        ranking = Ranking(count, lambda pairs: pairs)
        Search(score, np.ones(genes, bool)).scan(ranking, runner.for_input(None))
        return join([{"a": pairs["a"], "b": pairs["b"]} for pairs in ranking.batches()])

    ends, about = join([first(Pidc(run)), first(_WorstFirst(run))]), run.input()
    rows = ends["a"], ends["b"], np.repeat([1.0, -1.0], count)
    return Source(label, RANKED, weight, about["genes"], *rows, ids=about["gene_ids"])
