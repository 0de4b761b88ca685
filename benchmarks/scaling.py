"""How the whole command grows, how near counting is to the processor's limit, and a cluster model.

It redraws docs/images/scaling.png, and takes about five minutes.
"""

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numba import njit

import daskgrn
from benchmarks.inputs import write_droplets
from benchmarks.measure import Cost, baseline_seconds, call, command, show
from daskgrn.information import simd
from daskgrn.information.counting import JointCounts
from daskgrn.information.panel import lay_out, pack, segments
from daskgrn.pipeline.costs import Costs
from daskgrn.pipeline.planner import Memory, Plan
from daskgrn.store.grid import Grid
from daskgrn.store.media import aligned

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "scaling.png"
BY_CELLS = [(20_000, cells) for cells in (500, 5_000, 50_000)]
BY_GENES = [(genes, 50_000) for genes in (2_000, 10_000, 20_000)]


@njit
def _read_rows(rows: np.ndarray, order: np.ndarray, out: np.ndarray) -> None:
    """Only the loads that counting needs, with the least arithmetic that keeps them."""
    a = b = c = d = simd.load(out, 0)
    for at in range(0, len(order) - 3, 4):
        a = a ^ simd.load(rows, order[np.uint64(at)] * simd.WORDS)
        b = b ^ simd.load(rows, order[np.uint64(at + 1)] * simd.WORDS)
        c = c ^ simd.load(rows, order[np.uint64(at + 2)] * simd.WORDS)
        d = d ^ simd.load(rows, order[np.uint64(at + 3)] * simd.WORDS)
    simd.store(out, 0, a ^ b ^ c ^ d)


def counting(network: daskgrn.Network) -> None:
    run = network._run
    blocks = [run.binned(strip) for strip in run.grid.strips_of(0)]
    panel, targets, planes = lay_out(blocks), blocks[0], []
    for segment in segments(network.cells):
        packed = pack(panel, blocks, segment)
        planes.append(aligned(packed.nbytes).view(np.uint64).reshape(packed.shape))
        planes[-1][:] = packed

    def only_read() -> None:
        for bits, starts in zip(planes, targets.member_starts, strict=True):
            for rows in bits:
                _read_rows(rows, targets.members[starts[0] : starts[-1]], np.zeros(8, np.uint64))

    everyone, rows = range(len(targets.modes)), len(targets.members) * panel.vectors
    kernel = call(lambda: JointCounts(targets, everyone, panel, planes), 15).cpu / rows
    limit = call(only_read, 15).cpu / rows
    print(
        f"Counting: {kernel * 1e9:.2f} ns for a row of 512 bits. Only loading the same rows takes "
        f"{limit * 1e9:.2f} ns, so it runs at {limit / kernel:.0%} of what the cache allows."
    )


def model(genes: int = 30_000, cells: int = 5_000_000, bins: int = 10) -> None:
    """Not a measurement: the planner's costs, for workers with 4 GB for each core."""
    detected = np.full(genes, int(0.07 * cells))
    costs = Costs(Grid.fit(detected, cells), detected, np.full(genes, bins), 200, 2)
    plan = Plan(costs, Memory(32 * 10**9, 300_000_000, 0.7, 8))
    seconds, tasks = costs.core_seconds(plan.batch_states), len(costs.grid.strips)
    moved = costs.plane_bytes * max(tasks, genes * bins / plan.batch_states)
    print(f"Model of {genes:,} genes x {cells:,} cells, 7% non-zero, {bins} bins: {tasks} tasks")
    print("  core-hours:", ", ".join(f"{part} {s / 3600:.1f}" for part, s in seconds.items()))
    print(
        f"  {costs.plane_bytes / 1e9:.0f} GB of planes; {moved / 1e12:.0f} TB read from the store"
    )
    for cores in (16, 64, 256, 1024):
        computing = sum(seconds.values()) / tasks * -(-tasks // cores)
        hours = ", ".join(f"{max(computing, moved / rate / 1e9) / 3600:.1f}" for rate in (10, 100))
        print(f"  {cores} cores: {computing / 3600:.2f} h of computing; {hours} h at 10, 100 GB/s")


def draw(ours: dict[tuple[int, int], Cost], slow: dict[tuple[int, int], float]) -> None:
    figure, axes = plt.subplots(1, 2, figsize=(8, 3.2), sharey=True, layout="constrained")
    panels = ((BY_CELLS, 1, "Cells, at 20,000 genes"), (BY_GENES, 0, "Genes, at 50,000 cells"))
    for ax, (sizes, varied, label) in zip(axes, panels, strict=True):
        x = [size[varied] for size in sizes]
        ax.loglog(x, [slow[size] for size in sizes], "o-", c="0.5", label="baseline, PUC alone")
        ax.loglog(x, [ours[size].cpu for size in sizes], "o-", label="daskgrn infer, whole job")
        ax.set_xticks(x, [f"{value:,}" for value in x])
        ax.set_xticks([], minor=True)
        ax.set_xlabel(label)
        ax.grid(alpha=0.3)
    axes[0].set_ylabel("Core-seconds")
    axes[0].legend(frameon=False)
    figure.savefig(PICTURE, dpi=100)


def main() -> None:
    ours, slow = {}, {}
    for size in dict.fromkeys(BY_CELLS + BY_GENES):
        with tempfile.TemporaryDirectory() as folder:
            data, store = Path(folder, "cells.h5ad"), Path(folder, "run.zarr")
            write_droplets(data, *size)
            guess = daskgrn.infer(data, dry_run=True, memory_limit="2GB", progress=False)
            ours[size] = command("infer", data, "-o", store, "--memory-limit", "2GB")
            network = daskgrn.open(store)
            slow[size] = baseline_seconds(network, 2000 if size[1] < 10_000 else 600)
            print(
                f"{size[0]:,} genes x {size[1]:,} cells, {network.bin_counts.mean():.1f} bins: "
                f"{ours[size]}; baseline {slow[size]:.0f} core-s; the dry run said "
                f"{guess.core_seconds:.0f} core-s, {guess.memory / 1e9:.2f} GB",
                flush=True,
            )
            if size == BY_CELLS[-1]:
                counting(network)
    largest = ours[20_000, 50_000]
    show("baseline / infer, at the largest", slow[20_000, 50_000] / largest.cpu, least=50)
    show("peak GB under --memory-limit 2GB", largest.memory / 1e9, most=2)
    show("50,000 cells / 5,000", largest.cpu / ours[20_000, 5_000].cpu, most=10)
    show("20,000 genes / 10,000", largest.cpu / ours[10_000, 50_000].cpu, most=4.5)
    draw(ours, slow)
    model()


if __name__ == "__main__":
    main()
