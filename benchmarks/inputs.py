"""Generated inputs of any size, written as h5ad files a block of cells at a time."""

from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
from numba import njit

_PROGRAMS, _BLOCK = 20, 1000


def write_droplets(
    path: Path, genes: int, cells: int, *, level: float = -2.6, log_normalised: bool = False
) -> float:
    """Counts with the distribution of `baseline.droplet_counts`. Returns the non-zero share.

    `level` is the logarithm of the median gene's mean.
    """
    rng = np.random.default_rng(0)
    means = np.minimum(rng.lognormal(level, 1.7, genes), 200)
    _labelled(None, genes, cells).write_h5ad(path)
    with h5py.File(path, "r+") as file:
        matrix = file.create_group("X")
        matrix.attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0"})
        matrix.attrs["shape"] = cells, genes
        data, indices = (
            matrix.create_dataset(name, (0,), dtype, maxshape=(None,), chunks=(1 << 18,))
            for name, dtype in (("data", "f4"), ("indices", "i4"))
        )
        lengths = []
        for start in range(0, cells, _BLOCK):
            size = min(_BLOCK, cells - start)
            activity = rng.lognormal(0, 0.4, (size, 1)) * rng.gamma(2, 0.5, (size, _PROGRAMS))
            counts, columns, per_cell = _draw(means, activity, rng)
            if log_normalised:
                rows = np.repeat(np.arange(size), per_cell)
                counts = np.log1p(1e4 * counts / np.bincount(rows, counts, size)[rows])
            for dataset, values in ((data, counts), (indices, columns)):
                dataset.resize((len(dataset) + len(values),))
                dataset[len(dataset) - len(values) :] = values
            lengths.append(per_cell)
        matrix["indptr"] = np.append(0, np.cumsum(np.concatenate(lengths)))
        return len(data) / genes / cells


@njit(cache=True)
def _draw(
    means: np.ndarray, activity: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    counts = np.empty(len(activity) * len(means), np.float32)
    columns, per_cell = np.empty(len(counts), np.int32), np.zeros(len(activity), np.int64)
    stored = 0
    for cell in range(len(activity)):
        # Molecules are a Poisson process along the genes, so empty genes need no random number.
        wait = rng.standard_exponential()
        for gene in range(len(means)):
            wait -= means[gene] * activity[cell, gene % _PROGRAMS]
            if wait < 0:
                counts[stored], columns[stored] = 1 + rng.poisson(-wait), gene
                stored += 1
                per_cell[cell] += 1
                wait = rng.standard_exponential()
    return counts[:stored], columns[:stored], per_cell


def dense_values(genes: int, cells: int) -> np.ndarray:
    """Cells x genes, continuous: at 2,100 cells, Bayesian blocks gives a gene about ten bins."""
    rng = np.random.default_rng(0)
    programs = rng.normal(size=(_PROGRAMS, cells))
    values = np.empty((cells, genes), np.float32)
    for gene in range(genes):
        values[:, gene] = np.exp(0.3 * programs[gene % _PROGRAMS] + rng.normal(0, 0.4, cells))
    return values


def write_dense(path: Path, genes: int, cells: int) -> None:
    _labelled(dense_values(genes, cells), genes, cells).write_h5ad(path)


def _labelled(values: np.ndarray | None, genes: int, cells: int) -> anndata.AnnData:
    obs = pd.DataFrame(index=[f"cell_{number}" for number in range(cells)])
    var = pd.DataFrame(index=[f"gene_{number}" for number in range(genes)])
    return anndata.AnnData(values, obs=obs, var=var)
