"""Colours and small habits shared by the pictures and the page."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PALETTE = (
    *("#3b75af", "#ef8636", "#3f9b57", "#c8474b", "#8d69b8", "#2fb0bf", "#d57dbe", "#b3a52c"),
    *("#84584e", "#1f4a6e", "#8fce6b", "#f2b5a0", "#9fc0e8", "#7a1f4d", "#f2cd4d", "#1c6b5d"),
)
BLUE, ORANGE, _, RED = PALETTE[:4]
GREY = "#b8bec6"
INK = "#1f2933"


def group_colours(groups: pd.Series) -> dict[str, str]:
    """A colour for each of the largest groups, largest first. The rest are to be grey."""
    return dict(zip(_by_size(groups), PALETTE, strict=False))


def label_colours(shown: pd.Series, given: pd.Series) -> dict[str, str]:
    """Where the palette covers all `given` labels, each keeps its colour in every picture."""
    colours = group_colours(given if given.nunique() <= len(PALETTE) else shown)
    return {label: colours[label] for label in _by_size(shown) if label in colours}


def _by_size(groups: pd.Series) -> pd.Index:
    return groups.groupby(groups).size().sort_values(ascending=False, kind="stable").index


def plain(text: object) -> str:
    """A user's text as Matplotlib must be given it, since `$` starts a formula."""
    return str(text).replace("$", r"\$")


def axes(ax: Axes | None, width: float = 6.0, height: float = 4.0) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def say_empty(ax: Axes, message: str) -> Axes:
    ax.set_axis_off()
    ax.text(0.5, 0.5, message, ha="center", va="center", transform=ax.transAxes, color=INK)
    return ax
