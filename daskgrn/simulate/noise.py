"""Technical noise, for any cells x genes table."""

import numpy as np
import pandas as pd

from daskgrn.errors import InputError
from daskgrn.simulate.checks import check_range, generator

_DEPTH_SPREAD, _GENE_SPREAD = 0.4, 1.0
"""Standard deviations of the logarithm of the capture rate, among cells and among genes."""


def dropout(expression: pd.DataFrame, *, lowest: float = 0.5, seed: int = 0) -> pd.DataFrame:
    """The paper's dropouts: each of a gene's `lowest` share of values becomes 0 with chance 1/2.

    Its low rate is `lowest=0.2`, and its high rate 0.5. Equal values are ranked at random.

    >>> dropout(pd.DataFrame({"A": [1, 2, 3, 4]}), lowest=0.5)["A"].tolist()[2:]
    [3, 4]
    """
    check_range("dropout", lowest, 0, 1)
    rng = generator(seed, "dropout")
    values = expression.to_numpy(copy=True)
    for gene in values.T:
        exposed = np.lexsort((rng.random(len(gene)), gene))[: round(lowest * len(gene))]
        gene[exposed[rng.random(len(exposed)) < 0.5]] = 0
    return pd.DataFrame(values, expression.index, expression.columns, copy=False)


def droplets(counts: pd.DataFrame, *, capture: float = 0.05, seed: int = 0) -> pd.DataFrame:
    """Droplet-like counts: each molecule is seen, or not, independently of the others.

    Its chance is `capture` times two lognormal factors of mean 1, the cell's and the gene's, and
    at most 1. So counts are sparse, and depth ties all genes together, as in real droplets.

    >>> seen = droplets(pd.DataFrame({"A": [100, 100], "B": [0, 0]}), capture=0.1)
    >>> bool(seen["A"].max() < 100), seen["B"].tolist()
    (True, [0, 0])
    """
    check_range("capture", capture, 0, 1)
    values = counts.to_numpy(copy=True)
    if not (np.isfinite(values) & (values >= 0) & (values == np.round(values))).all():
        raise InputError("Droplet sampling needs counts of molecules: whole numbers, 0 or more.")
    rng = generator(seed, "droplets")
    depths = rng.lognormal(-(_DEPTH_SPREAD**2) / 2, _DEPTH_SPREAD, len(values))
    for gene in values.T:
        rate = capture * rng.lognormal(-(_GENE_SPREAD**2) / 2, _GENE_SPREAD)
        gene[:] = rng.binomial(gene.astype(np.int64), np.minimum(rate * depths, 1))
    return pd.DataFrame(values, counts.index, counts.columns, copy=False)
