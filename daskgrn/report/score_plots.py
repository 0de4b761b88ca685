"""Pictures of what lies behind a score: the fit, a gene's context, and two genes' joint bins."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from daskgrn.bayes import Fit
from daskgrn.errors import InputError
from daskgrn.io.names import NameIndex
from daskgrn.report.style import BLUE, GREY, INK, ORANGE, RED, axes, plain, say_empty

if TYPE_CHECKING:
    from daskgrn.network import Network

MOST_TICKS = 16


def plot_fit(
    fit: Network | Fit,
    *,
    statistic: str | None = None,
    log: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The statistic's histogram, the null and the mixture, and the local false discovery rate,
    which is 1 − posterior. Density is logarithmic where the tail would be too thin to see.

    >>> from matplotlib.figure import Figure
    >>> from daskgrn import bayes
    >>> rng = np.random.default_rng(0)
    >>> model = bayes.fit(np.append(rng.normal(0, 1, 9000), rng.normal(5, 1, 1000)))
    >>> plot_fit(model, statistic="z", ax=Figure().subplots()).get_xlabel()
    'z'
    """
    model = fit if isinstance(fit, Fit) else fit.fit
    if model is None:
        raise InputError("this run has no posterior, so no fit to draw; its summary says why")
    statistic = statistic or ("statistic" if isinstance(fit, Fit) else fit.statistic)
    ax = axes(ax, 6.5, 4)
    edges, density = model.histogram_edges, model.histogram_density
    t = np.linspace(edges[0], edges[-1], 400)[1:]
    fdr = model.local_fdr(t)
    if log is None:
        log = bool(0 < model.mixture_density(t[fdr <= 0.1]).max(initial=0) < density.max() / 200)
    ax.stairs(density, edges, fill=True, color=GREY, alpha=0.6, label="pairs")
    ax.plot(t, model.mixture_density(t), color=BLUE, label="mixture")
    null = model.pi0 * model.null_density(t)
    ax.plot(t, null, "--", color=ORANGE, label=f"{model.family} null × π₀")
    if log:
        ax.set(yscale="log", ylim=(density[density > 0].min() / 3, density.max() * 2))
    else:
        ax.set_ylim(0, density.max() * 1.15)
    ax.set(xlabel=plain(statistic), ylabel="Density", xlim=(edges[0], edges[-1]))
    _second_axis(ax, t, fdr, "local fdr", "Local fdr (1 − posterior)", RED)
    return ax


def plot_context(network: Network, gene: str, *, names: int = 5, ax: Axes | None = None) -> Axes:
    """A gene's PUC scores, and the fitted distribution function that turns each into the gene's
    half of a PIDC score. Its best `names` partners are marked.

    >>> from matplotlib.figure import Figure
    >>> import daskgrn
    >>> network = daskgrn.infer(np.random.default_rng(0).poisson(2, (200, 12)))
    >>> plot_context(network, network.genes[0], ax=Figure().subplots()).get_ylabel()
    'Genes'
    """
    from scipy import stats

    fitted = network.context(gene)
    ax = axes(ax, 6.5, 4)
    if not fitted:
        return say_empty(ax, f"{plain(gene)} scores the same with every gene")
    itself = NameIndex(network.genes, network.gene_ids).find([gene])[0]
    scores = pd.Series(network.row("puc", gene), network.genes).drop(network.genes[itself])
    if "shape" in fitted:
        family, model = "gamma", stats.gamma(fitted["shape"], scale=fitted["scale"])
    else:
        family, model = "Gaussian", stats.norm(fitted["mean"], fitted["sd"])
    edges = np.histogram_bin_edges(scores, int(np.clip(2 * np.sqrt(len(scores)), 5, 60)))
    ax.hist(scores, edges.tolist(), color=GREY, alpha=0.6, label="genes")
    # The gamma is fitted to the positive scores alone.
    total = (scores > 0).sum() if family == "gamma" else len(scores)
    middles = (edges[1:] + edges[:-1]) / 2
    ax.plot(
        middles, total * np.diff(model.cdf(edges)), "--", color=ORANGE, label=f"fitted {family}"
    )
    ax.set(xlabel=f"PUC with {plain(network.genes[itself])}", ylabel="Genes")
    t = np.linspace(edges[0], edges[-1], 300)
    right = _second_axis(ax, t, model.cdf(t), "its distribution function", "Half of PIDC", BLUE)
    best = scores.nlargest(names)
    right.plot(best, model.cdf(best), "o", color=BLUE, markersize=4, clip_on=False)
    listed = "\n".join(["Best partners:", *map(plain, best.index)])
    right.text(0.98, 0.8, listed, ha="right", va="top", size=9, transform=right.transAxes)
    return ax


def plot_joint_bins(network: Network, gene_a: str, gene_b: str, *, ax: Axes | None = None) -> Axes:
    """The cells in each pair of two genes' bins, from which MI and PUC are computed. Red holds
    more cells than independence would put there, and blue fewer.

    >>> from matplotlib.figure import Figure
    >>> import daskgrn
    >>> network = daskgrn.infer(np.random.default_rng(0).poisson(2, (200, 12)))
    >>> plot_joint_bins(network, *network.genes[:2], ax=Figure().subplots()).get_title()
    'Cells in each pair of bins'
    """
    columns, rows = network.bins(gene_a), network.bins(gene_b)
    counts = np.zeros((int(rows.max()) + 1, int(columns.max()) + 1), dtype=int)
    np.add.at(counts, (rows, columns), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    excess = np.log2((counts + 1) / (expected + 1))
    ax = axes(ax, 5.6, 4.6)
    limit = max(np.abs(excess).max(), 1)
    image = ax.imshow(excess, cmap="RdBu_r", vmin=-limit, vmax=limit, origin="lower", aspect="auto")
    if max(counts.shape) <= MOST_TICKS:
        for (row, column), cells in np.ndenumerate(counts):
            colour = "white" if abs(excess[row, column]) > 0.6 * limit else INK
            ax.text(column, row, str(cells), ha="center", va="center", size=8, color=colour)
    for axis, gene, bins in ((ax.xaxis, gene_a, columns), (ax.yaxis, gene_b, rows)):
        ranges = _bin_ranges(network.values(gene), bins)
        step = -(-len(ranges) // MOST_TICKS)
        axis.set_ticks(range(0, len(ranges), step), ranges[::step], fontsize=8)
        axis.set_label_text(plain(gene))
    for label in ax.get_xticklabels():
        label.set(rotation=40, ha="right", rotation_mode="anchor")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    scale = ax.inset_axes((1.04, 0.15, 0.04, 0.7))
    ax.figure.colorbar(image, cax=scale, label="log₂ (cells + 1) / (expected + 1)")
    ax.set_title("Cells in each pair of bins")
    return ax


def _second_axis(
    ax: Axes, x: np.ndarray, y: np.ndarray, name: str, title: str, colour: str
) -> Axes:
    """A probability on the right-hand axis, and one legend for both axes."""
    right = ax.twinx()
    right.plot(x, y, color=colour, label=name)
    right.set_ylim(0, 1.02)
    right.set_ylabel(title, color=colour)
    right.spines["top"].set_visible(False)
    handles = [*ax.get_legend_handles_labels()[0], *right.lines]
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "columnspacing": 1}
    ax.legend(handles=handles, frameon=False, ncols=4, fontsize=9, **place)
    return right


def _bin_ranges(values: np.ndarray, bins: np.ndarray) -> list[str]:
    spans = pd.Series(values).groupby(bins).agg(["min", "max"])
    return [f"{low:.3g}" if low == high else f"{low:.3g}–{high:.3g}" for low, high in spans.values]
