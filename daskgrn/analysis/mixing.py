"""Assortativity: do genes with the same label link to each other more than chance would have it?

With e_ij the share of edge ends that lead from label i to label j, and a_i = Σ_j e_ij,
assortativity is r = (Σ e_ii − Σ a_i²) / (1 − Σ a_i²) (Newman, 2003).
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from daskgrn.analysis.graph import Graph, edge_table
from daskgrn.analysis.labels import Labels, match_labels
from daskgrn.errors import InputError

if TYPE_CHECKING:
    from daskgrn.network import Network

RANDOM_GRAPHS = 100
POSTERIOR_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.925, 0.95, 0.975, 0.99)


@dataclass(frozen=True, eq=False)
class Assortativity:
    """`value` and the `random` graphs' values are NaN unless edges touch two labels or more."""

    value: float
    random: np.ndarray
    edges: int
    """Edges whose genes both have a label. The others take no part."""
    by_group: pd.DataFrame
    """Each label against all others together."""
    edge_counts: pd.DataFrame
    """Edges between each two labels."""
    matrix: pd.DataFrame
    """The correlation, over edges, of one end having label i with the other having label j.
    Its diagonal is the assortativity by group."""

    @property
    def p_value(self) -> float:
        """The chance that a random graph is as assortative, counting the network among them."""
        return float(_p_value(np.asarray(self.value), self.random))

    def __repr__(self) -> str:
        if np.isnan(self.value):
            return f"Assortativity is undefined: {self.edges:,} edges touch fewer than two labels"
        return (
            f"Assortativity {self.value:.2f} on {self.edges:,} edges; {len(self.random)} random "
            f"graphs give {self.random.mean():.2f} ± {self.random.std():.2f} "
            f"(p = {self.p_value:.2g})"
        )


def assortativity(
    edges: Network | pd.DataFrame,
    labels: Labels,
    *,
    random_graphs: int = RANDOM_GRAPHS,
    seed: int = 0,
) -> Assortativity:
    """Assortativity by gene label, overall and by group, beside that of random graphs in which
    every gene keeps its degree (the configuration model).

    >>> edges = pd.DataFrame({"gene_a": ["a", "b", "x"], "gene_b": ["b", "c", "y"]})
    >>> assortativity(edges, {"a": "naive", "b": "naive", "c": "naive", "x": "neural",
    ...                       "y": "neural"}).value
    1.0
    """
    return _measure(edge_table(edges), match_labels(labels, edges).by_gene, random_graphs, seed)


def assortativity_curve(
    edges: Network | pd.DataFrame,
    labels: Labels,
    *,
    score: str = "posterior",
    thresholds: Iterable[float] | None = None,
    random_graphs: int = RANDOM_GRAPHS,
    seed: int = 0,
) -> pd.DataFrame:
    """Assortativity of the edges with `score` at or above each threshold, with the mean and the
    central 95% of the random graphs.

    Thresholds default to 0.5 … 0.99 for the posterior, and to the table's deciles for another
    score, which needs a table: `network.edges(top=1000)`.

    >>> edges = pd.DataFrame({"gene_a": ["a", "x", "a"], "gene_b": ["b", "y", "x"],
    ...                       "posterior": [0.99, 0.95, 0.6]})
    >>> curve = assortativity_curve(edges, {"a": "1", "b": "1", "x": "2", "y": "2"},
    ...                             thresholds=[0.5, 0.9])
    >>> curve["assortativity"].round(2).tolist()
    [0.33, 1.0]
    """
    by_gene = match_labels(labels, edges).by_gene
    if thresholds is None and score == "posterior":
        thresholds = POSTERIOR_THRESHOLDS
    cuts = [] if thresholds is None else sorted(thresholds)
    if not isinstance(edges, pd.DataFrame):
        if score != "posterior":
            raise InputError(f"for thresholds of {score}, pass a table: network.edges(top=1000)")
        edges = edges.edges(min_posterior=min(cuts, default=1.0))
    if score not in edges or edges[score].isna().any():
        raise InputError(f"the edges have no {score}; choose another column with score=")
    if thresholds is None and len(edges):
        cuts = np.unique(np.quantile(edges[score], np.arange(10) / 10, method="lower")).tolist()
    rows = []
    for cut in cuts:
        result = _measure(edges[edges[score] >= cut], by_gene, random_graphs, seed)
        low, high = np.quantile(result.random, [0.025, 0.975])
        mean = result.random.mean()
        rows.append((cut, result.edges, result.value, mean, low, high, result.p_value))
    columns = ["edges", "assortativity", "random_mean", "random_low", "random_high", "p_value"]
    return pd.DataFrame(rows, columns=[score, *columns])


def configuration_model(halves: np.ndarray, count: int, seed: int) -> np.ndarray:
    """[graph, label]: edges within each label, in random graphs made by cutting every edge in two
    and pairing the halves anew. `halves` is the summed degree of each label's genes.

    Only a half's label matters here, so the pairing is drawn label by label. That has the same
    distribution as a shuffle of all halves, at a cost that does not grow with the edges.
    """
    draw = np.random.default_rng(seed).multivariate_hypergeometric
    within = np.zeros((count, len(halves)), dtype=int)
    for graph in within:
        first = draw(halves, halves.sum() // 2)
        second = halves - first
        for label in np.flatnonzero(first):
            partners = draw(second, first[label])
            graph[label] = partners[label]
            second -= partners
    return within


def _measure(edges: pd.DataFrame, labels: pd.Series, count: int, seed: int) -> Assortativity:
    if count < 1:
        raise InputError(f"random_graphs must be at least 1, not {count}")
    graph = Graph.of(edges[edges["gene_a"].isin(labels.index) & edges["gene_b"].isin(labels.index)])
    group, names = pd.factorize(labels[graph.genes].to_numpy(), sort=True)
    ends, size, total = group[graph.ends], len(names), len(graph.ends)
    directed = np.bincount(ends[:, 0] * size + ends[:, 1], minlength=size**2).reshape(size, size)
    within = np.diag(directed)
    random_within = configuration_model(np.bincount(ends.ravel(), minlength=size), count, seed)
    with np.errstate(invalid="ignore", divide="ignore"):  # one label or none: 0 / 0, undefined
        e = (directed + directed.T) / (2 * total)
        a = e.sum(axis=1)
        spread = a * (1 - a)
        matrix = (e - np.outer(a, a)) / np.sqrt(np.outer(spread, spread))
        chance = np.sum(a**2)
        value = (within.sum() / np.float64(total) - chance) / (1 - chance)
        random = (random_within.sum(axis=1) / total - chance) / (1 - chance)
        random_by_group = (random_within / total - a**2) / spread
    index = pd.Index(names, name="label")
    by_group = {
        "genes": np.bincount(group, minlength=size),
        "edges_within": within,
        "assortativity": np.diag(matrix),
        "random_mean": random_by_group.mean(axis=0),
        "p_value": _p_value(np.diag(matrix), random_by_group),
    }
    return Assortativity(
        value=float(value),
        random=random,
        edges=total,
        by_group=pd.DataFrame(by_group, index=index),
        edge_counts=pd.DataFrame(directed + directed.T - np.diag(within), index, index),
        matrix=pd.DataFrame(matrix, index, index),
    )


def _p_value(observed: np.ndarray, random: np.ndarray) -> np.ndarray:
    as_high = (random >= observed - 1e-12).sum(axis=0)
    return np.where(np.isnan(observed), np.nan, (1 + as_high) / (1 + len(random)))
