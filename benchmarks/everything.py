"""Every command and public function, over sizes and kinds of data, with peak memory (Linux).

    python -m benchmarks.everything [--output FILE.csv] [GENESxCELLS ...]

It prints each time, then each step's growth beside that of its job. Log-normalised input gives
the run of its counts, so only `infer` is timed on it. Dense input stops at 200 million values.
The default sizes take about 25 minutes.
"""

import argparse
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

import anndata
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import daskgrn
from benchmarks.inputs import write_dense, write_droplets
from benchmarks.measure import Cost, call, command
from daskgrn import analysis, bayes, discretize, information, report, simulate

SIZES = "100x500 100x100000 2000x500 2000x5000 2000x100000 20000x500 20000x100000"
WRITERS: dict[str, Callable[[Path, int, int], Any]] = {
    "counts": write_droplets,
    "log-normalised": partial(write_droplets, log_normalised=True),
    "dense": write_dense,
}
INFER = "infer data.h5ad -o run.zarr"
COMMANDS = (
    "infer data.h5ad --dry-run",
    "status run.zarr --verify",
    "edges run.zarr -o out.tsv",
    "edges run.zarr --top 1000 -o out.tsv",
    "edges run.zarr --per-gene 10 -o out.parquet",
    "edges run.zarr --score direct --top 1000 -o out.tsv",
    "edges run.zarr --score aracne --top 1000 -o out.tsv",
    "report run.zarr -o report.html",
    "evaluate run.zarr --truth truth.tsv",
    "compare run.zarr run.zarr --top 1000 -o out.tsv",
    "posterior run.zarr --prior truth.tsv",
    "posterior run.zarr",
)
UP_TO_2000_GENES = (
    "edges run.zarr --all -o out.tsv",
    "edges run.zarr --score mrnet --top 1000 -o out.tsv",
)
MOST_SIMULATED, MOST_DENSE = 1_000_000, 200_000_000


def functions(folder: Path) -> Iterator[tuple[str, Callable[[], Any]]]:
    """The public functions that no command above is a thin cover for."""
    network = daskgrn.open(folder / "run.zarr")
    edges = network.edges(top=5000)
    x, y = edges.iloc[0, :2]
    z = next(gene for gene in network.genes if gene not in (x, y))
    values = [network.values(gene) for gene in (x, y, z)]
    bins = [network.bins(gene) for gene in (x, y, z)]
    labels = pd.Series(np.arange(len(network.genes)) % 5, network.genes).astype(str)
    mixing = analysis.assortativity(edges, labels, random_graphs=5)
    empty = anndata.AnnData(var=pd.DataFrame(index=network.genes))
    normal = np.random.default_rng(0).normal(size=50 * len(network.genes))
    yield "open", partial(daskgrn.open, folder / "run.zarr")
    yield "scores, one row", lambda: network.scores["pidc"][0].compute()
    for name, arguments in {
        "row": ("pidc", x),
        "pairs": (edges.gene_a, edges.gene_b),
        "pid": (x, y, z),
        **dict.fromkeys(("values", "bins", "bin_edges", "context"), (z,)),
    }.items():
        yield name, partial(getattr(network, name), *arguments)
    yield "to_networkx", partial(network.to_networkx, top=5000)
    yield "to_sparse", partial(network.to_sparse, top=5000)
    yield "to_anndata", partial(network.to_anndata, empty, top=5000)
    yield "bayes.fit", partial(bayes.fit, normal)
    for function, *arguments in (
        (discretize.discretize, values[0]),
        (information.entropy, bins[0]),
        (information.conditional_entropy, *bins[:2]),
        (information.mutual_information, *bins[:2]),
        (information.specific_information, *bins[:2]),
        (information.conditional_mutual_information, *bins),
        (information.interaction_information, *bins),
        (information.total_correlation, *bins),
        (information.pid, *bins),
        (analysis.communities, edges),
        (analysis.hubs, edges),
        (analysis.assortativity, edges, labels),
        (report.plot_network, edges[:500]),
        (report.plot_neighbourhood, edges, x),
        (report.plot_context, network, x),
        (report.plot_joint_bins, network, x, y),
        (report.plot_assortativity_heatmap, mixing),
        (report.plot_assortativity_histogram, mixing),
        *([(report.plot_fit, network.fit)] if network.fit else []),
        *([(analysis.assortativity_curve, edges, labels)] if network.fit else []),
        (simulate.dropout, pd.DataFrame(np.transpose(values))),
        (simulate.droplets, pd.DataFrame(np.transpose(values)).round()),
    ):
        module = function.__module__.split(".")[1]
        yield f"{module}.{function.__name__}", partial(function, *arguments)


def resident(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024


def costs(folder: Path, kind: str, genes: int, cells: int) -> Iterator[tuple[str, Cost]]:
    """A command's memory is its process's peak; a function's is what it adds."""
    if kind == "dense" and genes * cells > MOST_DENSE:
        return
    WRITERS[kind](folder / "data.h5ad", genes, cells)
    ends = np.random.default_rng(0).integers(0, genes, (3 * genes, 2))
    truth = pd.DataFrame(np.char.add("gene_", ends.astype(str)), columns=["Gene1", "Gene2"])
    truth.to_csv(folder / "truth.tsv", sep="\t", index=False)
    yield INFER, command(*INFER.split(), cwd=folder)
    if kind == "log-normalised":
        return
    for line in COMMANDS + UP_TO_2000_GENES * (genes <= 2000):
        yield line, command(*line.split(), cwd=folder)
    if kind == "counts" and genes * cells <= MOST_SIMULATED:
        options = ("--genes", genes, "--cells", cells, "-o", "example.tsv")
        yield "simulate", command("simulate", *options, cwd=folder)
    for name, function in functions(folder):
        before = resident("VmRSS")
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        yield name, call(function)._replace(memory=max(0, resident("VmHWM") - before))
        plt.close("all")


def steepest(table: pd.DataFrame) -> pd.DataFrame:
    """Between sizes at least ten times apart: the growth in CPU time, over that in the job."""
    rows = []
    for (kind, step), runs in table.groupby(["kind", "step"]):
        for a, b in permutations(runs.itertuples(), 2):
            grew = sorted((b.genes / a.genes, b.cells / a.cells))
            if grew[0] == 1 and grew[1] >= 10 and b.cpu > 0.2:
                job = (b.genes / a.genes) ** 2 * b.cells / a.cells
                sizes = f"{a.genes}x{a.cells} to {b.genes}x{b.cells}"
                rows.append((kind, step, sizes, b.cpu / a.cpu, b.cpu / a.cpu / job))
    growth = pd.DataFrame(rows, columns=["kind", "step", "sizes", "growth", "over pairs x cells"])
    return growth.nlargest(8, "over pairs x cells") if rows else growth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=SIZES.split())
    parser.add_argument("--output", type=Path)
    args, rows = parser.parse_args(), []
    plt.switch_backend("agg")
    with tempfile.TemporaryDirectory() as folder:  # compiles, and loads every library
        list(costs(Path(folder), "counts", 200, 1000))
    for size in args.sizes:
        genes, cells = map(int, size.split("x"))
        for kind in WRITERS:
            with tempfile.TemporaryDirectory() as folder:
                for step, cost in costs(Path(folder), kind, genes, cells):
                    print(f"{size:>12} {kind:<15} {step:<52} {cost}", flush=True)
                    rows.append({"genes": genes, "cells": cells, "kind": kind, "step": step})
                    rows[-1] |= cost._asdict()
    table = pd.DataFrame(rows)
    if args.output:
        table.to_csv(args.output, index=False)
    print("\nThe steepest growth (target: over pairs x cells, at most the growth in bins):")
    print(steepest(table).to_string(index=False, float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
