"""GRNBoost2, from arboreto, for the benchmarks that compare against it.

arboreto 0.1.6 cannot start its cluster on current Dask, so its regressions are called one by one.
"""

import hashlib
import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import gettempdir

import anndata
import numpy as np
import pandas as pd
from arboreto.core import SGBM_KWARGS, infer_partial_network

from benchmarks.measure import DATA

CACHE = Path(gettempdir()) / "daskgrn-grnboost2"


def grnboost2(
    expression: pd.DataFrame, regulators: Iterable[str], targets: Iterable[str]
) -> pd.DataFrame:
    """gene_a (the regulator), gene_b and importance, best first, from a cells x genes table."""
    names = sorted(set(regulators))
    predictors = expression[names].to_numpy()
    links = pd.concat(
        infer_partial_network(
            "GBM", SGBM_KWARGS, predictors, names, target, expression[target].to_numpy()
        )
        for target in sorted(set(targets))
    )
    links.columns = ["gene_a", "gene_b", "importance"]
    return links.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def cached_grnboost2(
    expression: pd.DataFrame, regulators: Iterable[str], targets: Iterable[str]
) -> pd.DataFrame:
    """The same, kept between runs: it is seeded, and takes minutes."""
    regulators, targets = sorted(set(regulators)), sorted(set(targets))
    inputs = expression.to_numpy().tobytes() + repr((regulators, targets)).encode()
    path = CACHE / f"{hashlib.sha256(inputs).hexdigest()}.parquet"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        grnboost2(expression, regulators, targets).to_parquet(path)
    return pd.read_parquet(path)


def pbmc3k_core_seconds(sample: int = 100) -> float:
    """CPU time for all of pbmc3k with the human transcription factors, from a sample of targets."""
    data = anndata.read_h5ad(DATA / "pbmc3k" / "pbmc3k_counts.h5ad")
    data.var_names_make_unique()
    counts = data[:, np.asarray((data.X > 0).sum(axis=0)).ravel() >= 3].to_df()
    factors = counts.columns.intersection((DATA / "tfs" / "hs_hgnc_tfs.txt").read_text().split())
    targets = np.random.default_rng(0).choice(counts.columns, sample, replace=False)
    expression = counts[factors.union(targets)]
    start = time.process_time()
    grnboost2(expression, factors, targets)
    return (time.process_time() - start) * counts.shape[1] / sample
