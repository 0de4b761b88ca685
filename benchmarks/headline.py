"""The main job against the baseline: pbmc3k, dense data, and a small file. About seven minutes."""

import shutil
import tempfile
from pathlib import Path

import llvmlite.binding

import daskgrn
from benchmarks.grnboost2 import pbmc3k_core_seconds
from benchmarks.inputs import write_dense, write_droplets
from benchmarks.measure import DATA, PBMC3K, Cost, baseline_seconds, call, command, python, show
from daskgrn.options import Options
from daskgrn.pipeline import stages
from daskgrn.pipeline.planner import Plan
from daskgrn.pipeline.runner import Threads
from daskgrn.pipeline.whole import Input

SMALL = DATA / "gnw" / "expression" / "100_ecoli1_large.txt"


def infer(data: Path, store: Path, *options: object, repeats: int = 3, **env: object) -> Cost:
    """The median of fresh runs. Deleting the last one is not part of the job."""
    costs = []
    for _ in range(repeats):
        shutil.rmtree(store, ignore_errors=True)
        costs.append(command("infer", data, "-o", store, *options, **env))
    return sorted(costs)[repeats // 2]


def pbmc3k(folder: Path) -> None:
    store = folder / "pbmc.zarr"
    one, two = (infer(PBMC3K, store, "--threads", threads, repeats=5) for threads in (1, 2))
    slow, boosted = baseline_seconds(daskgrn.open(store)), pbmc3k_core_seconds()
    edges = command("edges", store, "--top", 1000, repeats=5)
    print(f"pbmc3k: two threads {two}; one thread {one}; edges --top 1000 {edges}")
    print(f"  baseline {slow:.0f} core-s; GRNBoost2 {boosted:.0f} core-s")
    show("baseline / infer, CPU", slow / two.cpu, least=30)
    show("GRNBoost2 / infer, CPU", boosted / two.cpu, least=50)
    show("one thread / two, wall", one.wall / two.wall, least=1.8)
    show("peak GB", two.memory / 1e9, most=1.5)
    show("edges --top 1000 / infer, wall", edges.wall / two.wall, most=0.2)
    show("edges --top 1000 / infer, CPU", edges.cpu / two.cpu, most=0.2)

    features = llvmlite.binding.get_host_cpu_features()
    if features.get("avx512f"):
        limited = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
        other = folder / "avx2.zarr"
        infer(SMALL, other, repeats=1, **limited)
        narrow = infer(PBMC3K, other, "--threads", 2, **limited)
        a, b = (daskgrn.open(path).scores[["pidc", "z"]] for path in (store, other))
        gaps = abs(a - b).isel(gene_a=slice(2048)).max().compute()
        print(f"  numba limited to AVX2: {narrow}; z differs by up to {gaps.z.item():.1g}")
        show("AVX2 / AVX-512, CPU", narrow.cpu / two.cpu, most=2)
        show("largest difference in PIDC", gaps.pidc.item(), most=1e-5)


def log_normalised(folder: Path) -> None:
    costs = []
    for logged in (False, True):
        write_droplets(folder / "cells.h5ad", 8000, 10_000, log_normalised=logged)
        costs.append(infer(folder / "cells.h5ad", folder / "cells.zarr"))
    print(f"8,000 genes x 10,000 cells: counts {costs[0]}; log-normalised {costs[1]}")
    show("log-normalised / counts, CPU", costs[1].cpu / costs[0].cpu, most=1.3)


def dense(folder: Path) -> None:
    data, store = folder / "dense.h5ad", folder / "dense.zarr"
    write_dense(data, 5000, 2100)
    whole = infer(data, store)
    network = daskgrn.open(store)
    options, runner = Options(), Threads(progress=False)
    job = Input.read(data, options).job(options, runner)

    def puc_stages() -> float:
        for stage in ("tiles", "reduce"):
            network._run.ledger.forget(stage)
        plan = Plan.make(job, options, runner)
        return call(lambda: stages.compute_scores(network._run, job, plan, runner)).cpu

    slow, fast = baseline_seconds(network), sorted(puc_stages() for _ in range(3))[1]
    print(f"Dense, 5,000 genes x 2,100 cells, {network.bin_counts.mean():.1f} bins: infer {whole}")
    print(f"  PUC stages, which also give MI and z, {fast:.2f} core-s; baseline {slow:.1f} core-s")
    show("baseline / PUC stages, CPU", slow / fast, least=8)


def small(folder: Path) -> None:
    store = folder / "small.zarr"
    first = infer(SMALL, store, repeats=1, NUMBA_CACHE_DIR=folder / "kernels")
    cached = infer(SMALL, store, repeats=5, NUMBA_CACHE_DIR=folder / "kernels")
    imports = python("-c", "import dask, distributed, numpy, scipy, numba, zarr, xarray", repeats=5)
    print(f"100 genes x 2,100 cells: {cached}; imports alone {imports}")
    print(f"  --help {command('--help', repeats=5)}")
    show("infer / imports, wall", cached.wall / imports.wall, most=2)
    show("seconds that the first run adds", first.wall - cached.wall, most=30)


def main() -> None:
    for part in (small, pbmc3k, log_normalised, dense):
        with tempfile.TemporaryDirectory() as folder:
            part(Path(folder))


if __name__ == "__main__":
    main()
