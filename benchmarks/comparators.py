"""ARACNE beside `infer`, and MRNET beside the baseline's PUC, in CPU time.

python -m benchmarks.comparators
"""

import tracemalloc
from typing import Any

import daskgrn
from benchmarks import baseline
from benchmarks.measure import PBMC3K, baseline_seconds, call


def aracne(data: Any) -> None:
    networks = []
    inferring = call(lambda: networks.append(daskgrn.infer(data, threads=1, progress=False))).cpu
    network = networks[0]
    tracemalloc.start()
    pruning = call(lambda: network.edges(score="aracne", top=1000)).cpu
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"ARACNE, {len(network.genes):,} genes: {pruning:.1f} s, {pruning / inferring:.2f} x infer "
        f"(target at most 5), and {peak / 1e6:.0f} MB of arrays in one thread"
    )
    pruning = call(lambda: network.edges(score="aracne", tolerance=0.003, top=1000)).cpu
    print(f"  at tolerance 0.003, where most pairs survive: {pruning / inferring:.2f} x infer")


def mrnet(data: Any) -> None:
    network = daskgrn.infer(data, top_genes=2000, threads=1, progress=False)
    selecting = call(lambda: network.edges(score="mrnet", top=1000)).cpu
    ratio = selecting / baseline_seconds(network)
    print(f"MRNET, 2,000 genes: {selecting:.1f} s, {ratio:.2f} x the baseline (target at most 2)")


if __name__ == "__main__":
    warm = daskgrn.infer(baseline.droplet_counts(60, 300).T, progress=False)
    for score in ("aracne", "mrnet"):
        warm.edges(score=score, top=1)
    counts = PBMC3K if PBMC3K.is_dir() else baseline.droplet_counts(13_714, 2_700).T
    aracne(counts)
    mrnet(counts)
