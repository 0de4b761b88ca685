"""Communities and hubs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from daskgrn.analysis.graph import Graph, edge_table, seeded_igraph
from daskgrn.errors import InputError

if TYPE_CHECKING:
    from daskgrn.network import Network


def communities(
    edges: Network | pd.DataFrame,
    *,
    resolution: float = 1.0,
    negative_weight: float = 0.01,
    seed: int = 0,
) -> pd.Series:
    """Each gene's community, numbered from 1 by falling size.

    Maximises modularity with the Leiden algorithm; a higher `resolution` gives smaller
    communities. An edge whose `sign` is −1 counts for little, since the markers of two cell types
    are strongly dependent yet no one programme; `negative_weight=1` ignores signs. Genes without
    an edge are left out.

    >>> edges = pd.DataFrame({"gene_a": ["x", "a", "a", "b"], "gene_b": ["y", "b", "c", "c"]})
    >>> communities(edges).to_dict()
    {'x': 2, 'y': 2, 'a': 1, 'b': 1, 'c': 1}
    """
    import igraph

    if not (resolution > 0 and negative_weight > 0):
        raise InputError("resolution and negative_weight must be above 0")
    graph = Graph.of(edges)
    # In alphabetical order, so that the table's own order makes no difference.
    place = np.argsort(graph.genes.argsort())
    ends = np.sort(place[graph.ends], axis=1)
    order = np.lexsort(ends.T)
    weights = np.where(graph.negative[order], negative_weight, 1.0).tolist()
    with seeded_igraph(seed):
        clustering = igraph.Graph(len(place), ends[order].tolist()).community_leiden(
            "modularity", weights, resolution=resolution, n_iterations=4
        )
    found = np.array(clustering.membership, dtype=int)
    place_by_size = np.argsort(np.argsort(-np.bincount(found), kind="stable"))
    return pd.Series(place_by_size[found[place]] + 1, index=graph.genes, name="community")


def hubs(edges: Network | pd.DataFrame, *, top: int | None = 20, **options: Any) -> pd.DataFrame:
    """The `top` genes with most edges (None for all): their degree, their community, and the
    share of their edges that leave it, which is high for a gene that joins programmes.
    `options` go to `communities`.

    >>> edges = pd.DataFrame({"gene_a": ["a", "b", "b"], "gene_b": ["b", "c", "d"]})
    >>> hubs(edges, top=1)
      gene  degree  community  share_outside
    0    b       3          1            0.0
    """
    if top is not None and top < 1:
        raise InputError(f"top must be at least 1, not {top}")
    edges = edge_table(edges)
    graph = Graph.of(edges)
    community = communities(edges, **options).to_numpy()
    crossing = graph.ends[community[graph.ends[:, 0]] != community[graph.ends[:, 1]]]
    outside = np.bincount(crossing.ravel(), minlength=len(graph.genes))
    table = pd.DataFrame(
        {
            "gene": graph.genes,
            "degree": graph.degrees,
            "community": community,
            "share_outside": outside / np.maximum(graph.degrees, 1),
        }
    )
    return table.sort_values("degree", ascending=False, kind="stable", ignore_index=True)[:top]
