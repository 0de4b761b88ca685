"""False and true edges at posterior 0.95 under default options, and the cost of a refit.

`python -m benchmarks.calibration [SEED]` takes about three minutes.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

import daskgrn
from benchmarks import known_truth as truth
from benchmarks.measure import DATA, command, show

H5AD = DATA / "pbmc3k" / "pbmc3k_counts.h5ad"
THRESHOLD = 0.95
MARKERS = (["S100A8", "MS4A1", "CD74"], ["S100A9", "CD79A", "HLA-DRA"])


def pbmc3k_counts() -> sparse.csc_matrix:
    counts = sparse.csc_matrix(anndata.read_h5ad(H5AD).X)
    return counts[:, np.diff(counts.indptr) >= 3]


def confident(data: Any, **options: Any) -> pd.DataFrame:
    return daskgrn.infer(data, progress=False, **options).edges(min_posterior=THRESHOLD)


def with_batches(counts: sparse.spmatrix, batches: Any) -> anndata.AnnData:
    cells = [f"cell{index}" for index in range(len(batches))]
    return anndata.AnnData(counts, obs=pd.DataFrame({"batch": batches}, index=cells))


def recover_planted(
    means: np.ndarray, depths: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[float, float]:
    """Precision, and recall of the clear pairs: those whose genes both average half a count."""
    pairs = rng.choice(np.flatnonzero(means > 0.05), (count, 2), replace=False)
    names = list(map(str, range(len(means))))
    edges = confident(truth.planted(means, depths, pairs, rng), gene_names=names)
    found = set(zip(edges["gene_a"].astype(int), edges["gene_b"].astype(int), strict=True))
    hits = np.array([(min(pair), max(pair)) in found for pair in pairs])
    return hits.sum() / len(found), hits[means[pairs].min(axis=1) >= 0.5].mean()


def whole_transcriptome(counts: sparse.csc_matrix, rng: np.random.Generator) -> None:
    print(f"No true edge, {counts.shape[1]:,} genes x {counts.shape[0]:,} cells:")
    means, depths = truth.margins(counts)
    poisson = truth.independent(means, depths, rng)
    nulls = {
        "shuffled": truth.shuffled(counts, rng),
        "Poisson": poisson,
        "Poisson, log-normalised": truth.log_normalised(poisson),
        "negative binomial": truth.independent(means, depths, rng, dispersion=0.3),
    }
    for name, data in nulls.items():
        show(name, len(confident(data)), most=10)
    print("1,000 planted pairs among the same genes:")
    precision, recall = recover_planted(means, depths, 1000, rng)
    show("precision", precision, least=0.9)
    show("recall of clear pairs", recall, least=0.95)


def many_cells(counts: sparse.csc_matrix, rng: np.random.Generator) -> None:
    means, real_depths = truth.margins(counts)
    means = truth.highest_and_random(means, 300, rng)
    for cells in (50_000, 500_000):
        print(f"No true edge, 300 genes with the 50 highest x {cells:,} cells:")
        depths = rng.choice(real_depths, cells)
        poisson, batches = truth.independent(means, depths, rng), rng.integers(2, size=cells)
        show("Poisson", len(confident(poisson)), most=10)
        show("Poisson, log-normalised", len(confident(truth.log_normalised(poisson))), most=10)
        show("shuffled", len(confident(truth.shuffled(poisson, rng))), most=10)
        shifted = with_batches(truth.batched(means, depths, batches, rng), batches)
        show("two batches, adjusted", len(confident(shifted, adjust="batch")), most=10)
        print(f"  two batches, not adjusted: {len(confident(shifted))}")
        spread = truth.independent(means, depths, rng, dispersion=0.3)
        show("negative binomial", len(confident(spread)), most=10)
    print("No true edge, 100 normal genes x 1,000 cells:")
    show("edges", len(confident(rng.normal(size=(1000, 100)))), most=0)


def real(folder: Path, rng: np.random.Generator) -> None:
    store, prior = folder / "pbmc.zarr", folder / "prior.tsv"
    run = command("infer", H5AD, "-o", store)
    network = daskgrn.open(store)
    print(f"pbmc3k: infer {run}")
    show("edges", len(network.edges(min_posterior=THRESHOLD)), least=2001)
    print(f"  adjusted for cell type: {len(confident(H5AD, adjust='cell_type'))}")
    show("lowest posterior of markers", network.pairs(*MARKERS)["posterior"].min(), least=THRESHOLD)
    rows = pd.DataFrame(rng.choice(network.genes, (1_000_000, 2)), columns=["TF", "target"])
    rows.assign(value=rng.choice([-1, 1], len(rows))).to_csv(prior, sep="\t", index=False)
    refit = command("posterior", store, "--prior", prior, repeats=3)
    print(f"  refit with a million prior edges {refit}")
    show("refit / infer, CPU", refit.cpu / run.cpu, most=0.333)
    show("refit / infer, wall", refit.wall / run.wall, most=0.333)


def main(seed: int = 0) -> None:
    rng, counts = np.random.default_rng(seed), pbmc3k_counts()
    many_cells(counts, rng)
    whole_transcriptome(counts, rng)
    with tempfile.TemporaryDirectory() as folder:
        real(Path(folder), rng)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
