"""Droplet-like counts in which every dependent pair is known. Cells are rows."""

from collections.abc import Callable

import numpy as np
from scipy import sparse


def _by_gene(genes: int, column: Callable[[int], np.ndarray]) -> sparse.csc_matrix:
    """One gene at a time, so that no dense matrix is ever held."""
    rows, values = [], []
    for gene in range(genes):
        counts = column(gene)
        rows.append(np.flatnonzero(counts).astype(np.int32))
        values.append(counts[rows[-1]].astype(np.float32))
    starts = np.cumsum([0, *map(len, rows)])
    parts = (np.concatenate(values), np.concatenate(rows), starts)
    return sparse.csc_matrix(parts, shape=(len(counts), genes))


def margins(counts: sparse.spmatrix) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's mean, and each cell's depth relative to the mean depth."""
    depths = np.asarray(counts.sum(axis=1), np.float64).ravel()
    return np.asarray(counts.mean(axis=0), np.float64).ravel(), depths / depths.mean()


def shuffled(counts: sparse.spmatrix, rng: np.random.Generator) -> sparse.csc_matrix:
    """Each gene's counts in an order of its own."""
    counts = sparse.csc_matrix(counts)
    return _by_gene(counts.shape[1], lambda g: rng.permutation(counts[:, g].toarray().ravel()))


def independent(
    means: np.ndarray, depths: np.ndarray, rng: np.random.Generator, *, dispersion: float = 0
) -> sparse.csc_matrix:
    """Counts that share only depth: Poisson, or negative binomial given a dispersion."""

    def column(gene: int) -> np.ndarray:
        noise = rng.gamma(1 / dispersion, dispersion, len(depths)) if dispersion else 1
        return rng.poisson(means[gene] * depths * noise)

    return _by_gene(len(means), column)


def log_normalised(counts: sparse.spmatrix) -> sparse.csr_matrix:
    """ln(1 + counts per 10,000) in float32, as scanpy leaves it."""
    scale = 1e4 / np.maximum(np.asarray(counts.sum(axis=1)).ravel(), 1)
    return sparse.csr_matrix(sparse.diags(scale) @ counts, dtype=np.float32).log1p()


def highest_and_random(means: np.ndarray, genes: int, rng: np.random.Generator) -> np.ndarray:
    """The 50 highest means, which make up much of each cell's depth, and others at random."""
    ranked = np.sort(means)[::-1]
    return np.append(ranked[:50], rng.choice(ranked[50:], genes - 50, replace=False))


def planted(
    means: np.ndarray, depths: np.ndarray, pairs: np.ndarray, rng: np.random.Generator
) -> sparse.csc_matrix:
    """Poisson counts in which the two genes of each row of `pairs` share a gamma factor."""
    factors = {}
    for a, b in pairs:
        factors[a] = factors[b] = rng.gamma(1, 1, len(depths))
    return _by_gene(len(means), lambda g: rng.poisson(means[g] * depths * factors.get(g, 1)))


def batched(
    means: np.ndarray, depths: np.ndarray, batches: np.ndarray, rng: np.random.Generator
) -> sparse.csc_matrix:
    """Poisson counts in which each batch shifts each gene's mean."""
    shifts = rng.lognormal(0, 0.5, (len(means), batches.max() + 1))
    return _by_gene(len(means), lambda g: rng.poisson(means[g] * depths * shifts[g, batches]))
