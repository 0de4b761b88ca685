"""Which edges a report holds, and their form in the page."""

from __future__ import annotations

import base64
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from daskgrn.analysis.graph import Graph
from daskgrn.analysis.labels import MatchedLabels
from daskgrn.options import DEFAULT_POSTERIOR, DEFAULT_TOP_PERCENT
from daskgrn.report.layout import MOST_GENES, layout
from daskgrn.report.style import GREY, group_colours, label_colours

if TYPE_CHECKING:
    from daskgrn.network import Network

MOST_EDGES = 150_000
EDGE_BYTES = 6_500_000  # with the library, names and pictures, a page stays under 10 MB
FEWEST_EDGES = 300
LOWEST_POSTERIOR = 0.5


@dataclass(frozen=True)
class Shortlist:
    """Edges in falling order of `score`. The first `passing` meet `rule`; the slider reaches the
    rest. `cut_short` says that still more meet it than a report holds."""

    edges: pd.DataFrame
    score: str
    passing: int
    rule: str
    cut_short: bool


def shortlist(network: Network, score: str | None) -> Shortlist:
    score = (score or ("pidc" if network.fit is None else "posterior")).lower()
    if score == "posterior":
        edges = network.edges(score=score, min_posterior=LOWEST_POSTERIOR, top=MOST_EDGES + 1)
        if len(edges) < FEWEST_EDGES:
            edges = network.edges(score=score, top=FEWEST_EDGES)
        passing = int((edges[score] >= DEFAULT_POSTERIOR).sum())
        rule = f"at posterior ≥ {DEFAULT_POSTERIOR:g}"
    else:
        pairs = math.comb(len(network.genes), 2)
        passing = max(1, round(pairs * DEFAULT_TOP_PERCENT / 100))
        edges = network.edges(score=score, top=min(max(3 * passing, FEWEST_EDGES), MOST_EDGES))
        rule = f"in the top {DEFAULT_TOP_PERCENT:g}% by {score}"
    # Four bytes for each column but the sign, and base64 adds a third.
    edges = edges[: min(MOST_EDGES, EDGE_BYTES * 3 // (16 * (edges.shape[1] - 1)))]
    return Shortlist(edges, score, min(passing, len(edges)), rule, passing > len(edges))


def page_data(
    network: Network, chosen: Shortlist, community: pd.Series, labels: MatchedLabels | None
) -> dict[str, Any]:
    """What the page's script reads. Genes are numbered, and tables are stored by column."""
    edges = chosen.edges
    graph = Graph.of(edges)
    position = layout(graph.among(graph.genes[:MOST_GENES]), community).round(2)
    colourings = {
        "community": _colouring(community, group_colours(community), graph, "Community {}")
    }
    if labels is not None:
        shown = labels.by_gene[labels.by_gene.index.isin(graph.genes)]
        colourings["label"] = _colouring(shown, label_colours(shown, labels.given), graph, "{}")
    is_at_default = chosen.score == "posterior" and not chosen.cut_short
    ids = network.gene_ids
    scores = [name for name in edges if name not in ("gene_a", "gene_b", "sign")]
    return {
        "genes": graph.genes.tolist(),
        "ids": [] if ids is None else pd.Series(ids, network.genes)[graph.genes].tolist(),
        "otherGenes": pd.Index(network.genes).difference(graph.genes).tolist(),
        "x": position[:, 0].tolist(),
        "y": position[:, 1].tolist(),
        "colourings": colourings,
        "grey": GREY,
        "a": _packed(graph.ends[:, 0].astype(np.uint32)),
        "b": _packed(graph.ends[:, 1].astype(np.uint32)),
        "sign": _packed(edges["sign"].to_numpy(np.int8)),
        "scores": {
            name: _packed(edges[name].to_numpy(np.float32))
            for name in scores
            if edges[name].notna().any()
        },
        "statistic": network.statistic,
        "score": chosen.score,
        "passing": chosen.passing,
        "threshold": DEFAULT_POSTERIOR if is_at_default else None,
    }


def _colouring(
    groups: pd.Series, colours: dict[str, str], graph: Graph, title: str
) -> dict[str, Any]:
    names = pd.Index(list(dict.fromkeys([*colours, *groups])))
    return {
        "names": [title.format(name) for name in names],
        "colours": [colours.get(name, GREY) for name in names],
        "ofGene": names.get_indexer(groups.reindex(graph.genes)).tolist(),
    }


def _packed(values: np.ndarray) -> dict[str, str]:
    """A column as a JavaScript typed array's name and bytes: exact, and smaller than digits."""
    little_endian = values.astype(values.dtype.newbyteorder("<"))
    return {
        "type": f"{values.dtype.name.capitalize()}Array",
        "bytes": base64.b64encode(little_endian.tobytes()).decode(),
    }
