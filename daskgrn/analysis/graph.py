"""An edge table as a graph of numbered genes."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from daskgrn.errors import InputError
from daskgrn.groups import one_network

if TYPE_CHECKING:
    from daskgrn.network import Network


def edge_table(source: Network | pd.DataFrame) -> pd.DataFrame:
    """The table itself, or a network's default edges."""
    edges = (
        source
        if isinstance(source, pd.DataFrame)
        else one_network(source, None, "groups[label]").edges()
    )
    if not {"gene_a", "gene_b"} <= set(edges.columns):
        raise InputError("the edge table needs the columns gene_a and gene_b; use network.edges()")
    return edges


@dataclass(frozen=True)
class Graph:
    """Genes in order of first appearance, and each edge's two gene numbers and sign."""

    genes: pd.Index
    ends: np.ndarray
    negative: np.ndarray

    @classmethod
    def of(cls, source: Network | pd.DataFrame) -> Graph:
        """The simple graph of a table: a pair listed twice, in either direction, counts once."""
        table = edge_table(source)
        numbers, genes = pd.factorize(table[["gene_a", "gene_b"]].to_numpy(dtype=object).ravel())
        ends = numbers.reshape(-1, 2)
        repeated = pd.Index(ends.min(axis=1) * len(genes) + ends.max(axis=1)).duplicated()
        kept = ~repeated & (ends[:, 0] != ends[:, 1])
        negative = (table["sign"] == -1).to_numpy() if "sign" in table else np.zeros_like(kept)
        return cls(pd.Index(genes, name="gene"), ends[kept], negative[kept])

    def among(self, genes: pd.Index) -> Graph:
        """These genes, in their order, and the edges between them."""
        ends = genes.get_indexer(self.genes)[self.ends]
        kept = (ends >= 0).all(axis=1)
        return Graph(genes, ends[kept], self.negative[kept])

    @property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.ends.ravel(), minlength=len(self.genes))


def names_and_ids(source: Network | pd.DataFrame) -> tuple[np.ndarray, np.ndarray | None]:
    if isinstance(source, pd.DataFrame):
        return Graph.of(source).genes.to_numpy(), None
    network = one_network(source, None, "groups[label]")
    return network.genes, network.gene_ids


@contextmanager
def seeded_igraph(seed: int) -> Iterator[None]:
    """igraph takes no seed: it draws from one generator, by default the `random` module."""
    import igraph

    igraph.set_random_number_generator(random.Random(seed))
    try:
        yield
    finally:
        igraph.set_random_number_generator(random)
