"""PID profiles of three genes, alone (Figure 2) and within a network (Figures S2 and 3B)."""

from collections import defaultdict
from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import daskgrn
from benchmarks.known_networks import simulated
from benchmarks.pidc_paper.output import show
from daskgrn import information, simulate
from daskgrn.discretize import discretize
from daskgrn.simulate.circuit import TOPOLOGIES

SOURCES = {"X": "YZ", "Y": "XZ", "Z": "XY"}
PARTS = pd.MultiIndex.from_tuples(
    [(target, part) for target, sources in SOURCES.items() for part in f"R{sources}S"]
)
"""For each target: redundancy, each source's unique information, and synergy."""
PAIRS = list(permutations("XYZ", 2))


def profile(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The twelve PARTS, from three genes' bins."""
    return np.ravel([information.pid(*genes) for genes in ((y, z, x), (x, z, y), (x, y, z))])


def draw(axes: Axes, profiles: pd.DataFrame, **style: str) -> None:
    for number, target in enumerate(SOURCES):
        places, parts = 5 * number + np.arange(4), profiles[target]
        label = None if number else style.get("label")
        look = {"marker": "o", "markersize": 3, "elinewidth": 0.6, **style, "label": label}
        axes.errorbar(places, parts.mean(), parts.std(), **look)
    axes.set_xticks([at for at in range(14) if at % 5 < 4], PARTS.get_level_values(1))
    below = axes.secondary_xaxis(-0.1)
    below.set_xticks([1.5, 6.5, 11.5], [f"target {gene}" for gene in SOURCES])
    below.tick_params(length=0)
    below.spines["bottom"].set_visible(False)


def title(topology: str) -> str:
    return "  ".join([topology, *(f"{a}→{b}" for a, b in TOPOLOGIES[topology])])


def summary(topology: str, profiles: pd.DataFrame) -> dict[str, float]:
    """Mean bits of each kind."""
    means, edges = profiles.mean(), TOPOLOGIES[topology]
    linked = [pair for pair in PAIRS if pair in edges or pair[::-1] in edges]
    return {
        "unique, linked": means.loc[linked].mean(),
        "unique, unlinked": means.loc[[pair for pair in PAIRS if pair not in linked]].mean(),
        "redundancy": means[:, "R"].mean(),
        "synergy": means[:, "S"].mean(),
    }


def three_genes() -> Figure:
    figure, rows = Figure((11, 6), layout="constrained"), {}
    panels = dict(zip(TOPOLOGIES, figure.subplots(2, 3, sharey=True).flat, strict=True))
    models = {"mass-action": "tab:green", "thermodynamic": "tab:orange"}
    for model, topology in product(models, TOPOLOGIES):
        circuit = simulate.three_gene_circuit(topology)
        courses = [
            simulate.time_course(circuit, model=model, stimulate="X", seed=seed).expression
            for seed in range(5)
        ]
        found = [profile(*map(discretize, course.to_numpy(float).T)) for course in courses]
        profiles = pd.DataFrame(found, columns=PARTS)
        draw(panels[topology], profiles, color=models[model], label=model)
        panels[topology].set_title(title(topology))
        rows[model, topology] = summary(topology, profiles)
    panels["no-edge"].legend(frameon=False)
    figure.supylabel("bits")
    show("Three genes alone, bits", pd.DataFrame(rows).T.rename_axis(["model", "topology"]), 2)
    return figure


def triplets_in_a_network() -> Figure:
    known = next(each for each in simulated() if each.name == "50_yeast1_medium")
    network = daskgrn.infer(known.path, progress=False)
    bins = {gene: network.bins(gene) for gene in network.genes}
    edges = set(known.edges.itertuples(index=False, name=None))
    names = {frozenset(shape): name for name, shape in TOPOLOGIES.items()}
    found = defaultdict(list)
    for triplet in combinations(network.genes, 3):
        for genes in permutations(triplet):
            role = dict(zip("XYZ", genes, strict=True))
            shape = frozenset((a, b) for a, b in PAIRS if (role[a], role[b]) in edges)
            if shape in names:
                found[names[shape]].append(profile(*(bins[gene] for gene in genes)))
                break
    profiles = {name: pd.DataFrame(found[name], columns=PARTS) for name in TOPOLOGIES}

    figure, rows = Figure((13, 6), layout="constrained"), {}
    left, right = figure.subfigures(1, 2, width_ratios=[3.3, 1])
    for axes, name in zip(left.subplots(2, 3, sharey=True).flat, TOPOLOGIES, strict=True):
        draw(axes, profiles[name], color="tab:blue")
        axes.set_title(title(name))
        share = len(found[name]) / sum(map(len, found.values()))
        rows[name] = {"triplets": f"{share:.1%}", **summary(name, profiles[name])}
    left.supylabel("bits")
    show("Triplets of 50_yeast1, bits", pd.DataFrame(rows).T.rename_axis("topology"))

    def unique_shares(name: str, pairs: list[tuple[str, str]]) -> np.ndarray:
        unique = profiles[name][pairs].to_numpy()
        mi = unique + profiles[name][[(target, "R") for target, _ in pairs]].to_numpy()
        return unique[mi > 0] / mi[mi > 0]

    shares = {
        "no-edge": unique_shares("no-edge", PAIRS),
        "one-edge,\nunlinked": unique_shares("one-edge", [p for p in PAIRS if "Z" in p]),
        "one-edge,\nlinked": unique_shares("one-edge", [p for p in PAIRS if "Z" not in p]),
    }
    axes = right.subplots()
    axes.boxplot(list(shares.values()), tick_labels=list(shares), showfliers=False, widths=0.6)
    axes.set(title="unique / MI")
    medians = {name.replace("\n", " "): np.median(values) for name, values in shares.items()}
    show("Unique / MI", pd.Series(medians).rename_axis("pairs").to_frame("median"), 2)
    return figure
