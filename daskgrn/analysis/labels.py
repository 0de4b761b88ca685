"""Labels of genes, matched to a network's names."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from daskgrn.analysis.graph import names_and_ids
from daskgrn.errors import InputError
from daskgrn.io.names import NameIndex, some
from daskgrn.io.tables import read_metadata

if TYPE_CHECKING:
    from daskgrn.network import Network

type Labels = str | os.PathLike[str] | Mapping[str, str] | pd.Series | pd.DataFrame


@dataclass(frozen=True)
class MatchedLabels:
    by_gene: pd.Series
    unmatched: list[str]
    given: pd.Series


def match_labels(labels: Labels, source: Network | pd.DataFrame) -> MatchedLabels:
    """Labels under the names that a network or an edge table uses, and the names left over.

    A file or DataFrame gives its first column of labels. An empty label is no label.

    >>> edges = pd.DataFrame({"gene_a": ["Gfap"], "gene_b": ["Sox2"]})
    >>> matched = match_labels({"GFAP": "glia", "Nanog": "stem"}, edges)
    >>> matched.by_gene.to_dict(), matched.unmatched
    ({'Gfap': 'glia'}, ['Nanog'])
    """
    given = _as_series(labels)
    genes, ids = names_and_ids(source)
    found = NameIndex(genes, ids).find(given.index.to_numpy())
    known = found >= 0
    if len(genes) and not known.any():
        raise InputError(
            f"no labelled name ({some(list(given.index), 3)}) is a gene of the network "
            f"({some(list(genes), 3)}); put gene names first and their labels second"
        )
    pairs = pd.DataFrame({"gene": genes[found[known]], "label": given.to_numpy()[known]})
    pairs = pairs.drop_duplicates()
    contested = pairs["gene"][pairs["gene"].duplicated()].unique()
    if len(contested):
        raise InputError(f"more than one label is given to {some(list(contested))}; keep one each")
    return MatchedLabels(pairs.set_index("gene")["label"], list(given.index[~known]), given)


def _as_series(labels: Labels) -> pd.Series:
    if isinstance(labels, str | os.PathLike):
        labels = read_metadata(labels)
    if isinstance(labels, pd.DataFrame):
        if labels.columns.empty:
            raise InputError("the labels have one column; give each gene's label in a second")
        labels = labels.iloc[:, 0]
    given = pd.Series(labels, dtype=object).dropna().astype(str).rename(index=str)
    return given[given != ""]
