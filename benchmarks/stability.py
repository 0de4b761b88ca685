"""How many of the top 1,000 edges survive the loss of cells: python -m benchmarks.stability"""

from collections.abc import Iterator
from typing import Any

import anndata
import numpy as np
import pandas as pd

import daskgrn
from benchmarks.known_networks import beeline, simulated
from benchmarks.measure import DATA

TOP, TARGET = 1000, 0.98
SCORES = ("pidc", "direct")


def data_sets() -> Iterator[tuple[str, Any, int]]:
    """Each with the number of draws of cells to remove."""
    for name, known in {k.name.partition("_")[0]: k for k in beeline()}.items():
        yield name, known.expression(), 3
    for known in simulated():
        if known.name.startswith("100_ecoli1"):
            yield known.name, known.expression(), 3
    yield "pbmc3k", anndata.read_h5ad(DATA / "pbmc3k" / "pbmc3k_counts.h5ad"), 1


def top_edges(data: Any, cells: np.ndarray) -> dict[str, set[tuple[str, str]]]:
    network = daskgrn.infer(data, cells=cells, progress=False)
    tables = {score: network.edges(score=score, top=TOP) for score in SCORES}
    return {score: set(zip(t.gene_a, t.gene_b, strict=True)) for score, t in tables.items()}


def main() -> None:
    kept = {}
    for name, data, draws in data_sets():
        rng, cells = np.random.default_rng(0), len(data)
        whole, shares = top_edges(data, np.ones(cells, bool)), {}
        for label, removed in (("one cell", 1), ("a tenth", cells // 10)):
            fewer = [top_edges(data, rng.permutation(cells) >= removed) for _ in range(draws)]
            for score in SCORES:
                shares[label, score] = np.mean([len(whole[score] & f[score]) / TOP for f in fewer])
        kept[name] = shares
    print(pd.DataFrame(kept).T.round(3))
    print(f"Target: direct keeps {TARGET} without one cell")


if __name__ == "__main__":
    main()
