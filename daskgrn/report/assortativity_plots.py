"""Pictures of assortativity, after Figure 5 of the empirical Bayes paper."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from daskgrn.analysis import Assortativity
from daskgrn.report.style import GREY, INK, PALETTE, RED, axes, plain, say_empty

UNDEFINED = "No assortativity: edges touch fewer than two labels"
MOST_LABELS = 24


def plot_assortativity_heatmap(result: Assortativity, *, ax: Axes | None = None) -> Axes:
    """Which labels link more (red) or less (blue) than their degrees predict, with the number
    of edges in each cell. The diagonal is the assortativity by group. Shows the 24 labels with
    most edges.

    >>> from matplotlib.figure import Figure
    >>> from daskgrn.analysis import assortativity
    >>> edges = pd.DataFrame({"gene_a": ["a", "x"], "gene_b": ["b", "y"]})
    >>> result = assortativity(edges, {"a": "stem", "b": "stem", "x": "glia", "y": "glia"})
    >>> plot_assortativity_heatmap(result, ax=Figure().subplots()).get_title()
    'Assortativity by group'
    """
    ax = axes(ax, 6.5, 5.2)
    if np.isnan(result.value):
        return say_empty(ax, UNDEFINED)
    shown = result.edge_counts.sum().nlargest(MOST_LABELS).index.sort_values()
    matrix = result.matrix.loc[shown, shown].to_numpy()
    counts = result.edge_counts.loc[shown, shown].to_numpy()
    image = ax.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if abs(matrix[row, column]) > 0.6 else INK
        ax.text(column, row, counts[row, column], ha="center", va="center", size=7, color=colour)
    names = [plain(label) for label in shown]
    ax.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(names)), names)
    ax.tick_params(length=0, labelsize=8)
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0.15, 0.04, 0.7)), ticks=[-1, 0, 1])
    ax.set_title("Assortativity by group")
    return ax


def plot_assortativity_histogram(result: Assortativity, *, ax: Axes | None = None) -> Axes:
    """The random graphs' assortativity, with the network's as a red line.

    >>> from matplotlib.figure import Figure
    >>> from daskgrn.analysis import assortativity
    >>> edges = pd.DataFrame({"gene_a": ["a", "x"], "gene_b": ["b", "y"]})
    >>> result = assortativity(edges, {"a": "stem", "b": "stem", "x": "glia", "y": "glia"})
    >>> plot_assortativity_histogram(result, ax=Figure().subplots()).get_xlabel()
    'Assortativity'
    """
    ax = axes(ax, 5, 3.4)
    if np.isnan(result.value):
        return say_empty(ax, UNDEFINED)
    # Values differ by whole edges, so bins of another width would leave gaps.
    values = np.unique(np.append(result.random, result.value).round(12))
    step = np.diff(values).min() if len(values) > 1 else 0.1
    width = step * max(1, np.ceil(np.ptp(values) / step / 40))
    bins = np.arange(values[0] - step / 2, values[-1] + width, width).tolist()
    label = f"{len(result.random)} random graphs"
    ax.hist(result.random, bins, color=GREY, label=label)
    ax.axvline(result.value, color=RED, label=f"network: {result.value:.2f}")
    ax.set(xlabel="Assortativity", ylabel="Graphs")
    ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), fontsize=9)
    return ax


def plot_assortativity_curve(
    curves: pd.DataFrame | Mapping[str, pd.DataFrame], *, ax: Axes | None = None
) -> Axes:
    """One `assortativity_curve`, or several by name, over the central 95% of random graphs.

    >>> from matplotlib.figure import Figure
    >>> from daskgrn.analysis import assortativity_curve
    >>> edges = pd.DataFrame({"gene_a": ["a", "x"], "gene_b": ["b", "y"], "posterior": [1, 1]})
    >>> curve = assortativity_curve(edges, {"a": "stem", "b": "stem", "x": "glia", "y": "glia"})
    >>> plot_assortativity_curve(curve, ax=Figure().subplots()).get_xlabel()
    'Threshold of posterior'
    """
    ax = axes(ax)
    named = {"network": curves} if isinstance(curves, pd.DataFrame) else curves
    for (name, curve), colour in zip(named.items(), cycle(PALETTE)):
        cut = curve.iloc[:, 0]
        ax.plot(cut, curve["assortativity"], "o-", color=colour, label=f" {plain(name)}")
        low, high = curve["random_low"], curve["random_high"]
        ax.fill_between(cut, low, high, color=colour, alpha=0.15, lw=0)
        ax.set(xlabel=f"Threshold of {plain(cut.name)}", ylabel="Assortativity")
    ax.fill_between([], [], color=GREY, alpha=0.5, lw=0, label=" 95% of random graphs")
    ax.legend(frameon=False, fontsize=9)
    return ax
