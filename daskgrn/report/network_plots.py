"""Pictures of a network and of one gene's neighbourhood."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from daskgrn.analysis import communities, match_labels
from daskgrn.analysis.graph import Graph, edge_table, names_and_ids
from daskgrn.analysis.labels import Labels
from daskgrn.errors import InputError
from daskgrn.io.names import NameIndex
from daskgrn.options import check_count
from daskgrn.report.layout import MOST_GENES, layout, turns
from daskgrn.report.style import (
    BLUE,
    GREY,
    INK,
    RED,
    axes,
    group_colours,
    label_colours,
    plain,
    say_empty,
)

if TYPE_CHECKING:
    from daskgrn.network import Network

MOST_LINES = 4000
MOST_LEADERS = 10
NAME_SIZE = 7.5


def plot_network(
    edges: Network | pd.DataFrame,
    *,
    labels: Labels | None = None,
    names: int = 80,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """The network, coloured by community or by `labels`. Edges within a group take its colour.

    Up to `names` genes are named, best connected first, where there is room. Of a large table,
    the 1,500 best connected are drawn with their first few edges each, and the title says so.

    >>> from matplotlib.figure import Figure
    >>> edges = pd.DataFrame({"gene_a": ["Nanog", "Sox2"], "gene_b": ["Sox2", "Klf4"]})
    >>> plot_network(edges, ax=Figure().subplots()).get_title()
    '3 genes, 2 edges'
    """
    table = edge_table(edges)
    ax = axes(ax, 9, 6)
    if table.empty:
        return say_empty(ax, "No edge at this threshold")
    whole = Graph.of(table)
    by_degree = np.argsort(-whole.degrees, kind="stable")[:MOST_GENES]
    graph, degrees = whole.among(whole.genes[by_degree]), whole.degrees[by_degree]
    community = communities(table, seed=seed)
    position = layout(graph, community, seed)
    if labels is None:
        groups, colours = community[graph.genes], group_colours(community)
    else:
        groups, colours = _labelled(graph.genes, labels, edges)
    gene_colours = to_rgba_array([colours.get(group, GREY) for group in groups])

    ends = graph.ends[np.argsort(turns(graph.ends), kind="stable")[:MOST_LINES]]
    alike = groups.to_numpy()[ends[:, 0]] == groups.to_numpy()[ends[:, 1]]
    line_colours = np.where(alike[:, None], gene_colours[ends[:, 0]], to_rgba_array(GREY))
    line_colours[:, 3] = np.clip(12 / np.sqrt(len(ends)), 0.08, 0.8)
    width = np.clip(25 / np.sqrt(len(ends)), 0.3, 1.4)
    ax.add_collection(LineCollection(list(position[ends]), colors=line_colours, linewidths=width))
    area = np.clip(9000 / len(position), 4, 110)
    area = area * (0.4 + 1.4 * np.sqrt(degrees / max(degrees.max(), 1)))
    ax.scatter(position[:, 0], position[:, 1], area, gene_colours, ec="white", lw=0.4, zorder=2)

    leaders = community[graph.genes].drop_duplicates().sort_values()[:MOST_LEADERS]
    if labels is None:
        key = {f"{n}: {gene}": colours[n] for gene, n in leaders.items() if n in colours}
    else:
        key = colours | ({"other": GREY} if not groups.isin(list(colours)).all() else {})
    _legend(ax, key, "Community: hub" if labels is None else None)
    title = f"{len(whole.genes):,} genes, {len(whole.ends):,} edges"
    if len(ends) < len(whole.ends):
        title += f" (drawn: {len(graph.genes):,} and {len(ends):,})"
    ax.set_title(title)
    _frame(ax, 0.08)
    chosen = np.argsort(~graph.genes.isin(leaders.index), kind="stable")
    _name_genes(ax, graph.genes[chosen], position[chosen], area[chosen], names)
    return ax


def plot_neighbourhood(
    edges: Network | pd.DataFrame,
    gene: str,
    *,
    labels: Labels | None = None,
    top: int = 24,
    ax: Axes | None = None,
) -> Axes:
    """A gene and its first `top` partners, clockwise from the top, with the edges among them.

    >>> from matplotlib.figure import Figure
    >>> edges = pd.DataFrame({"gene_a": ["Nanog", "Sox2"], "gene_b": ["Sox2", "Klf4"]})
    >>> plot_neighbourhood(edges, "Sox2", ax=Figure().subplots()).get_title()
    'Sox2: 2 of 2 partners'
    """
    table = edge_table(edges)
    genes, ids = names_and_ids(edges)
    number = NameIndex(genes, ids).find([gene])[0]
    if number < 0:
        raise InputError(f"{gene} is not among these genes; check its spelling")
    gene = genes[number]
    check_count("top", top, 1)
    ax = axes(ax, 6.5, 5.5)
    spokes = table[(table["gene_a"] == gene) | (table["gene_b"] == gene)]
    if spokes.empty:
        return say_empty(ax, f"{plain(gene)} has no edge at this threshold")
    partners = pd.Index(spokes["gene_a"].where(spokes["gene_a"] != gene, spokes["gene_b"]).unique())
    shown = partners[:top].insert(0, gene)
    angle = 2 * np.pi * np.arange(len(shown) - 1) / (len(shown) - 1)
    position = np.vstack([[0, 0], np.column_stack([np.sin(angle), np.cos(angle)])])

    graph = Graph.of(table).among(shown)
    ends, negative = graph.ends, graph.negative
    is_spoke = (ends == 0).any(axis=1)
    key = {}
    ax.add_collection(LineCollection(list(position[ends[~is_spoke]]), colors=GREY, linewidths=0.4))
    for name, colour, kept in (("positive", BLUE, ~negative), ("negative", RED, negative)):
        lines = list(position[ends[is_spoke & kept]])
        ax.add_collection(LineCollection(lines, colors=colour, linewidths=1.5))
        if lines and "sign" in table:
            key[f"{name} association"] = colour
    gene_colours = [INK] * len(shown)
    colours: dict[str, str] = {}
    if labels is not None:
        groups, colours = _labelled(shown, labels, edges)
        gene_colours = [colours.get(group, GREY) for group in groups]
    ax.scatter(position[:, 0], position[:, 1], 90, gene_colours, ec="white", zorder=2)
    for name, (x, y) in zip(shown[1:], position[1:], strict=True):
        turn = np.degrees(np.arctan(y / x)) if abs(x) > 1e-9 else 90 * np.sign(y)
        side = "left" if x > -1e-9 else "right"
        style: dict[str, Any] = {
            "rotation": turn,
            "rotation_mode": "anchor",
            "ha": side,
            "va": "center",
        }
        ax.text(1.08 * x, 1.08 * y, plain(name), fontsize=9, **style)
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": gene_colours[0]}
    ax.text(0, 0, plain(gene), ha="center", va="center", weight="bold", bbox=box)
    _legend(ax, colours, None, lines=key)
    ax.set_title(f"{plain(gene)}: {len(shown) - 1} of {len(partners):,} partners")
    _frame(ax, 0)
    ax.set(xlim=(-1.8, 1.8), ylim=(-1.55, 1.55))
    return ax


def _labelled(
    genes: pd.Index, labels: Labels, source: Network | pd.DataFrame
) -> tuple[pd.Series, dict[str, str]]:
    matched = match_labels(labels, source)
    groups = matched.by_gene.reindex(genes)
    return groups, label_colours(groups, matched.given)


def _frame(ax: Axes, margin: float) -> None:
    ax.set_aspect("equal")
    ax.margins(margin)
    ax.set_axis_off()


def _legend(
    ax: Axes, dots: dict[str, str], title: str | None, lines: dict[str, str] | None = None
) -> None:
    lines = lines or {}
    handles = [Line2D([], [], marker="o", linestyle="", color=c) for c in dots.values()]
    handles += [Line2D([], [], color=c) for c in lines.values()]
    if handles:
        # The space keeps a label that starts with an underscore, which some releases drop.
        texts = [f" {plain(name)}" for name in (*dots, *lines)]
        place: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
        ax.legend(handles, texts, title=title, frameon=False, fontsize=8, **place)


def _name_genes(
    ax: Axes, genes: pd.Index, position: np.ndarray, area: np.ndarray, most: int
) -> None:
    """Name genes in order, skipping a name that would cover an earlier one."""
    ax.apply_aspect()
    points = ax.transData.transform(position) * 72 / ax.figure.dpi
    half_width = np.array([len(str(gene)) for gene in genes]) * NAME_SIZE * 0.33
    lift = np.sqrt(area) / 2
    points[:, 1] += lift
    named: list[int] = []
    for gene in range(len(genes)):
        if len(named) >= most:
            break
        apart = np.abs(points[named] - points[gene])
        if np.any((apart[:, 0] < half_width[named] + half_width[gene]) & (apart[:, 1] < NAME_SIZE)):
            continue
        named.append(gene)
        ax.annotate(
            plain(genes[gene]),
            position[gene],
            xytext=(0, lift[gene]),
            textcoords="offset points",
            ha="center",
            va="bottom",
            fontsize=NAME_SIZE,
            color=INK,
            path_effects=[withStroke(linewidth=2, foreground="white")],
        )
