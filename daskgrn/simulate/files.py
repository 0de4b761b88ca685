"""Writing a simulation: its expression, with the truth and the cells' times beside it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from daskgrn.errors import InputError
from daskgrn.io.atomic import replacing
from daskgrn.io.names import escape_formula
from daskgrn.simulate.experiments import Simulation


class Files(NamedTuple):
    expression: Path
    truth: Path
    cells: Path


def file_names(path: str | os.PathLike[str]) -> Files:
    """Where `write` puts each part, once it is checked that it can."""
    path = Path(path).expanduser()
    name = re.fullmatch(r"(.+)\.((tsv|csv|txt)(\.gz)?|h5ad)", path.name, re.IGNORECASE)
    if not name:
        raise InputError(f"Cannot tell the format of {path}: end it in .tsv, .csv or .h5ad.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write into: create it first.")
    return Files(path, *(path.with_name(f"{name[1]}.{part}.tsv") for part in ("truth", "cells")))


def write(simulation: Simulation, path: str | os.PathLike[str]) -> Files:
    """Write NAME.tsv, .csv (genes in rows; either may end in .gz) or .h5ad, and NAME.truth.tsv.

    A time course also gets NAME.cells.tsv.
    """
    files = file_names(path)
    if files.expression.suffix.lower() == ".h5ad":
        _write_h5ad(simulation, files.expression)
    else:
        _write_text(simulation.expression.T.rename(index=escape_formula), files.expression)
    ends = simulation.truth[["regulator", "target"]].map(escape_formula)
    _write_text(ends.assign(sign=simulation.truth["sign"]).set_index("regulator"), files.truth)
    if len(simulation.cells.columns):
        _write_text(simulation.cells, files.cells)
    return files


def _write_text(table: pd.DataFrame, path: Path) -> None:
    name = path.name.lower()
    separator = "," if name.endswith((".csv", ".csv.gz")) else "\t"
    with replacing(path) as temporary:
        table.to_csv(temporary, sep=separator, compression="gzip" if name.endswith(".gz") else None)


def _write_h5ad(simulation: Simulation, path: Path) -> None:
    import anndata

    genes = pd.DataFrame(index=simulation.expression.columns)
    data = anndata.AnnData(simulation.expression.to_numpy(), simulation.cells.copy(), genes)
    with replacing(path) as temporary:
        data.write_h5ad(temporary)
