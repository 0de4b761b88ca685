"""An expression matrix in delimited text. It is parsed in pieces, and only non-zeros are kept."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from daskgrn.errors import InputError
from daskgrn.io.ahead import map_ahead
from daskgrn.io.dataset import Dataset
from daskgrn.io.delimited import Chunk, TextTable, open_table
from daskgrn.io.headings import heads_labels
from daskgrn.io.labelled import (
    Roles,
    assign_roles,
    is_text_column,
    labelled_dataset,
    place,
    stands_apart,
)
from daskgrn.io.location import Location
from daskgrn.io.matrices import from_places
from daskgrn.io.names import as_names, cleaned
from daskgrn.io.numbers import NumberParser, fault, is_number, is_text
from daskgrn.io.orientation import is_identifier, orient

_CHUNK_CHARACTERS = 1 << 23
_CHARACTERS_PER_COLUMN = 1000  # each column of each chunk has a fixed cost


@dataclass(frozen=True)
class _Piece:
    values: sparse.csr_array
    text: dict[int, np.ndarray]
    """The columns that are not numbers."""


def read_text(
    location: Location,
    *,
    genes_in: str | None,
    gene_names: str | None,
    drop_columns: Sequence[str],
) -> Dataset:
    with open_table(location) as table:
        header = _header(table)
        body = [row.fields for row in table.head[header is not None :]]

        def first_values(at: int) -> list[str]:
            return [fields[at] if at < len(fields) else "" for fields in body]

        chunks = table.chunks(
            header=header is not None,
            characters=min(max(_CHUNK_CHARACTERS, _CHARACTERS_PER_COLUMN * table.width), 1 << 26),
        )
        headings = header or [str(at + 1) for at in range(table.width)]
        textual = [
            any(map(is_text, values[:3])) and is_text_column(values)
            for values in map(first_values, range(table.width))
        ]
        textual[0] |= sum(map(is_text, first_values(0))) > 1  # stages such as 8, 16, 32 ICM
        notes = [f"Skipped the text above line {table.head[0].line}."] if table.titles else []
        roles = assign_roles(
            table.name, headings, textual, first_values, gene_names, drop_columns, notes
        )
        genes_in = genes_in or ("rows" if gene_names else None)
        reader = _BodyReader(table, roles, as_names(headings), genes_in)
        pieces = list(map_ahead(reader.parse, chunks))
    if doubt := reader.parser.doubt():
        raise InputError(f"{table.name}: {doubt}")
    text = {at: np.concatenate([piece.text[at] for piece in pieces]) for at in pieces[0].text}
    if header is None:
        notes.append("The first row holds numbers, so it was read as data, not as a header.")
    rows = None if roles.labels is None else text[roles.labels]
    columns = None if header is None else as_names(header)[roles.numbers]
    corner = "" if roles.labels is None else headings[roles.labels]
    names = None if roles.gene_names is None else text[roles.gene_names]
    return labelled_dataset(
        f"text file {table.name}",
        sparse.vstack([piece.values for piece in pieces], format="csr"),
        rows,
        columns,
        orient(table.name, rows, columns, corner, genes_in, notes),
        notes,
        gene_names=names,
        dropped={headings[at]: text[at] for at in roles.dropped},
    )


def _header(table: TextTable) -> list[str] | None:
    """One heading for each column, or None if the first row is data."""
    first, *rest = (row.fields for row in table.head)
    first = [cleaned(field) for field in (first[0].lstrip("# "), *first[1:])]
    if not rest:
        return first
    # R leaves out the corner cell. A name and then numbers is a short row of data instead.
    like_data = is_text(first[0]) and len(first) > 1 and not any(map(is_text, first[1:]))
    if len(first) == table.width - 1 and not (heads_labels(first[0]) or like_data):
        labels_last = is_number(rest[0][0]) and all(is_text(row[-1]) for row in rest[:3])
        numbered = [row[0] for row in rest[:3]] == ["1", "2", "3"]
        first = [*first, ""] if labels_last and not numbered else ["", *first]
    if len(first) < table.width:
        raise InputError(
            f"{table.name}, line {table.head[0].line}: {len(first):,} fields where the rows below "
            f"have {table.width:,}; give every column a name"
        )
    over_numbers = [top for top, field in zip(first, rest[0], strict=False) if is_number(field)]
    if not over_numbers and any(any(map(is_number, row[1:])) for row in rest[1:]):
        if any(map(is_text, rest[0][1:])):
            raise InputError(
                f"{table.name}, line {table.head[1].line}: a second row of text stands above the "
                "numbers; keep one header row"
            )
        over_numbers = first[1:]
    names = sum(map(is_text, over_numbers))
    if names > 1 or 2 * names >= len(over_numbers) or heads_labels(first[0]):
        return first
    counts = _ascends(first[1:]) and not is_identifier(first[0])
    return first if counts or stands_apart(first[0], [row[0] for row in rest]) else None


def _ascends(fields: list[str]) -> bool:
    """Whether a row of numbers counts the columns or gives their times."""
    if not all(field.isdecimal() for field in fields):
        return False
    steps = np.diff([float(field) for field in fields])
    return bool(len(steps) >= 5 and (steps >= 0).all() and (steps > 0).sum() >= 3)


class _BodyReader:
    def __init__(
        self, table: TextTable, roles: Roles, headings: np.ndarray, genes_in: str | None
    ) -> None:
        self.parser = NumberParser(table.separator)
        self._table, self._roles, self._headings, self._genes_in = table, roles, headings, genes_in

    def parse(self, chunk: Chunk) -> _Piece:
        roles = self._roles
        columns = self._table.columns(chunk)
        text = {
            at: as_names(map(cleaned, columns[at].to_pylist()))
            for at in (roles.labels, roles.gene_names, *roles.dropped)
            if at is not None
        }
        height = len(columns[0])
        fields = pa.concat_arrays([columns[at] for at in roles.numbers])
        del columns
        # Most fields are a bare 0, which is quicker to compare than to parse.
        places = np.flatnonzero(pc.not_equal(fields, "0").to_numpy(zero_copy_only=False))
        values = self.parser.parse(fields.take(places) if len(places) < len(fields) else fields)
        if not (finite := np.isfinite(values)).all():
            bad = places[~finite]
            first = int(bad[np.argmin(bad % height)])
            raise self._fault(chunk, text, *divmod(first, height), fields[first].as_py().strip())
        if not (stored := values != 0).all():
            places, values = places[stored], values[stored]
        with np.errstate(over="ignore"):
            narrow = values.astype(np.float32)
        values = narrow if (narrow == values).all() else values
        return _Piece(from_places(places, values, len(roles.numbers), height).T.tocsr(), text)

    def _fault(
        self, chunk: Chunk, text: dict[int, np.ndarray], column: int, row: int, field: str
    ) -> InputError:
        labels = self._roles.labels
        rows = None if labels is None else text[labels]
        columns = self._headings[self._roles.numbers]
        corner = "" if labels is None else self._headings[labels]
        label = None if rows is None else rows[row]
        where = place(label, columns[column], rows, columns, corner, self._genes_in)
        line = self._table.line_of(chunk, row)
        return InputError(f"{self._table.name}, line {line}, {where}: {fault(field)}")
