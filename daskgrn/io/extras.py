"""Rows and columns at the sides of a table that are neither a gene nor a cell: sums, means, ids.

One such line among counts would hide that they are counts, or spoil the cells' depths.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from daskgrn.io.headings import heads_extra_line
from daskgrn.io.names import some
from daskgrn.io.orientation import names_cell

_MARGIN = 40  # lines looked at, from each side
_USUAL = 0.8


def find_extras(values: Any, cells: Any, genes: Any, notes: list[str]) -> list[np.ndarray]:
    """Masks of the cells and of the genes to leave out. `values` is cells x genes.

    `cells` and `genes` are their labels, or None.
    """
    extra = [np.zeros(size, bool) for size in values.shape]
    sides = {"cells": cells, "genes": genes}
    for (kind, labels), mask in zip(sides.items(), extra, strict=True):
        if labels is not None:
            mask[_oddly_named(labels, kind)] = True
    if cells is not None and genes is not None:
        odd_cells, odd_genes = _uncounted(values, extra[0]), _uncounted(values.T, extra[1])
        rest = [~mask for mask in extra]
        rest[0][odd_cells] = rest[1][odd_genes] = False
        if len(odd_cells) + len(odd_genes) and _are_counts(values, *map(np.flatnonzero, rest)):
            extra[0][odd_cells] = True
            if len(odd_genes):  # a gene may be measured in another way, but a cell cannot
                notes.append(
                    f"All genes but {some(genes[odd_genes])} hold counts. Depth is adjusted for "
                    "only if all do: remove those that are no genes."
                )
    for (kind, labels), mask in zip(sides.items(), extra, strict=True):
        if mask.any():
            notes.append(f"Left out lines that are no {kind}: {some(labels[mask])}.")
    return extra


def _margins(size: int) -> np.ndarray:
    return np.union1d(np.arange(min(_MARGIN, size)), np.arange(max(size - _MARGIN, 0), size))


def _oddly_named(labels: np.ndarray, kind: str) -> np.ndarray:
    places = _margins(len(labels))
    near = labels[places]
    odd = np.array([heads_extra_line(label, kind) for label in near], bool)
    if kind == "cells" and len(near) >= _MARGIN:
        named = np.array([names_cell(label) for label in near])
        if named.mean() >= _USUAL:  # a plain word among barcodes
            odd |= ~named & np.array([label.replace("_", "").isalpha() for label in near])
    odd &= ~pd.Index(near).duplicated(keep=False)  # stages such as "start" and "end" repeat
    return places[odd & ~odd.all()]


def _uncounted(lines: Any, skipped: np.ndarray) -> np.ndarray:
    """The few marginal rows that are mostly fractions or negative, if the others are not."""
    places = _margins(lines.shape[0])
    places = places[~skipped[places]]
    odd = _not_counts(lines[places]) > lines.shape[1] / 2
    return places[odd & (len(places) >= 10 and 1 - odd.mean() >= _USUAL)]


def _are_counts(values: Any, cells: np.ndarray, genes: np.ndarray) -> bool:
    # The first few cells settle it for normalised values, without a copy of all.
    parts = cells[:_MARGIN], cells[_MARGIN:]
    return not any(_not_counts(values[part][:, genes]).any() for part in parts)


def _not_counts(lines: Any) -> np.ndarray:
    """How many values in each row."""
    if sparse.issparse(lines):
        lines = lines.astype(np.float64)
        return ((lines < 0) + (lines > lines.floor())).sum(axis=1)
    return ((lines < 0) | (lines > np.floor(lines, dtype=np.float64))).sum(axis=1)
