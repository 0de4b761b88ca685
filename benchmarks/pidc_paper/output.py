"""Markdown tables and small pictures."""

import io
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image


def show(title: str, table: pd.DataFrame, digits: int = 3) -> None:
    table = (
        table.map(lambda x: f"{x:.{digits}f}" if isinstance(x, float) else x)
        .replace("nan", "")
        .reset_index()
    )
    rows = [table.columns, ["---"] * len(table.columns), *table.to_numpy()]
    print(f"\n{title}\n", *(f"| {' | '.join(map(str, row))} |" for row in rows), sep="\n")


def save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(drawn := io.BytesIO(), dpi=85)
    Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(
        path, optimize=True
    )
