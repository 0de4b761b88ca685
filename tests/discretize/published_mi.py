"""The paper's simulated data sets and the networks published for them."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

from daskgrn.discretize import discretize
from daskgrn.information import mutual_information

SETS = [
    f"{network}_{size}"
    for network in ("50_ecoli1", "50_yeast1", "50_yeast2", "100_ecoli1", "100_ecoli2", "100_yeast1")
    for size in ("medium", "large")
]


@cache
def computed_mi(shared_data, name):
    """The genes, and their MI by the public discretiser and measure."""
    path = shared_data / "gnw" / "expression" / f"{name}.txt"
    table = pd.read_csv(path, sep="\t", skiprows=1, header=None, index_col=0)
    bins = [discretize(gene) for gene in table.to_numpy()]
    mi = np.zeros((len(bins), len(bins)))
    for a, b in combinations(range(len(bins)), 2):
        mi[a, b] = mi[b, a] = mutual_information(bins[a], bins[b])
    return table.index, mi


def published(shared_data, name, score, genes):
    path = shared_data / "gnw" / "published" / f"{name}_{score}.txt.gz"
    square = pd.read_csv(path, sep="\t", header=None).pivot(index=0, columns=1, values=2)
    return square.loc[genes, genes].fillna(0).to_numpy()
