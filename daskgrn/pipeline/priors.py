"""Sources of prior knowledge: reading edge lists, and matching them to a run's genes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from daskgrn.bayes.priors import PairTable, pair_table, ranked_values
from daskgrn.errors import InputError, NoMatchError
from daskgrn.io.names import NameIndex, printable, some
from daskgrn.io.tables import read_edge_list
from daskgrn.options import SCORES, Path

KINDS = ("signed", "ranked")
RANKED = "a ranked network, top 5% +1 and bottom 5% -1"
_WORDS = {"true": 1, "yes": 1, "for": 1, "false": 0, "no": 0, "unknown": 0, "against": -1}
_LOWER_IS_BETTER = re.compile(r"rank|fdr|(adj)?[pq](val(ue)?)?(adj)?")
_LARGEST_VALUE = 10  # as a log odds, it would already settle any edge


@dataclass(frozen=True, eq=False)
class Source:
    """Rows `a`, `b`, `values`, where a gene is a position in the source's own `names`."""

    label: str
    kind: str
    weight: float
    names: np.ndarray
    a: np.ndarray
    b: np.ndarray
    values: np.ndarray
    ids: np.ndarray | None = None
    optional: bool = False
    """Whether a run that it says nothing about goes on without it."""

    def places(self, index: NameIndex) -> np.ndarray:
        """Each name's position among a run's genes, or -1."""
        found = index.find(self.names)
        return found if self.ids is None else np.where(found < 0, index.find(self.ids), found)


def read_source(table: Path | pd.DataFrame, label: str, weight: float, kind: str | None) -> Source:
    """`kind` says how to read a column of numbers; by default, the numbers and heading tell."""
    edges = read_edge_list(table, words=_WORDS)
    codes, names = pd.factorize(np.concatenate([edges["gene_a"], edges["gene_b"]]))
    a, b = codes.reshape(2, -1)
    heading = re.sub(r"[\W_]", "", "".join(edges.attrs["headings"][2:]).casefold())
    # DoRothEA's mode of regulation is -1 for a repressor, which is an edge all the same.
    if "value" not in edges or heading == "mor":
        if kind == "ranked":
            raise InputError(f"The prior {label} has no column of scores to rank its edges by.")
        return Source(label, "an edge list, +1 each", weight, names, a, b, np.ones(len(a)))
    values, pairs = edges["value"].to_numpy(), len(names) * (len(names) - 1) // 2
    kind = kind or _kind_of(values, heading, pairs)
    if kind is None:
        column = printable(edges.attrs["headings"][2])
        what = f"an edge list, +1 each; to use its column {column}, add :signed or :ranked"
        return Source(label, what, weight, names, a, b, np.ones(len(a)))
    if kind == "signed":
        return Source(label, "signed values, as given", weight, names, a, b, values)
    scores = -values if _LOWER_IS_BETTER.fullmatch(heading) else values
    # `daskgrn edges` writes the best edges, so the last of those is no evidence against.
    best_only = heading in SCORES and len(values) < pairs
    values = ranked_values(a, b, scores, len(names), best_only=best_only)
    described = "a network's best edges, +1 each within its top 5%" if best_only else RANKED
    return Source(label, described, weight, names, a, b, values)


def _kind_of(values: np.ndarray, heading: str, pairs: int) -> str | None:
    """None where the numbers only annotate known edges, as PubMed ids or STRING's scores do."""
    if np.isin(values, (-1, 0, 1)).all() or heading in ("value", "prior", "sign"):
        return "signed"
    if heading in ("importance", "edgeweight", *SCORES) or _LOWER_IS_BETTER.fullmatch(heading):
        return "ranked"
    could_score = heading.isdigit() or heading in ("score", "weight")
    large = values.max() > _LARGEST_VALUE
    if values.min() >= 0 and large and (len(np.unique(values)) < 10 or len(values) < 20):
        return None
    if values.min() >= 0 and not could_score and 2 * len(values) < pairs:
        return None if large or not (values % 1).any() else "signed"
    if len(np.unique(values)) < 10 or (values.min() < 0 and heading != "score"):
        return "signed"
    return "ranked" if 2 * len(values) >= pairs or large else "signed"


def check_match(source: Source, genes: np.ndarray, index: NameIndex) -> np.ndarray:
    """`Source.places`, but a source that says nothing about any pair of `genes` is refused."""
    places = source.places(index)
    a, b = places[source.a], places[source.b]
    if not ((a >= 0) & (b >= 0) & (a != b) & (source.values != 0)).any():
        if len(source.values) and not source.values.any():
            raise InputError(f"The prior {source.label} gives every edge 0, which means unknown.")
        unknown = source.names[places < 0] if (places < 0).any() else source.names
        raise NoMatchError(
            f"No edge in the prior {source.label} joins two of the run's genes: it has "
            f"{some(unknown) or 'no edges'}, and the run has {some(genes)}. "
            "Use the same kind of names in both."
        )
    return places


def checked(
    sources: Iterable[Source], runs: Sequence[tuple[np.ndarray, np.ndarray | None]]
) -> tuple[Source, ...]:
    """The sources, once each is known to match in one of these runs: their genes, and ids."""
    found = []
    for source in sources:
        for number, (genes, ids) in enumerate(runs, 1):
            try:
                check_match(source, genes, NameIndex(genes, ids))
                break
            except NoMatchError:
                if number == len(runs):
                    raise
        found.append(replace(source, optional=True))
    return tuple(found)


def match(source: Source, genes: np.ndarray, index: NameIndex) -> tuple[PairTable, str]:
    """The source's values for pairs of `genes`, and a sentence that says how many matched."""
    places = check_match(source, genes, index)
    a, b = places[source.a], places[source.b]
    known = source.values != 0
    found = known & (a >= 0) & (b >= 0)
    table, conflicts = pair_table(a[found], b[found], source.values[found], len(genes))
    positive = np.count_nonzero(table.values > 0)
    note = (
        f"Prior {source.label} ({source.kind}; weight {source.weight:g}): {len(table):,} edges "
        f"matched, {positive:,} for and {len(table) - positive:,} against."
    )
    if lost := np.count_nonzero(known & ~found):
        absent = some(source.names[places < 0], 3)
        note += f" {lost:,} of {known.sum():,} rows name a gene that the run lacks: {absent}."
    if conflicts:
        note += f" {conflicts:,} pairs are listed with different values, and get their mean."
    return table, note
