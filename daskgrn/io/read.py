"""One entry point for every kind of expression data."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from daskgrn.errors import InputError
from daskgrn.io import annotated, tenx
from daskgrn.io.dataset import Dataset
from daskgrn.io.labelled import from_frame, plain_dataset
from daskgrn.io.location import Location
from daskgrn.io.matrices import in_memory
from daskgrn.io.names import as_names
from daskgrn.io.stored import Container
from daskgrn.io.tables import PARQUET_SUFFIXES, read_parquet
from daskgrn.io.text import read_text

_HDF5_SUFFIXES = (".h5ad", ".h5", ".hdf5", ".loom")
_R_SUFFIXES = (".rds", ".rda", ".rdata", ".h5seurat", ".qs")


def read_dataset(
    data: Any,
    *,
    genes_in: str | None = None,
    gene_names: str | Sequence[str] | None = None,
    genome: str | None = None,
    drop_columns: Sequence[str] = (),
) -> Dataset:
    """Open a path, URL, AnnData, DataFrame, or dense or sparse array.

    `genes_in` is "rows" or "columns". A text or Parquet file's labels decide it by default, and in
    memory cells are rows. `gene_names` is the column that holds the names to show or, for an
    array, the names themselves. `genome` chooses among those of a 10x matrix. `drop_columns` are
    columns of a table that hold no expression; where cells are rows they become their metadata.

    >>> dataset = read_dataset(pd.DataFrame({"Sox2": [0, 3, 1], "Nanog": [2, 0, 0]}))
    >>> dataset.layers["X"].genes, dataset.layers["X"].matrix.shape
    (array(['Sox2', 'Nanog'], dtype=object), (3, 2))
    """
    if genes_in not in (None, "rows", "columns"):
        raise InputError(f"--genes-in is {genes_in!r}; it takes rows or columns")
    drop_columns = [drop_columns] if isinstance(drop_columns, str) else list(as_names(drop_columns))
    is_anndata = hasattr(data, "obs") and hasattr(data, "layers")
    if not (is_anndata or isinstance(data, str | os.PathLike | pd.DataFrame)):
        _refuse("an array", genome=genome, drop_columns=drop_columns)
        return _from_array(data, genes_in or "columns", gene_names)
    if not (gene_names is None or isinstance(gene_names, str)):
        raise InputError("gene_names takes a column's name; only an array takes a list of names")
    if is_anndata:
        _refuse("an AnnData", genome=genome, drop_columns=drop_columns)
        return annotated.from_anndata(data, genes_in=genes_in, gene_names=gene_names)
    if isinstance(data, pd.DataFrame):
        _refuse("a DataFrame", genome=genome)
        return from_frame(
            data, None, genes_in=genes_in, gene_names=gene_names, drop_columns=drop_columns
        )
    return _read_file(Location.of(data), genes_in, gene_names, genome, drop_columns)


def _read_file(
    location: Location,
    genes_in: str | None,
    gene_names: str | None,
    genome: str | None,
    drop_columns: list[str],
) -> Dataset:
    name, suffix, path = location.name, location.suffix, Path(location.address)
    is_folder = not location.is_url and path.is_dir()
    is_zarr = suffix == ".zarr" or (location.is_url and not suffix)
    if is_folder:
        is_zarr = (path / "zarr.json").exists() or (path / ".zgroup").exists()
    if is_zarr or (suffix in _HDF5_SUFFIXES and not is_folder):
        _refuse(name, drop_columns=drop_columns)
        return _read_container(Container(location, is_zarr), genes_in, gene_names, genome)
    if is_folder or suffix == ".mtx":
        if location.is_url:
            raise InputError(f"{name} is part of a 10x folder, which must be local; download it")
        _refuse("a 10x matrix", gene_names=gene_names, drop_columns=drop_columns)
        with location.reading("a 10x folder"):
            return tenx.read_folder(path, genome=genome)
    if suffix in _R_SUFFIXES:
        raise InputError(f"{name} is an R object; export its counts as h5ad, a 10x folder or CSV")
    _refuse(name, genome=genome)
    if suffix in PARQUET_SUFFIXES:
        frame = read_parquet(location)
        return from_frame(
            frame, name, genes_in=genes_in, gene_names=gene_names, drop_columns=drop_columns
        )
    return read_text(location, genes_in=genes_in, gene_names=gene_names, drop_columns=drop_columns)


def _read_container(
    container: Container, genes_in: str | None, gene_names: str | None, genome: str | None
) -> Dataset:
    name = container.location.name
    with container.open() as root:
        if "obs" in root and "var" in root:
            _refuse(name, genome=genome)
            return annotated.read_anndata(container, root, genes_in=genes_in, gene_names=gene_names)
        if container.is_zarr:
            raise InputError(f"{name} is a Zarr store but not an AnnData; name the expression data")
        if "row_attrs" in root and "matrix" in root:
            _refuse(name, genome=genome)
            return annotated.read_loom(container, root, gene_names=gene_names)
        if tenx.is_10x(root):
            _refuse("a 10x matrix", gene_names=gene_names)
            return tenx.read_hdf5(container, root, genome=genome)
    raise InputError(f"{name} is HDF5, but not h5ad, loom or a 10x matrix; save it as one of them")


def _from_array(data: Any, genes_in: str, gene_names: str | Sequence[str] | None) -> Dataset:
    if isinstance(data, list | tuple):
        try:
            data = np.array(data, dtype=np.float64)
        except TypeError, ValueError:
            raise InputError("the list is no table of numbers; give rows of equal length") from None
    if not hasattr(data, "dtype") or not hasattr(data, "shape"):
        raise InputError(
            f"cannot read a {type(data).__name__}; give a path, an AnnData, a pandas DataFrame, "
            "or a dense or sparse array"
        )
    matrix = in_memory(data, genes_in=genes_in)
    names = None if gene_names is None else as_names(gene_names)
    if isinstance(gene_names, str) or (names is not None and len(names) != matrix.shape[1]):
        raise InputError(f"gene_names must list one name for each of {matrix.shape[1]:,} genes")
    return plain_dataset("array", matrix, names, None, [])


def _refuse(what: str, **options: Any) -> None:
    """Stop at an option that this kind of input would otherwise ignore."""
    for option, value in options.items():
        if value:
            flag = "--" + option.replace("_", "-")
            raise InputError(f"{flag} does not apply to {what}; leave it out")
