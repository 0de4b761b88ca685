"""Lists of names, edge lists and metadata, from text, Parquet or memory."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from daskgrn.errors import InputError
from daskgrn.io.delimited import TextTable, open_table
from daskgrn.io.headings import edge_ends, heads_annotation, heads_labels, kind_named
from daskgrn.io.location import Location
from daskgrn.io.names import NameIndex, as_names, cleaned, printable, some
from daskgrn.io.numbers import NumberParser, fault, is_number, is_text
from daskgrn.io.orientation import is_identifier

Source = str | os.PathLike[str]
PARQUET_SUFFIXES = (".parquet", ".pq")
_VALUE_HEADINGS = ("value", "importance", "edgeweight", "weight", "score", "combined_score")


@dataclass(frozen=True)
class _Columns:
    """A whole table. Columns from text are strings; others keep their numeric type."""

    name: str
    header: list[str] | None
    columns: list[pa.Array]
    place: Callable[[int], str]
    separator: str = ","

    def names(self, column: int) -> np.ndarray:
        fields = pc.fill_null(pc.cast(self.columns[column], pa.string()), "").dictionary_encode()
        distinct = as_names(map(cleaned, fields.dictionary.to_pylist()))
        return distinct[fields.indices.to_numpy()]

    def is_numeric(self, column: int) -> bool:
        if not pa.types.is_string(self.columns[column].type):
            return self.columns[column].null_count < max(1, len(self.columns[column]))
        fields = self.columns[column][:200]
        sample = [field.strip() for field in fields.to_pylist()]
        return sum(map(is_number, sample)) >= max(1, sum(map(is_text, sample)))

    def numbers(self, column: int) -> np.ndarray:
        fields, parser = self.columns[column], NumberParser(self.separator)
        if pa.types.is_string(fields.type):
            values = parser.parse(fields)
        else:
            values = fields.to_numpy(zero_copy_only=False)
        if len(bad := np.flatnonzero(~np.isfinite(values))):
            field = fields[int(bad[0])].as_py()
            problem = fault("" if field is None else str(field).strip())
            raise InputError(f"{self.name}, {self.place(int(bad[0]))}: {problem}")
        if doubt := parser.doubt():
            raise InputError(f"{self.name}: {doubt}")
        return values.astype(np.float64)


def read_names(source: Source | Iterable[str]) -> list[str]:
    """A list of genes or cells: one a line, all on one line, or a column of a table.

    >>> read_names(["Sox2", " Nanog ", ""])
    ['Sox2', 'Nanog']
    """
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        return [name.strip() for name in as_names(source) if name.strip()]
    if isinstance(source, pd.DataFrame) or Location.of(source).suffix in PARQUET_SUFFIXES:
        table = _read(source, _list_has_header)
        return read_names(table.names(_column_of_names(table.header or [])))
    with open_table(Location.of(source), spaces_separate=False) as text:
        header = _header(text, _list_has_header)
        rows = [
            row.fields
            for chunk in text.chunks(header=header is not None)
            for row in text.rows(chunk)
            if not row.fields[0].startswith("#")
        ]
    if header is None and len(rows) == 1:
        return read_names(rows[0] if len(rows[0]) > 1 else rows[0][0].split())
    if header is None and text.separator != "\t" and len(set(map(len, rows))) > 1:
        return read_names(name for fields in rows for name in fields)  # a list that wraps
    at = _column_of_names(header or [])
    return read_names(cleaned(fields[at]) for fields in rows if at < len(fields))


def _list_has_header(rows: list[list[str]]) -> bool:
    first = rows[0]
    if first[0] in ("TF", "Tf") and len(first) == 1:  # transferrin: an unmatched name costs less
        return False
    return heads_labels(first[0]) or first in (["x"], ["V1"]) or any(map(kind_named, first[1:]))


def _column_of_names(header: list[str]) -> int:
    if header[:2] in (["", "x"], ["", "0"], ["", "V1"]):  # a vector from R or pandas
        return 1
    return next((at for at, heading in enumerate(header) if kind_named(heading)), 0)


def read_edge_list(
    source: Source | pd.DataFrame,
    *,
    column: str | None = None,
    words: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """Edges as `gene_a` and `gene_b`, with `value` if there is a column of numbers.

    `column` names that column, or gives its number from 1 where there is no header. A column made
    only of `words` (in lower case, such as "true" or "+") stands in if there are no numbers.
    The headings of the columns used are in `attrs["headings"]`.

    >>> read_edge_list(pd.DataFrame({"target": ["Nanog"], "TF": ["Sox2"], "importance": [2.5]}))
      gene_a gene_b  value
    0   Sox2  Nanog    2.5
    """
    table = _read(source, _edges_have_header)
    header = table.header or [str(at + 1) for at in range(len(table.columns))]
    used = list(range(len(header)))
    textual = [at for at in used if not table.is_numeric(at)]
    if header[0] in ("", "Unnamed: 0") and len(used) > 2 and (0 not in textual or len(textual) > 2):
        del used[0]  # the names of the rows
    if len(used) < 2:
        raise InputError(f"{table.name} has one column; an edge list needs two genes in each row")
    textual = [at for at in textual if at in used]
    if ".sif" in table.name.lower() and len(used) == 3:  # Cytoscape's: gene, relation, gene
        del used[1], textual[1:2]
    ends = edge_ends(header) or (textual if len(textual) > 1 else used)[:2]
    if any(at not in textual and (table.numbers(at) % 1).any() for at in ends):
        raise InputError(
            f"{table.name} has scores where genes should be; give two genes in each row"
        )
    edges = pd.DataFrame({"gene_a": table.names(ends[0]), "gene_b": table.names(ends[1])})
    if len(unnamed := np.flatnonzero((edges["gene_a"] == "") | (edges["gene_b"] == ""))):
        place = table.place(int(unnamed[0]))
        raise InputError(f"{table.name}, {place}: an edge lacks a gene; name it or remove the row")
    others = [at for at in used if at not in ends]
    if column is not None:
        found = NameIndex([header[at] for at in others]).find([column])[0]
        if found < 0:
            choices = some([header[at] for at in others], 12) or "none"
            raise InputError(f"{table.name} has no column {printable(column)}; it has: {choices}")
        others = [others[found]]
    elif table.header is None:  # later columns could hold anything, such as PubMed ids
        others = [at for at in others if at == ends[1] + 1]
    value = None
    if numeric := [at for at in others if at not in textual]:
        value = _value_column(table, header, numeric)
        edges["value"] = table.numbers(value)
    elif (worded := _worded_column(table, others, words or {})) is not None:
        value, edges["value"] = worded
    elif column is not None:
        value, edges["value"] = others[0], table.numbers(others[0])
    edges.attrs["headings"] = [header[at] for at in (*ends, value) if at is not None]
    return edges


def _worded_column(
    table: _Columns, candidates: list[int], words: Mapping[str, float]
) -> tuple[int, np.ndarray] | None:
    for at in candidates if words else ():
        codes, distinct = pd.factorize(table.names(at))
        if all(word.casefold() in words for word in distinct):
            return at, np.array([words[word.casefold()] for word in distinct], np.float64)[codes]
    return None


def _edges_have_header(rows: list[list[str]]) -> bool:
    first = rows[0]
    named = edge_ends(first) is not None and not any(map(is_number, first[2:]))
    # Gene1 and Gene2 may be genes, in which case others are called Gene3 and so on.
    stem = first[0].rstrip("0123456789")
    if named and stem != first[0] and len(first) == 2:
        named = not any(row[0].rstrip("0123456789") == stem for row in rows[1:])
    if named or all(map(heads_labels, first[:2])) or not first[0]:
        return True
    # Text over numbers is a heading, unless it stands beside genes: then it is a slip.
    below = {field for row in rows[1:] for field in row}
    beside_genes = any(field in below or is_identifier(field) for field in first[:2])
    return not beside_genes and _text_over_numbers(rows)


def _value_column(table: _Columns, header: list[str], numeric: list[int]) -> int:
    """The column named like a weight, or else the one that the rows are ranked by, or the first."""
    for at in numeric:
        if header[at].lower() in _VALUE_HEADINGS:
            return at
    if header[:2] == ["gene_a", "gene_b"] and len(numeric) > 1:
        for at in numeric:
            values = NumberParser().parse(pc.cast(table.columns[at][:5000].drop_null(), "string"))
            if (values[1:] <= values[:-1]).all():
                return at
    return numeric[0]


def read_metadata(source: Source | pd.DataFrame) -> pd.DataFrame:
    """Cells' metadata or genes' labels, as strings indexed by the first column.

    A missing value is "". Without a header the columns are called column2, column3 and so on.

    >>> read_metadata(pd.DataFrame({"cell": ["c1", "c2"], "day": [0, 3]})).loc["c2", "day"]
    '3'
    """
    table = _read(source, _metadata_has_header)
    header = table.header or [f"column{at + 1}" for at in range(len(table.columns))]
    if len(header) < 2:
        raise InputError(f"{table.name} has one column; it needs names, then a column of labels")
    key = _key_column(table, header)
    columns: dict[str, np.ndarray] = {}
    for at in range(len(header)):
        if at == key or not (at or header[at]):
            continue
        usable = header[at] and header[at] not in columns
        columns[header[at] if usable else f"column{at + 1}"] = table.names(at)
    return pd.DataFrame(columns, index=pd.Index(table.names(key), name=header[key] or None))


def _key_column(table: _Columns, header: list[str]) -> int:
    """The first column, unless it is no list of names and another is headed like one."""

    def lists_names(at: int) -> bool:
        return not table.is_numeric(at) and len(table.columns[at].unique()) == len(
            table.columns[at]
        )

    if lists_names(0) or (kind_named(header[0]) and header[0].lower().startswith(("cell", "gene"))):
        return 0
    return next((at for at, name in enumerate(header) if kind_named(name) and lists_names(at)), 0)


def _metadata_has_header(rows: list[list[str]]) -> bool:
    first = rows[0]
    if heads_labels(first[0]) or (_text_over_numbers(rows) and not is_identifier(first[0])):
        return True
    below = [[row[at] for row in rows[1:] if at < len(row)] for at in range(len(first))]
    if is_identifier(first[0]) or any(first[at] in below[at] for at in range(1, len(first))):
        return False
    numbered = [any(map(str.isdigit, name)) for name in (first[0], *below[0])]
    stands_apart = len(numbered) > 3 and not numbered[0] and all(numbered[1:])
    identified = bool(below[0]) and is_identifier(below[0][0])
    return stands_apart or identified or any(map(heads_annotation, first))


def _text_over_numbers(rows: list[list[str]]) -> bool:
    for at, heading in enumerate(rows[0]):
        below = [row[at] for row in rows[1:] if at < len(row)]
        if is_text(heading) and 2 * sum(map(is_number, below)) > len(below):
            return True
    return False


def _header(text: TextTable, is_header: Callable[[list[list[str]]], bool]) -> list[str] | None:
    """One heading for each column, or None if the first row is data."""
    first, *rest = (row.fields for row in text.head)
    first = [first[0].lstrip("# "), *first[1:]]
    if len(first) == text.width - 1 and first[0]:
        # R leaves out the corner cell; but this may be a row of data that lacks its last value.
        recurs = any(set(first) & set(row) for row in rest)
        shifted = [first, *(row[1:] for row in rest if row[1:])]
        if not (recurs or is_identifier(first[0])) or (is_header(shifted) and len(first) > 2):
            return ["", *first]
    return first + [""] * (text.width - len(first)) if is_header([first, *rest]) else None


def _read(source: Source | pd.DataFrame, is_header: Callable[[list[list[str]]], bool]) -> _Columns:
    if isinstance(source, pd.DataFrame):
        return _from_frame("the table", source)
    location = Location.of(source)
    if location.suffix in PARQUET_SUFFIXES:
        return _from_frame(location.name, read_parquet(location))
    with open_table(location) as text:
        header = _header(text, is_header)
        if header is not None and len(text.head) == 1:
            return _Columns(text.name, header, [pa.array([], pa.string())] * text.width, str)
        (chunk,) = text.chunks(header=header is not None)
        columns = text.columns(chunk, pad=True)
    return _Columns(
        text.name, header, columns, lambda row: f"line {text.line_of(chunk, row)}", text.separator
    )


def read_parquet(location: Location) -> pd.DataFrame:
    import pyarrow.parquet as pq

    with location.reading("Parquet"), location.open() as stream:
        return pq.ParquetFile(stream).read(use_pandas_metadata=True).to_pandas()


def _from_frame(name: str, frame: pd.DataFrame) -> _Columns:
    header = list(as_names(frame.columns))
    columns = [_to_arrow(column) for _, column in frame.items()]
    index = frame.index
    if index.name is not None or not pd.api.types.is_integer_dtype(index.dtype):
        header[:0] = as_names(index.names)
        columns[:0] = [_to_arrow(index.get_level_values(at)) for at in range(index.nlevels)]
    return _Columns(name, header, columns, lambda row: f"row {row + 1}")


def _to_arrow(column: Any) -> pa.Array:
    if column.dtype.kind in "biuf":
        return pa.array(column)
    return pa.array(as_names(column), pa.string())
