"""Edges that two networks share, and edges specific to each."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from daskgrn.errors import InputError
from daskgrn.io.names import NameIndex, some
from daskgrn.options import DEFAULT_POSTERIOR, DEFAULT_TOP_PERCENT

if TYPE_CHECKING:
    from daskgrn.network import Network

SCORES = ("pidc", "z", "posterior", "sign")
SETTINGS = ("adjust", "context", "discretizer", "bins", "estimator")
UNEQUAL_CELLS = 1.2
_Z_NOISE = 2


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two networks, A and B, at one threshold."""

    edges: pd.DataFrame
    """Every edge of either: `found_in` ("both", "A" or "B"), and its scores in each."""
    genes: np.ndarray
    """The genes that both could test, under A's names."""
    notes: list[str]
    warnings: list[str]
    """Reasons other than biology for which the two may differ."""

    @property
    def shared(self) -> pd.DataFrame:
        return self.edges[self.edges["found_in"] == "both"]

    @property
    def only_a(self) -> pd.DataFrame:
        return self.edges[self.edges["found_in"] == "A"]

    @property
    def only_b(self) -> pd.DataFrame:
        return self.edges[self.edges["found_in"] == "B"]

    def summary(self) -> str:
        return "\n".join([*self.notes, *(f"Warning: {warning}" for warning in self.warnings)])

    def __repr__(self) -> str:
        return self.summary()


def compare(
    a: Network,
    b: Network,
    *,
    score: str | None = None,
    top: int | None = None,
    top_percent: float | None = None,
    min_posterior: float | None = None,
    fdr: float | None = None,
) -> Comparison:
    """Select edges from each network as `Network.edges` would, among the genes that both could
    test, and say which are shared.

    The default is posterior ≥ 0.9, or the top 5% unless both networks have a posterior.

    >>> import daskgrn
    >>> counts = np.random.default_rng(0).poisson(2, (400, 12))
    >>> result = compare(daskgrn.infer(counts[:200]), daskgrn.infer(counts[200:]), top=10)
    >>> len(result.shared) + len(result.only_a)
    10
    """
    if not (hasattr(a, "select") and hasattr(b, "select")):
        raise InputError("compare takes two networks: use daskgrn.open(path), or groups[label]")
    limits = {"top": top, "top_percent": top_percent, "min_posterior": min_posterior, "fdr": fdr}
    query: dict[str, Any] = {name: value for name, value in limits.items() if value is not None}
    if not query and a.fit and b.fit:
        query = {"min_posterior": DEFAULT_POSTERIOR}
    query = query or {"top_percent": DEFAULT_TOP_PERCENT}
    by_rank = "top" in query or "top_percent" in query
    rule = ", ".join(f"{name.replace('_', ' ')} {value:g}" for name, value in query.items())
    query["score"] = score or "pidc"

    in_a, in_b = _testable_in_both(a, b)
    keys_a, keys_b = _selected(a, in_a, query), _selected(b, in_b, query)
    is_shared = keys_a.isin(keys_b)
    parts = [keys_a[is_shared], keys_a[~is_shared], keys_b[~keys_b.isin(keys_a)]]
    sizes = [len(part) for part in parts]
    first, second = np.divmod(np.concatenate(parts), len(in_a))
    scores_a = a.pairs(a.genes[in_a[first]], a.genes[in_a[second]])
    scores_b = b.pairs(b.genes[in_b[first]], b.genes[in_b[second]])
    edges = scores_a[["gene_a", "gene_b"]].copy()
    edges["found_in"] = pd.Categorical.from_codes(np.repeat(range(3), sizes), ["both", "A", "B"])
    for name in SCORES:
        edges[f"{name}_A"], edges[f"{name}_B"] = scores_a[name], scores_b[name]
    edges["may_be_cell_number"], warnings = _cell_numbers(edges, a.cells, b.cells, by_rank)

    notes = [
        f"A has {len(a.genes):,} genes x {a.cells:,} cells; B has {len(b.genes):,} x {b.cells:,}.",
        f"Compared on the {len(in_a):,} genes that both could test, at {rule}"
        + (f" by {query['score']}." if by_rank else "."),
        "{:,} edges are shared, {:,} only in A and {:,} only in B.".format(*sizes),
    ]
    if differing := _differing_settings(a, b):
        warnings.append(f"the runs differ in {differing}, which changes edges too.")
    return Comparison(edges, a.genes[in_a], notes, warnings + _near_misses(edges))


def _testable_in_both(a: Network, b: Network) -> tuple[np.ndarray, np.ndarray]:
    """The same genes' numbers in each network. A gene with one bin can have no edge."""
    index = NameIndex(b.genes, b.gene_ids)
    in_b = index.find(a.genes)
    if a.gene_ids is not None:
        # Ids come first: a repeated symbol's suffix depends on the file it came from.
        by_id = index.find(a.gene_ids)
        in_b = np.where(by_id >= 0, by_id, np.where(np.isin(in_b, by_id), -1, in_b))
    # Where A has both Mt1 and MT1 and B has one, the exact name has it.
    exact_first = np.argsort(b.genes[in_b] != a.genes, kind="stable")
    in_b[exact_first[pd.Index(in_b[exact_first]).duplicated()]] = -1
    in_a = np.flatnonzero((in_b >= 0) & (a.bin_counts > 1) & (b.bin_counts[in_b] > 1))
    if len(in_a) < 2:
        raise InputError(
            f"fewer than two genes vary in both runs (A has {some(a.genes, 3)}; B has "
            f"{some(b.genes, 3)}); infer both with the same kind of gene names"
        )
    return in_a, in_b[in_a]


def _selected(network: Network, common: np.ndarray, query: dict[str, Any]) -> pd.Index:
    """The selected edges, best first, each as one number that means the same in both networks."""
    place = np.zeros(len(network.genes), np.int64)
    place[common] = np.arange(len(common))
    keys = []
    for pairs in network.select(among=network.genes[common], **query).pair_batches():
        one, other = place[pairs["a"]], place[pairs["b"]]
        keys.append(np.minimum(one, other) * len(common) + np.maximum(one, other))
    return pd.Index(np.concatenate(keys))


def _cell_numbers(
    edges: pd.DataFrame, cells_a: int, cells_b: int, by_rank: bool
) -> tuple[np.ndarray, list[str]]:
    """The larger run's specific edges that the smaller could have missed for want of cells."""
    (few, small), (many, large) = sorted([(cells_a, "A"), (cells_b, "B")])
    specific = (edges["found_in"] == large).to_numpy()
    if many < UNEQUAL_CELLS * few or (edges["found_in"] == "both").all():
        return np.zeros(len(edges), bool), []
    # The same dependence gives a z that falls at most in proportion to the cells.
    least_expected = edges[f"z_{large}"].to_numpy() * few / many - _Z_NOISE
    doubtful = specific & (edges[f"z_{small}"].to_numpy() > least_expected)
    effects = []
    if doubtful.any():
        effects.append(f"up to {doubtful.sum():,} of the {specific.sum():,} edges only in {large}")
    if by_rank:
        effects.append(f"edges only in {small}, whose ranking is noisier")
    warning = (
        f"unequal cell numbers ({many:,} in {large}, {few:,} in {small}) could explain "
        f"{', and '.join(effects)}. For a fair comparison, infer {large} from {few:,} of its "
        "cells, with --cells."
    )
    return doubtful, [warning] if effects else []


def _near_misses(edges: pd.DataFrame) -> list[str]:
    """Each run has its own null and ranking, so equal evidence can pass in one only."""
    specific = (edges["found_in"] != "both").to_numpy()
    lead = np.where(edges["found_in"] == "A", 1, -1) * (edges["z_A"] - edges["z_B"]).to_numpy()
    if not (close := np.count_nonzero(specific & (lead < _Z_NOISE))):
        return []
    return [
        f"{close:,} of the {specific.sum():,} edges found in one run have about as high a z in the "
        "other, or higher: they show where each threshold falls, and no difference."
    ]


def _differing_settings(a: Network, b: Network) -> str:
    one, other = ({**n.settings, "statistic": n.statistic} for n in (a, b))
    names = [name for name in (*SETTINGS, "statistic") if one[name] != other[name]]
    return ", ".join(f"{name} ({one[name]} and {other[name]})" for name in names)
