"""Writers of tables that arrive in batches. None holds more than a few batches at once."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from html import escape
from itertools import chain
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from daskgrn.io.ahead import map_ahead
from daskgrn.io.lines import (
    FLOAT32,
    FLOAT64,
    ROUNDED,
    TEXT,
    WORTH_COMPILING,
    Texts,
    format_plainly,
    format_quickly,
)
from daskgrn.io.names import as_names, escape_formula

_FIELDS_AT_ONCE = 1 << 19  # their text stays in the processor's cache
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# A spreadsheet may split on any of these, whatever the file's own separator.
_NEEDS_QUOTES = re.compile('[\t,;"\r\n]')
_Part = tuple[pd.DataFrame, Texts, bool]


def write_delimited(
    batches: Iterable[pd.DataFrame],
    stream: IO[bytes],
    separator: str,
    *,
    header: bool = True,
    for_spreadsheets: bool = True,
    precise: bool = False,
) -> int:
    """Write a table as text, and return its number of rows.

    For spreadsheets, a name that would run as a formula gets an apostrophe before it.
    float32 columns read back exactly; float64 ones get 7 digits or, if `precise`, 15.
    """
    first, batches = _peek(batches)
    spell = _for_spreadsheet if for_spreadsheets else _quoted
    if header:
        stream.write((separator.join(map(spell, first.columns)) + "\n").encode())
    lines = _Lines(["", *[separator] * (first.shape[1] - 1), "\n"], spell, precise)
    rows = 0
    for part, text in lines.of(batches):
        stream.write(text)
        rows += len(part)
    return rows


def write_matrix(
    blocks: Iterable[np.ndarray], genes: np.ndarray, stream: IO[bytes], separator: str
) -> None:
    """Write a square float32 matrix, given as blocks of whole rows, with genes on both sides."""
    names = [_for_spreadsheet(gene) for gene in genes]
    stream.write((separator.join(["gene", *names]) + "\n").encode())
    texts, between = Texts(names), Texts(["", *[separator] * len(names), "\n"])
    kinds = np.array([TEXT, *[FLOAT32] * len(names)], np.int8)
    format_lines = format_quickly if len(names) ** 2 > WORTH_COMPILING else format_plainly

    def format_block(numbered: tuple[int, np.ndarray]) -> Any:
        start, block = numbered
        fields = np.empty((len(kinds), len(block)))
        fields[0], fields[1:] = np.arange(start, start + len(block)), block.T
        return format_lines(fields, kinds, texts, between)

    def numbered() -> Iterator[tuple[int, np.ndarray]]:
        start = 0
        for block in blocks:
            yield start, block
            start += len(block)

    for text in map_ahead(format_block, numbered()):
        stream.write(text)


def write_parquet(
    batches: Iterable[pd.DataFrame], stream: IO[bytes], about: Mapping[str, Any]
) -> int:
    """Write Parquet, with `about` as JSON under the key "daskgrn", and return the number of rows.

    pandas shows it as the table's `attrs["daskgrn"]`.
    """
    import pyarrow.parquet as pq

    first, batches = _peek(batches)
    text = [name for name, column in first.items() if not _is_numeric(column)]
    schema = pa.schema(
        [(name, pa.string() if name in text else first[name].dtype.name) for name in first],
        {"daskgrn": json.dumps(about), "PANDAS_ATTRS": json.dumps({"daskgrn": about})},
    )

    def to_arrow(batch: pd.DataFrame) -> pa.Table:
        return pa.table([pa.array(batch[f.name]).cast(f.type) for f in schema], schema=schema)

    rows = 0
    with pq.ParquetWriter(stream, schema, compression="zstd", use_dictionary=text) as writer:
        for table in map_ahead(to_arrow, batches):
            writer.write_table(table)
            rows += len(table)
    return rows


def write_graphml(batches: Iterable[pd.DataFrame], stream: IO[bytes]) -> int:
    """Write an undirected graph of `gene_a` and `gene_b`, and return its number of edges."""
    first, batches = _peek(batches)
    ends = ["gene_a", "gene_b"]
    # GraphML has no missing number, and a run without a posterior has a column of them.
    keys = [key for key in first if key not in ends and (first.empty or first[key].notna().any())]
    head = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        '<key id="name" for="node" attr.name="name" attr.type="string"/>',
    ]
    between = ['<edge source="', '" target="', '">']
    for key in keys:
        kind = {"f": "double", "i": "int", "u": "int"}.get(first[key].dtype.kind, "string")
        head.append(f'<key id="{key}" for="edge" attr.name="{key}" attr.type="{kind}"/>')
        between[-1] += f'<data key="{key}">'
        between.append("</data>")
    between[-1] += "</edge>\n"
    stream.write("\n".join([*head, '<graph edgedefault="undirected">\n']).encode())
    declared: set[str] = set()
    rows = 0
    for part, text in _Lines(between, _xml).of(batch[ends + keys] for batch in batches):
        genes = dict.fromkeys(chain.from_iterable(as_names(part[end].unique()) for end in ends))
        for name in (_xml(gene) for gene in genes if gene not in declared):
            stream.write(f'<node id="{name}"><data key="name">{name}</data></node>\n'.encode())
        declared.update(genes)
        stream.write(text)
        rows += len(part)
    stream.write(b"</graph>\n</graphml>\n")
    return rows


class _Lines:
    """Formats batches' rows, with fixed text between their fields."""

    def __init__(
        self, between: Sequence[str], spell: Callable[[str], str], precise: bool = False
    ) -> None:
        self._wide_kind = FLOAT64 if precise else ROUNDED
        self._between, self._spell = Texts(between), spell
        self._categories: list[pd.Index] = []
        self._texts = Texts([])
        self._fields = 0

    def of(self, batches: Iterable[pd.DataFrame]) -> Iterator[tuple[pd.DataFrame, Any]]:
        return map_ahead(self._format, self._parts(batches))

    def _parts(self, batches: Iterable[pd.DataFrame]) -> Iterator[_Part]:
        for batch in batches:
            self._fields += batch.size
            text = [name for name, column in batch.items() if not _is_numeric(column)]
            if plain := [name for name in text if batch[name].dtype != "category"]:
                batch = batch.astype(dict.fromkeys(plain, "category"))
            categories = [batch[name].cat.categories for name in text]
            known = len(categories) == len(self._categories)
            if not (known and all(map(pd.Index.equals, categories, self._categories, strict=True))):
                # A missing value has the code -1, so each column's texts begin with an empty one.
                names = chain.from_iterable(["", *as_names(each)] for each in categories)
                self._categories, self._texts = categories, Texts(list(map(self._spell, names)))
            step = _FIELDS_AT_ONCE // batch.shape[1]
            for start in range(0, len(batch), step):
                yield batch.iloc[start : start + step], self._texts, self._fields > WORTH_COMPILING

    def _format(self, piece: _Part) -> tuple[pd.DataFrame, Any]:
        part, texts, many = piece
        fields, kinds = np.empty(part.shape[::-1]), np.empty(part.shape[1], np.int8)
        offset = 1
        for at, (_, column) in enumerate(part.items()):
            if _is_numeric(column):
                fields[at] = column.to_numpy()
                floats = {"float32": FLOAT32, "float64": self._wide_kind}
                kinds[at] = floats.get(column.dtype.name, FLOAT64)
            else:
                fields[at], kinds[at] = column.array.codes, TEXT
                fields[at] += offset
                offset += len(column.array.categories) + 1
        format_lines = format_quickly if many else format_plainly
        return part, format_lines(fields, kinds, texts, self._between)


def _peek(batches: Iterable[pd.DataFrame]) -> tuple[pd.DataFrame, Iterator[pd.DataFrame]]:
    """The first row of the first batch, of which there must be one, and all the batches."""
    rest = iter(batches)
    first = next(rest)
    return first.iloc[:1].copy(), chain([first], rest)


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if _NEEDS_QUOTES.search(name) else name


def _for_spreadsheet(name: str) -> str:
    return _quoted(escape_formula(name))


def _xml(text: str) -> str:
    text = escape(_NOT_IN_XML.sub("\ufffd", text))
    return text.replace("\n", "&#10;").replace("\r", "&#13;").replace("\t", "&#9;")
