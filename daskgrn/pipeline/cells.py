"""Cells' labels: joining metadata, and choosing cells."""

import os
import re

import numpy as np
import pandas as pd

from daskgrn.errors import InputError
from daskgrn.io.dataset import Dataset
from daskgrn.io.names import NameIndex, as_names, some
from daskgrn.io.tables import read_metadata, read_names
from daskgrn.options import Options, split_commas

NO_LABEL = ("", "NA", "nan", "NaN")
"""How R and pandas write a missing label."""


def cell_labels(dataset: Dataset, options: Options, notes: list[str]) -> pd.DataFrame:
    """`obs`, with the columns of --cell-metadata added. A cell that it lacks gets ""."""
    labels = dataset.obs
    if options.cell_metadata is None:
        return labels
    metadata = options.cell_metadata
    if isinstance(metadata, pd.Series):
        metadata = metadata.to_frame(metadata.name or "label")
    # One column with a row for each cell, and no names to join by, can only be in the cells' order.
    if isinstance(metadata, pd.DataFrame) and (
        metadata.index.equals(labels.index)
        or (metadata.shape[1] == 1 and metadata.index.equals(pd.RangeIndex(len(labels))))
    ):
        metadata = metadata.set_axis(as_names(labels.index))
        labels = labels.set_axis(metadata.index)
    else:
        metadata = read_metadata(metadata)
    names, listed = as_names(labels.index), as_names(metadata.index)
    if np.array_equal(names, listed):
        rows = np.arange(len(names))
    elif metadata.index.has_duplicates and len(metadata.reset_index().drop_duplicates()) > len(
        set(listed)
    ):
        repeated = some(metadata.index[metadata.index.duplicated()].unique())
        raise InputError(f"--cell-metadata labels {repeated} twice; give each cell one row.")
    else:
        rows = _find_cells(names, listed, "--cell-metadata")
    if missing := np.count_nonzero(rows < 0):
        notes.append(f"{missing:,} cells are not in --cell-metadata, and count as unlabelled.")
    added = {str(name): np.append(as_names(metadata[name]), "")[rows] for name in metadata}
    if replaced := [name for name in added if name in labels]:
        notes.append(f"--cell-metadata takes the place of the data's own {some(replaced)}.")
    return labels.assign(**added)


def _find_cells(cells: np.ndarray, listed: np.ndarray, source: str) -> np.ndarray:
    """Each cell's place in the list, or -1."""
    rows = NameIndex(listed).find(cells)
    if (rows < 0).all():  # R turns a barcode's "-1" into ".1", and Seurat may drop it
        bare = [[re.sub(r"[-.]1$", "", name) for name in names] for names in (listed, cells)]
        rows = NameIndex(bare[0]).find(bare[1])
    if (rows < 0).all():
        raise InputError(
            f"No cell in {source} matches: it has {some(listed, 3) or 'none'}, "
            f"and the data has {some(cells, 3)}."
        )
    return rows


def column(labels: pd.DataFrame, name: str, option: str) -> np.ndarray:
    """One column's labels as text."""
    (at,) = NameIndex(labels.columns).find([name])
    if at < 0:
        known = f"choose from {some(labels.columns, 15)}" if labels.shape[1] else "there is none"
        raise InputError(
            f"{option} names the column {name!r}, which the cells lack: {known}. "
            "Add columns with --cell-metadata FILE."
        )
    values = labels.iloc[:, at]
    if values.dtype.kind == "f" and (values.dropna() % 1 == 0).all():
        values = values.astype("Int64")  # pandas makes floats of whole numbers with gaps
    return as_names(values.astype(object))


def select_cells(labels: pd.DataFrame, options: Options, notes: list[str]) -> np.ndarray | None:
    """The chosen cells' positions, ascending; None for all."""
    asked = options.cells
    if asked is None:
        return None
    if isinstance(asked, str) and "=" in asked and not os.path.exists(asked):
        chosen = _with_label(labels, *(part.strip() for part in asked.split("=", 1)))
    elif not isinstance(asked, str | os.PathLike) and np.asarray(asked).dtype == bool:
        chosen = np.asarray(asked)
        if isinstance(asked, pd.Series) and not _in_order(asked.index, labels.index):
            rows = _find_cells(as_names(labels.index), as_names(asked.index), "the mask")
            chosen = np.append(chosen, False)[rows]
        if chosen.shape != (len(labels),) or not chosen.any():
            raise InputError(f"A mask of cells needs {len(labels):,} values, some of them true.")
    else:
        listed = np.array(list(dict.fromkeys(read_names(asked))), object)
        rows = _find_cells(as_names(labels.index), listed, "--cells")
        chosen = rows >= 0
        if len(missing := np.delete(listed, rows[chosen])):
            notes.append(f"{len(missing):,} names in --cells match nothing: {some(missing)}.")
    notes.append(f"Kept the {chosen.sum():,} cells that --cells names.")
    return np.flatnonzero(chosen)


def _in_order(mask: pd.Index, cells: pd.Index) -> bool:
    """Whether a mask goes by position: it has the cells' names in order, or the data has none."""
    unnamed = np.array_equal(as_names(cells), as_names(range(len(cells))))
    numbered = mask.equals(pd.RangeIndex(len(mask)))
    return mask.equals(cells) or numbered or (unnamed and mask.dtype.kind not in "iu")


def _with_label(labels: pd.DataFrame, name: str, wanted: str) -> np.ndarray:
    codes, levels = pd.factorize(column(labels, name, "--cells"))
    index = NameIndex(levels)
    # A label may itself hold a comma, as in "CD4-positive, alpha-beta T cell".
    asked = [wanted] if index.find([wanted])[0] >= 0 else split_commas(wanted) or [wanted]
    found = index.find(asked)
    if (found < 0).any():
        absent = some(np.array(asked, object)[found < 0])
        raise InputError(f"No cell has {name} {absent}; choose from {some(sorted(levels), 15)}.")
    return np.isin(codes, found)
