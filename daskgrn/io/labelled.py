"""Tables of numbers with labels around them: what text, Parquet and DataFrames share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from daskgrn.errors import InputError
from daskgrn.io.dataset import Dataset, Layer, Matrix
from daskgrn.io.extras import find_extras
from daskgrn.io.headings import heads_annotation, heads_labels, heads_numeric_annotation, kind_named
from daskgrn.io.matrices import in_memory
from daskgrn.io.names import NameIndex, as_names, printable, some, unique_genes
from daskgrn.io.numbers import fault, is_missing, is_number, is_text
from daskgrn.io.orientation import judge, names_cell, orient, refuse_transposed

_GENES_LIKE_HEADINGS = ("TF", "Tf", "IDS", "Ids")


@dataclass(frozen=True)
class Roles:
    """What each column of a table is for, by position."""

    labels: int | None
    gene_names: int | None
    dropped: list[int]
    numbers: list[int]


def assign_roles(
    name: str,
    header: Sequence[str],
    textual: Sequence[bool],
    first_values: Callable[[int], Sequence[str]],
    gene_names: str | None,
    drop_columns: Sequence[str],
    notes: list[str],
    *,
    find_labels: bool = True,
) -> Roles:
    """Find the column of labels, and stop at any other column of text."""
    dropped = _columns_named(name, header, drop_columns, "--drop-columns")
    named = _columns_named(name, header, [gene_names] if gene_names else [], "--gene-names")
    rest = sorted(set(range(len(header))) - {*dropped, *named})
    text = [at for at in rest if textual[at]]
    labels = None
    if find_labels and rest:
        first = rest[0]
        headed = heads_labels(header[first]) and header[first] not in _GENES_LIKE_HEADINGS
        headed |= stands_apart(header[first], [header[at] for at in rest[1:10]])
        if textual[first] or headed or _counts_rows(first_values(first)):
            labels = first
        elif text and heads_labels(header[text[0]]):
            labels = text[0]
    if text := [at for at in text if at != labels]:
        listed = ",".join([*drop_columns, *(header[at] or str(at + 1) for at in text[:8])])
        listed = listed if listed.replace(",", "").isidentifier() else repr(listed)
        example = next(filter(is_text, first_values(text[0])), "")
        fix = f"leave it out with --drop-columns {listed}"
        if kind_named(header[text[0]]) == "genes":
            fix = f"name the genes by it with --gene-names {header[text[0]]!r}, or {fix}"
        raise InputError(
            f"{name} has text, such as {example[:40]!r}, in column{'s' * (len(text) > 1)} "
            f"{some(header[at] or at + 1 for at in text)}; {fix}"
        )

    def describes(at: int) -> bool:
        empty = heads_annotation(header[at]) and all(map(is_missing, first_values(at)))
        return empty or heads_numeric_annotation(header[at])

    if described := [at for at in rest if at != labels and describes(at)]:
        notes.append(
            f"Left out columns that are no expression: {some(header[at] for at in described)}."
        )
        dropped += described
    numbers = [at for at in rest if at != labels and at not in described]
    if not numbers:
        raise InputError(
            f"{name} has no columns of numbers; separate its fields by tabs, commas or semicolons"
        )
    return Roles(labels, named[0] if named else None, dropped, numbers)


def _columns_named(
    name: str, header: Sequence[str], wanted: Sequence[str], option: str
) -> list[int]:
    if not wanted:
        return []
    found = NameIndex(header).find(wanted)
    for number, column in enumerate(wanted):
        if found[number] < 0 and column.isdecimal() and 0 < int(column) <= len(header):
            found[number] = int(column) - 1
        elif found[number] < 0:
            raise InputError(
                f"{name} has no column {printable(column)} for {option}; it has {some(header)}"
            )
    return found.tolist()


def stands_apart(corner: str, labels: Sequence[str]) -> bool:
    """Whether a word heads the names of cells, so that the numbers beside it are genes' ids."""
    return (
        corner.isalpha()
        and not names_cell(corner)
        and len(labels) >= 3
        and all(map(names_cell, labels))
    )


def _counts_rows(values: Sequence[str]) -> bool:
    """Whether values run 0, 1, 2... or 1, 2, 3..., for longer than a gene's would by chance."""
    return len(values) >= 8 and any(
        all(value == str(number) for number, value in enumerate(values, start)) for start in (0, 1)
    )


def place(
    row: str | None, column: str, rows: Any, columns: Any, corner: str, genes_in: str | None
) -> str:
    """A value's gene and cell, or its row and column while the orientation is unknown."""
    words = {"rows": ("gene", "cell"), "columns": ("cell", "gene"), None: ("row", "column")}
    across, down = words[genes_in or judge(rows, columns, corner)[0]]
    where = f"{down} {printable(column)}"
    return where if row is None else f"{across} {printable(row)}, {where}"


def labelled_dataset(
    description: str,
    values: Any,
    rows: np.ndarray | None,
    columns: np.ndarray | None,
    genes_in: str,
    notes: list[str],
    *,
    gene_names: np.ndarray | None = None,
    dropped: dict[str, Any] | None = None,
) -> Dataset:
    """A dataset from a table whose orientation is known. Dropped columns describe its rows."""
    if gene_names is not None and genes_in != "rows":
        raise InputError("--gene-names names a column, so genes must be in rows; leave it out")
    genes, cells = (rows, columns) if genes_in == "rows" else (columns, rows)
    values, ids = values.T if genes_in == "rows" else values, None
    metadata = dropped if genes_in == "columns" and dropped else {}
    extra_cells, extra_genes = find_extras(values, cells, genes, notes)
    if gene_names is not None:
        genes, ids = gene_names, genes
    if cells is not None and extra_cells.any():
        values, cells = values[~extra_cells], cells[~extra_cells]
        metadata = {key: column[~extra_cells] for key, column in metadata.items()}
    if genes is not None and extra_genes.any():
        values, genes = values[:, ~extra_genes], genes[~extra_genes]
        ids = None if ids is None else ids[~extra_genes]
    matrix = in_memory(values)
    return plain_dataset(description, matrix, genes, cells, notes, ids=ids, metadata=metadata)


def plain_dataset(
    description: str,
    matrix: Matrix,
    genes: np.ndarray | None,
    cells: np.ndarray | None,
    notes: list[str],
    *,
    ids: np.ndarray | None = None,
    metadata: dict[str, Any] | None = None,
) -> Dataset:
    """A dataset of one matrix. Genes and cells without names are numbered."""
    cells = _numbered("cell", matrix.shape[0]) if cells is None else cells
    genes = _numbered("gene", matrix.shape[1]) if genes is None else genes
    obs = pd.DataFrame(metadata or None, index=pd.Index(cells))
    layer = Layer(matrix, unique_genes(genes, ids, notes), ids)
    return Dataset(description, {"X": layer}, obs, notes=notes)


def _numbered(kind: str, count: int) -> np.ndarray:
    return as_names(f"{kind}_{number}" for number in range(1, count + 1))


def from_frame(
    frame: pd.DataFrame,
    file: str | None,
    *,
    genes_in: str | None,
    gene_names: str | None,
    drop_columns: Sequence[str],
) -> Dataset:
    """A DataFrame, whose cells are rows by default, or a Parquet file, whose labels must say."""
    name = file or "the DataFrame"
    if frame.empty:
        raise InputError(f"{name} is empty; check the step that made it")
    header = as_names(frame.columns)
    numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes])

    def first_values(at: int) -> list[str]:
        return list(as_names(frame.iloc[:50, at]))

    textual = [not plain and is_text_column(first_values(at)) for at, plain in enumerate(numeric)]
    indexed = frame.index.name is not None or frame.index.dtype.kind not in "iu"
    # In memory, a first column of text is more likely a cell type than the cells' names.
    find_labels = not indexed and (file is not None or heads_labels(header[0]))
    notes: list[str] = []
    roles = assign_roles(
        name,
        list(header),
        textual,
        first_values,
        gene_names,
        drop_columns,
        notes,
        find_labels=find_labels,
    )
    labels = frame.index if roles.labels is None else frame.iloc[:, roles.labels]
    rows, columns, corner = as_names(labels), header[roles.numbers], as_names([labels.name])[0]
    names = None if roles.gene_names is None else as_names(frame.iloc[:, roles.gene_names])
    if names is not None:
        genes_in = genes_in or "rows"
    if file is not None:
        genes_in = orient(name, rows, columns, corner, genes_in, notes)
    elif genes_in is None:
        refuse_transposed(name, rows, columns, corner)
        genes_in = "columns"
    body = frame if len(roles.numbers) == len(header) else frame.iloc[:, roles.numbers]
    for at in np.flatnonzero(~numeric[roles.numbers]):
        fields = as_names(body.iloc[:, at])
        for row, field in zip(rows, fields, strict=True):
            if not is_number(field.strip()) or "," in field:
                where = place(row, columns[at], rows, columns, corner, genes_in)
                raise InputError(f"{name}, {where}: {fault(field)}")
    return labelled_dataset(
        f"Parquet file {file}" if file else "DataFrame",
        _values(body),
        rows,
        columns,
        genes_in,
        notes,
        gene_names=names,
        dropped={header[at]: frame.iloc[:, at].to_numpy() for at in roles.dropped},
    )


def is_text_column(fields: Sequence[str]) -> bool:
    """Whether text is the rule in a column, and not a slip."""
    return sum(map(is_text, fields)) > sum(map(is_number, fields))


def _values(frame: pd.DataFrame) -> Any:
    dtypes = set(frame.dtypes)
    if all(isinstance(dtype, pd.SparseDtype) for dtype in dtypes):
        return _sparse_values(frame)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return frame.to_numpy(np.result_type(*dtypes))
    return frame.to_numpy(np.float64, na_value=np.nan)


def _sparse_values(frame: pd.DataFrame) -> Any:
    """Entries that are not stored count as 0, unless zeros are stored: then they are the fill.

    pandas 3 gives the fill value NaN to frames made from a SciPy matrix, whose gaps are zeros.
    """
    arrays = [column.array for _, column in frame.items()]
    stores_zeros = any((array.sp_values == 0).any() for array in arrays)
    arrays = [
        array
        if (not stores_zeros if pd.isna(array.fill_value) else array.fill_value == 0)
        else pd.arrays.SparseArray(array.to_dense(), fill_value=0)
        for array in arrays
    ]
    data = np.concatenate([array.sp_values for array in arrays])
    indices = np.concatenate([array.sp_index.to_int_index().indices for array in arrays])
    indptr = np.cumsum([0, *(len(array.sp_values) for array in arrays)])
    return sparse.csc_array((data, indices, indptr), shape=frame.shape)
