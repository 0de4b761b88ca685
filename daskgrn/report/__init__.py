"""Matplotlib pictures, and the one-file HTML report.

Each `plot_` function draws on `ax`, or on a new pyplot figure, and returns the axes.
"""

from daskgrn.report.assortativity_plots import (
    plot_assortativity_curve,
    plot_assortativity_heatmap,
    plot_assortativity_histogram,
)
from daskgrn.report.html import write_report
from daskgrn.report.network_plots import plot_neighbourhood, plot_network
from daskgrn.report.score_plots import plot_context, plot_fit, plot_joint_bins

__all__ = [
    "plot_assortativity_curve",
    "plot_assortativity_heatmap",
    "plot_assortativity_histogram",
    "plot_context",
    "plot_fit",
    "plot_joint_bins",
    "plot_neighbourhood",
    "plot_network",
    "write_report",
]
