"""Reading matrices, each beside a plain library call, and writing every edge of pbmc3k.

python -m benchmarks.files [read | write]

Writing needs 12 GB in the temporary folder.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import anndata
import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy import io, sparse

import daskgrn
from benchmarks.baseline import droplet_counts
from benchmarks.measure import PBMC3K, call, command
from daskgrn.io.dataset import Matrix
from daskgrn.io.read import read_dataset


def compare(
    what: str, ours: Callable[[], object], plain: Callable[[], object], target: str
) -> None:
    mine, theirs = call(ours, 3), call(plain, 3)
    wall, cpu = mine.wall / theirs.wall, mine.cpu / theirs.cpu
    print(f"{what}: {wall:.2f} in wall time, {cpu:.2f} in CPU time ({mine.cpu:.2f} s); {target}")


def read_blocks(data: object) -> None:
    matrix: Matrix = read_dataset(data).layers["X"].matrix
    lines = matrix.shape[matrix.by_gene]
    for start in range(0, lines, 1000):
        matrix.read(start, min(start + 1000, lines))


def write_csv(path: Path, values: np.ndarray) -> None:
    columns = {f"cell_{at}": pa.array(column) for at, column in enumerate(values.T)}
    table = pa.table({"gene": [f"gene_{at}" for at in range(len(values))], **columns})
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))


def reading(folder: Path) -> None:
    counts = droplet_counts(20_000, 3_000)
    text = folder / "matrix.csv"
    logs = np.log1p(counts / counts.sum(axis=0) * 1e4)
    dense = np.random.default_rng(0).random((4_000, 3_000)).round(4)
    for kind, values in (("counts", counts), ("logs", logs), ("no zeros", dense)):
        write_csv(text, values)
        compare(
            f"CSV of {len(values):,} x 3,000, {kind} / pyarrow's bare read",
            lambda: read_dataset(text),
            lambda: csv.read_csv(text),
            "target at most 1.5",
        )
    array = np.ascontiguousarray(counts.T, np.float32)
    compare(
        "dense array in blocks / SciPy's conversion to CSR",
        lambda: read_blocks(array),
        lambda: sparse.csr_array(array),
        "target at most 0.5",
    )
    h5ad = folder / "counts.h5ad"
    for compression in (None, "gzip"):
        anndata.AnnData(sparse.csr_matrix(array)).write_h5ad(h5ad, compression=compression)
        compare(
            f"h5ad, compression {compression}, in blocks / anndata's whole read",
            lambda: read_blocks(h5ad),
            lambda: anndata.read_h5ad(h5ad),
            "no target",
        )
    if PBMC3K.is_dir():
        compare(
            "pbmc3k's 10x folder / SciPy's read of its matrix alone",
            lambda: read_blocks(PBMC3K),
            lambda: io.mmread(PBMC3K / "matrix.mtx", spmatrix=False),
            "target about 0.2 s",
        )


def writing(folder: Path) -> None:
    run, out = folder / "run.zarr", folder / "edges"
    command("infer", PBMC3K, "-o", run)
    command("edges", run, "--top", 100_000, "-o", out)  # compiles the writer
    genes = len(daskgrn.open(run).genes)
    millions = genes * (genes - 1) / 2e6
    cpu, wall, memory = command("edges", run, "--all", "-o", out)
    print(
        f"edges --all: {millions / wall:.2f} million rows a second ({millions / cpu:.2f} for each "
        f"CPU second) in {memory / 1e9:.1f} GB; target at least 2"
    )


if __name__ == "__main__":
    parts = sys.argv[1:] or ["read", "write"]
    with tempfile.TemporaryDirectory() as scratch:
        if "read" in parts:
            reading(Path(scratch))
        if "write" in parts:
            writing(Path(scratch))
