"""The simulator's cost and growth, and `evaluate` beside `infer` and scikit-learn, in CPU time.

python -m benchmarks.simulate
"""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

import daskgrn
from benchmarks.baseline import droplet_counts
from benchmarks.measure import call
from daskgrn import simulate


def simulation_seconds(genes: int, cells: int) -> float:
    circuit = simulate.modular_circuit(genes)
    return call(partial(simulate.population, circuit, cells=cells, threads=1), 3).cpu


def evaluation(genes: int) -> None:
    counts, networks = droplet_counts(genes, 2700).T, []
    infer = call(lambda: networks.append(daskgrn.infer(counts, threads=1, progress=False)), 3).cpu
    network, rng = networks[-1], np.random.default_rng(0)
    genes = len(network.genes)
    ends = np.array([np.arange(10 * genes) % genes, rng.integers(0, genes, 10 * genes)])
    truth = pd.DataFrame(network.genes[ends.T])
    labels = np.zeros((genes, genes), bool)
    labels[ends[0], ends[1]] = labels[ends[1], ends[0]] = True

    def plain() -> tuple[float, float]:
        upper = np.triu(np.ones_like(labels), 1)
        scores = network.scores["pidc"].to_numpy()[upper]
        return average_precision_score(labels[upper], scores), roc_auc_score(labels[upper], scores)

    ours = call(partial(daskgrn.evaluate, network, truth), 3).cpu
    tracemalloc.start()
    result = daskgrn.evaluate(network, truth)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"evaluate, {result.candidates:,} candidates: {ours:.2f} s and {peak / 1e6:.0f} MB; "
        f"{ours / infer:.2f} x infer, {ours / call(plain, 1).cpu:.2f} x scikit-learn on the matrix "
        "(target under 1 for both)"
    )


if __name__ == "__main__":
    usual = simulation_seconds(100, 2000)
    print(f"100 genes x 2,000 cells: {usual:.2f} s (target: seconds)")
    for genes, cells in ((100, 8000), (2000, 100)):
        ratio = simulation_seconds(genes, cells) / usual * 200_000 / (genes * cells)
        print(f"{genes:,} genes x {cells:,} cells: {ratio:.2f} x that, per value (target under 2)")
    chain = simulate.three_gene_circuit("chain")
    for model in ("thermodynamic", "mass-action"):
        seconds = call(partial(simulate.time_course, chain, model=model), 3).cpu
        print(f"the paper's {model} time course: {seconds:.3f} s")
    evaluation(4000)
