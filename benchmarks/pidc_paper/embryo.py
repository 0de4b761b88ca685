"""The network of early mouse embryos, from Guo et al. (2010) (Figure 6C)."""

from itertools import combinations

import networkx as nx
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import daskgrn
from benchmarks.measure import DATA
from benchmarks.pidc_paper.output import show

PLURIPOTENCY = ["Pou5f1", "Nanog", "Esrrb", "Klf2", "Klf4"]
COLOURS = {"early only": "tab:red", "late only": "tab:blue", "both or neither": "darkgrey"}


def network() -> Figure:
    values = pd.read_csv(DATA / "guo2010" / "guo_qpcr.csv", index_col=0)
    values = values.drop(columns=["Actb", "Gapdh"])  # the paper leaves out the two references
    stage = values.index.str.split().str[0].astype(int)
    subsets = {"all": values, "early": values[stage <= 32], "late": values[stage >= 16]}
    runs = {name: daskgrn.infer(cells, progress=False) for name, cells in subsets.items()}
    top = {name: run.to_networkx(top_percent=5) for name, run in runs.items()}
    graph = top["all"].edge_subgraph(top["all"].edges)

    ranked = {name: run.edges(all=True) for name, run in runs.items()}
    ranks = {
        name: {frozenset(pair): rank for rank, pair in enumerate(edges.to_numpy()[:, :2], 1)}
        for name, edges in ranked.items()
    }
    pairs = [("Cdx2", "Gata3"), ("Creb312", "Sox17"), *combinations([*PLURIPOTENCY, "Sox2"], 2)]
    table = pd.DataFrame(
        {name: {"–".join(pair): ranks[name][frozenset(pair)] for pair in pairs} for name in runs}
    )
    show(f"Ranks; the top 5% are {len(graph.edges)} edges", table.rename_axis("pair"))
    by_mi = runs["all"].edges(score="mi", top_percent=5)
    touched = len({*by_mi["gene_a"], *by_mi["gene_b"]})
    print(f"\nOf {values.shape[1]} genes, PIDC's top 5% touch {len(graph)} and MI's {touched}.")

    def timing(a: str, b: str) -> str:
        early, late = top["early"].has_edge(a, b), top["late"].has_edge(a, b)
        return "both or neither" if early == late else "early only" if early else "late only"

    places = nx.kamada_kawai_layout(graph, weight=None)
    figure = Figure((10, 7.5), layout="constrained")
    axes = figure.subplots()
    nx.draw(
        graph,
        places,
        axes,
        with_labels=True,
        font_size=9,
        node_size=420,
        width=2,
        arrows=True,
        arrowstyle="-",
        connectionstyle="arc3,rad=0.2",  # straight edges would hide behind a gene in their line
        node_color=["gold" if gene in PLURIPOTENCY else "lightcyan" for gene in graph],
        edge_color=[COLOURS[timing(*edge)] for edge in graph.edges],
    )
    keys = [Line2D([], [], color=colour, label=name) for name, colour in COLOURS.items()]
    keys.append(Line2D([], [], color="gold", marker="o", linestyle="", label="pluripotency factor"))
    figure.legend(handles=keys, loc="outside lower center", ncols=4, frameon=False)
    return figure
