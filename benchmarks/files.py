"""Reading matrices, each beside a plain library call, and writing every edge of pbmc3k.

python -m benchmarks.files [read | write]

Writing needs 12 GB in the temporary folder.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import anndata
import numpy as np
import psutil
import pyarrow as pa
from pyarrow import csv
from scipy import io, sparse

import daskgrn
from benchmarks.baseline import droplet_counts
from daskgrn.io.dataset import Matrix
from daskgrn.io.read import read_dataset

PBMC3K = Path(__file__).resolve().parents[2] / "shared" / "data" / "pbmc3k" / "hg19"


def best(job: Callable[[], object], repeats: int = 2) -> np.ndarray:
    """The least wall and CPU seconds of a few runs."""
    times = []
    for _ in range(repeats):
        start = np.array([time.perf_counter(), time.process_time()])
        job()
        times.append(np.array([time.perf_counter(), time.process_time()]) - start)
    return np.min(times, axis=0)


def compare(
    what: str, ours: Callable[[], object], plain: Callable[[], object], target: str
) -> None:
    mine, theirs = best(ours), best(plain)
    wall, cpu = mine / theirs
    print(f"{what}: {wall:.2f} in wall time, {cpu:.2f} in CPU time ({mine[1]:.2f} s); {target}")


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


def command(*arguments: object) -> tuple[float, float]:
    """The wall and CPU seconds of one whole daskgrn command."""
    program = Path(sys.executable).with_name("daskgrn")
    start, before = time.perf_counter(), psutil.Process().cpu_times()
    subprocess.run([program, *map(str, arguments)], check=True, capture_output=True)
    after = psutil.Process().cpu_times()
    cpu = after.children_user + after.children_system
    return time.perf_counter() - start, cpu - before.children_user - before.children_system


def writing(folder: Path) -> None:
    run, out, tfs = folder / "run.zarr", folder / "edges", PBMC3K.parents[1] / "tfs"
    inferring, _ = command("infer", PBMC3K, "-o", run)
    command("edges", run, "--top", 100_000, "-o", out)  # compiles the writer
    for options in (
        ["--format", "tsv"],
        ["--format", "parquet"],
        ["--format", "graphml"],
        ["--format", "pyscenic", "--regulators", tfs / "hs_hgnc_tfs.txt"],
    ):
        wall, _ = command("edges", run, *options, "-o", out)
        print(f"edges --format {options[1]} / infer: {wall / inferring:.2f}; target under 1")
    genes = len(daskgrn.open(run).genes)
    millions = genes * (genes - 1) / 2e6
    wall, cpu = command("edges", run, "--all", "-o", out)
    print(
        f"edges --all: {millions / wall:.2f} million rows a second ({millions / cpu:.2f} for each "
        "CPU second); target at least 2"
    )


if __name__ == "__main__":
    parts = sys.argv[1:] or ["read", "write"]
    with tempfile.TemporaryDirectory() as scratch:
        if "read" in parts:
            reading(Path(scratch))
        if "write" in parts:
            writing(Path(scratch))
