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

if TYPE_CHECKING:
    from daskgrn.network import Network


def edge_table(source: Network | pd.DataFrame) -> pd.DataFrame:
    """The table itself, or a network's default edges."""
    edges = source if isinstance(source, pd.DataFrame) else source.edges()
    if not {"gene_a", "gene_b"} <= set(edges.columns):
        raise InputError("the edge table needs the columns gene_a and gene_b; use network.edges()")
    return edges


@dataclass(frozen=True)
class Graph:
    """Genes in order of first appearance, and each edge's two gene numbers."""

    genes: pd.Index
    ends: np.ndarray

    @classmethod
    def of(cls, source: Network | pd.DataFrame) -> Graph:
        """The simple graph of a table: a pair listed twice, in either direction, counts once."""
        names = edge_table(source)[["gene_a", "gene_b"]].to_numpy(dtype=object)
        numbers, genes = pd.factorize(names.ravel())
        ends = numbers.reshape(-1, 2)
        repeated = pd.Index(ends.min(axis=1) * len(genes) + ends.max(axis=1)).duplicated()
        return cls(pd.Index(genes, name="gene"), ends[~repeated & (ends[:, 0] != ends[:, 1])])

    @property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.ends.ravel(), minlength=len(self.genes))


@contextmanager
def seeded_igraph(seed: int) -> Iterator[None]:
    """igraph takes no seed: it draws from one generator, by default the `random` module."""
    import igraph

    igraph.set_random_number_generator(random.Random(seed))
    try:
        yield
    finally:
        igraph.set_random_number_generator(random)
