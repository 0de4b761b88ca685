"""Bayesian blocks beside the plain dynamic programme, in CPU time.

python -m benchmarks.discretize
"""

from functools import partial

import numpy as np
from numba import njit
from scipy import sparse, special

from benchmarks.baseline import droplet_counts
from benchmarks.measure import call
from daskgrn.discretize import bin_edges, bin_genes


@njit
def plain_edges(values: np.ndarray) -> np.ndarray:
    """Every start is tried at every step. The values are sorted and distinct."""
    size = len(values)
    edges = np.concatenate((values[:1], (values[:-1] + values[1:]) / 2, values[-1:]))
    scores, previous = np.full(size + 1, -np.inf), np.zeros(size + 1, np.int64)
    scores[0] = 0
    for k in range(1, size + 1):
        for j in range(k):
            total = scores[j] + (k - j) * np.log((k - j) / (edges[k] - edges[j]))
            if total > scores[k]:
                scores[k], previous[k] = total, j
        scores[k] -= 4 - np.log(73.53 * 0.05 * k**-0.478)
    chosen = [size]
    while chosen[-1]:
        chosen.append(previous[chosen[-1]])
    return edges[np.array(chosen[::-1])]


def seconds_per_value(genes: np.ndarray) -> float:
    block = sparse.csr_array(genes.astype(np.float64))
    return call(partial(bin_genes, block.indptr, block.data, genes.shape[1]), 3).cpu / block.nnz


def main() -> None:
    rng = np.random.default_rng(0)
    for shape in ("normal", "uniform", "lognormal"):
        draw = getattr(rng, shape)
        genes = draw(size=(100, 2000))
        ordered = np.sort(genes[:20])
        assert all(np.array_equal(plain_edges(gene), bin_edges(gene)) for gene in ordered)
        plain = call(partial(plain_edges, ordered[0]), 10).cpu / 2000
        small, large = seconds_per_value(genes), seconds_per_value(draw(size=(4, 200_000)))
        print(
            f"{shape}: 2,000 values take {small * 2e6:.2f} ms, {plain / small:.0f} times as fast "
            f"as the plain programme (target 10); 200,000 take {large * 2e5:.3f} s, a growth of "
            f"values^{1 + np.log10(large / small) / 2:.2f} (target near 1)"
        )
    # With no noise, most starts within a block are best for some density, and must be kept.
    quantiles = special.ndtri(np.arange(0.5, 200_000) / 200_000)
    print(f"200,000 exact normal quantiles: {seconds_per_value(quantiles[None]) * 2e5:.2f} s")
    for genes, cells in ((13_714, 2_700), (200, 200_000)):
        each = seconds_per_value(droplet_counts(genes, cells))
        print(f"counts, {genes:,} genes x {cells:,} cells: {each * 1e9:.1f} ns per non-zero")


if __name__ == "__main__":
    main()
