"""A selection of edges as other libraries' objects."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from daskgrn.edges.selection import Selection
from daskgrn.errors import InputError
from daskgrn.io.names import NameIndex, as_names, some, unique_genes

if TYPE_CHECKING:
    import networkx


def to_networkx(selection: Selection) -> "networkx.Graph":
    """An undirected graph of the genes that have an edge, with every score on each edge."""
    import networkx

    graph = networkx.from_pandas_edgelist(selection.frame(), "gene_a", "gene_b", edge_attr=True)
    graph.graph["score"] = selection.score
    return graph


def to_sparse(selection: Selection) -> sparse.csr_array:
    """A symmetric matrix over all the run's genes, of the score that edges are ranked by."""
    parts = [
        (pairs["a"], pairs["b"], selection.values(pairs))
        for pairs in selection.pair_batches(with_stored=False)
    ]
    a, b, values = map(np.concatenate, zip(*parts, strict=True))
    genes = len(selection.genes)
    return sparse.csr_array((np.tile(values, 2), (np.r_[a, b], np.r_[b, a])), shape=(genes, genes))


def to_varp(selection: Selection, adata: Any, key: str) -> None:
    """Store `to_sparse` in the order of `adata`'s genes. Edges to genes it lacks are left out."""
    names = unique_genes(as_names(adata.var_names), None, [])
    found = NameIndex(selection.genes, selection.gene_ids).find(names)
    known = np.flatnonzero(found >= 0)
    if not len(known):
        raise InputError(
            f"None of the AnnData's genes ({some(names, 3)}) is in this run "
            f"({some(selection.genes, 3)}); give the data that it was inferred from."
        )
    placing = sparse.csr_array(
        (np.ones(len(known), np.float32), (known, found[known])),
        shape=(len(names), len(selection.genes)),
    )
    # scanpy's functions expect the matrix classes.
    adata.varp[key] = sparse.csr_matrix(placing @ to_sparse(selection) @ placing.T)
