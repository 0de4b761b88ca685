"""The six methods on the GeneNetWeaver sets (Figures 5, S5 and S7)."""

from itertools import product

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import daskgrn
from benchmarks.known_networks import KnownNetwork, simulated
from benchmarks.measure import DATA
from benchmarks.pidc_paper.output import show
from daskgrn import simulate
from daskgrn.information import ESTIMATORS

COLOURS = {
    "MI": "tab:gray",
    "ARACNE": "tab:purple",
    "MRNET": "tab:green",
    "CLR": "tab:blue",
    "PUC": "tab:orange",
    "PIDC": "tab:red",
}
METHODS = list(COLOURS)
DISCRETIZERS = ("bayesian-blocks", "uniform-width", "uniform-count")


def areas(network: daskgrn.Network, known: KnownNetwork, **labels: object) -> list[dict]:
    """One row for each method."""
    name, rows = known.name.rpartition("_")[0], []
    for method in METHODS:
        tolerance = 0.1 if method == "ARACNE" else None
        truth = DATA / "gnw" / "truth" / f"{name}.tsv"
        result = daskgrn.evaluate(network, truth, score=method, tolerance=tolerance)
        figures = {"AUPR": result.aupr, "AUROC": result.auroc}
        rows.append({"network": name, "method": method, **figures, **labels})
    return rows


def means(results: pd.DataFrame, area: str, *by: str) -> pd.DataFrame:
    return results.pivot_table(area, list(by), "method", sort=False)[METHODS]


def with_wins(results: pd.DataFrame, area: str, *by: str) -> pd.DataFrame:
    """Means over networks, and on how many of them PIDC is best."""
    best = means(results, area, *by, "network").idxmax(axis=1) == "PIDC"
    wins = best.groupby(level=list(by)).agg(lambda won: f"{won.sum()} of {len(won)}")
    return means(results, area, *by).assign(**{"PIDC best": wins})


def draw(axes: Axes, table: pd.DataFrame) -> None:
    for method, colour in COLOURS.items():
        places = list(map(str, table.index))
        axes.plot(places, table[method], "o-", color=colour, label=method, markersize=4)
    axes.margins(x=0.12)


def by_network(results: pd.DataFrame, varied: str, width: float) -> Figure:
    figure = Figure((width, 5.5), layout="constrained")
    networks = results.groupby("network")
    for area, row in zip(
        ("AUPR", "AUROC"), figure.subplots(2, len(networks), sharex=True, sharey="row"), strict=True
    ):
        row[0].set_ylabel(area)
        for axes, (name, own) in zip(row, networks, strict=True):
            draw(axes, means(own, area, varied))
            axes.set(title=name) if area == "AUPR" else axes.set(xlabel=varied)
        show(f"Mean {area} by {varied}", with_wins(results, area, varied))
    return with_legend(figure)


def with_legend(figure: Figure) -> Figure:
    figure.legend(handles=figure.axes[0].lines[::-1], loc="outside right center", frameon=False)
    return figure


def methods() -> Figure:
    rows = []
    for known in simulated():
        network = daskgrn.infer(known.path, progress=False)
        rows += areas(network, known, cells=network.cells)
    return by_network(pd.DataFrame(rows).sort_values("cells"), "cells", 12)


def medium(genes: int) -> list[KnownNetwork]:
    return [k for k in simulated() if k.name.startswith(f"{genes}_") and k.name.endswith("medium")]


def dropouts() -> Figure:
    rows, rates = [], {"none": 0, "low": 0.2, "high": 0.5}
    for known, rate in product(medium(100), rates):
        for seed in range(5 if rates[rate] else 1):
            values = simulate.dropout(known.expression(), lowest=rates[rate], seed=seed)
            rows += areas(daskgrn.infer(values, progress=False), known, dropouts=rate)
    return by_network(pd.DataFrame(rows), "dropouts", 8)


def discretizers_and_estimators() -> Figure:
    rows, agreement = [], []
    for known, discretizer in product(medium(50), DISCRETIZERS):
        mi = {}
        for estimator in ESTIMATORS:
            options = {"discretizer": discretizer, "estimator": estimator}
            network = daskgrn.infer(known.path, progress=False, **options)
            rows += areas(network, known, **options)
            mi[estimator] = network.edges(all=True).set_index(["gene_a", "gene_b"])["mi"]
        agreement.append(pd.DataFrame(mi).corr("spearman")["ml"].drop("ml").rename(discretizer))
    results, figure = pd.DataFrame(rows), Figure((12, 5.5), layout="constrained")
    for area, row in zip(
        ("AUPR", "AUROC"), figure.subplots(2, 3, sharex=True, sharey="row"), strict=True
    ):
        row[0].set_ylabel(area)
        table = means(results, area, "discretizer", "estimator")
        for axes, discretizer in zip(row, DISCRETIZERS, strict=True):
            draw(axes, table.loc[discretizer])
            axes.set_title(discretizer if area == "AUPR" else "")
    show("Mean AUPR", with_wins(results, "AUPR", "discretizer", "estimator"))
    ranks = pd.DataFrame(agreement).rename_axis("discretizer").groupby("discretizer", sort=False)
    show("Spearman correlation of MI with maximum likelihood's", ranks.mean(), 2)
    return with_legend(figure)
