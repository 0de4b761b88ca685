"""The one reader of delimited text: it finds the table in a file and yields its fields as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from daskgrn.errors import InputError
from daskgrn.io.headings import edge_ends, heads_labels
from daskgrn.io.location import Location
from daskgrn.io.numbers import is_number

_SEPARATORS = "\t;,|"  # a tie goes to the earlier: commas may be decimal
_COMMENTS = ("#", "!", "```", "sep=")
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 1 << 18


class Row(NamedTuple):
    line: int
    fields: list[str]
    """Trimmed, and without empty ones at the end."""


@dataclass(frozen=True)
class Chunk:
    """Whole lines of a table's body."""

    text: str
    first_line: int


@contextmanager
def open_table(location: Location, *, spaces_separate: bool = True) -> Iterator[TextTable]:
    """Open UTF-8 text with any line ends. It is read once, so a pipe will do."""
    if location.suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{location.name} is a spreadsheet; save the sheet as CSV UTF-8")
    with location.reading("text"), location.open() as stream:
        try:
            with io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
                yield TextTable(location.name, text, spaces_separate)
        except UnicodeDecodeError:
            raise InputError(f"{location.name} is not UTF-8 text; save it as CSV UTF-8") from None


class TextTable:
    """A table's shape, judged from its first lines, and then its body."""

    def __init__(self, name: str, text: IO[str], spaces_separate: bool) -> None:
        self.name = name
        self._text = text
        self._lines = _first_lines(text)
        if any("\0" in line for line in self._lines[:1]):
            raise InputError(f"{name} is not UTF-8 text; save it as CSV UTF-8")
        self.separator = _separator(self._lines, spaces_separate)
        rows = list(self.rows(Chunk("".join(self._lines), 1), strict=False))
        body = [row for row in rows if not row.fields[0].startswith(_COMMENTS)]
        if not body:
            raise InputError(f"{name} is empty; check the step that wrote it")
        width = _usual([len(row.fields) for row in body])
        for row in rows[: rows.index(body[0])]:
            if self.separator == " " and row.fields[0] == "#" and len(row.fields) > 1:
                row.fields[:2] = ["#" + row.fields[1]]  # as NumPy writes a header
        titles = 0
        while rows[titles] is not body[-1] and _is_title(rows[titles], rows[titles + 1], width):
            titles += 1
        self.titles = titles
        """How many lines of text stand above the table."""
        self.head = [rows[titles], *(row for row in body if row.line > rows[titles].line)]
        """The first rows, from the header if there is one."""
        self.width = max(width, len(self.head[0].fields))

    def chunks(self, *, header: bool, characters: int = -1) -> Iterator[Chunk]:
        """The body, in pieces of about this size."""
        if len(self.head) <= header:
            raise InputError(f"{self.name} has a header but no rows; check the step that wrote it")
        line = self.head[header].line
        start = "".join(self._lines[line - 1 :])
        while text := start + self._text.read(characters) + self._text.readline():
            yield Chunk(text, line)
            line += text.count("\n")
            start = ""

    def rows(self, chunk: Chunk, *, strict: bool = True) -> Iterator[Row]:
        """The rows that hold anything, with their line numbers: slow, but takes any shape."""
        reader = csv.reader(
            io.StringIO(chunk.text), delimiter=self.separator, skipinitialspace=True, strict=strict
        )
        line = chunk.first_line
        try:
            for fields in reader:
                fields = [field.strip() for field in fields]
                while fields and not fields[-1]:
                    fields.pop()
                if fields:
                    yield Row(line, fields)
                line = chunk.first_line + reader.line_num
        except csv.Error:
            raise InputError(
                f"{self.name}, line {line}: a quote is not closed at the end of its field; "
                "close or remove it"
            ) from None

    def columns(self, chunk: Chunk, *, pad: bool = False) -> list[pa.Array]:
        """A chunk's fields, untrimmed. Short rows are an error, or with `pad` end in blanks."""
        columns = self._even_columns(chunk.text)
        if columns is not None:
            return columns
        rows = []
        for line, fields in self._body_rows(chunk):
            if len(fields) > self.width or (len(fields) < self.width and not pad):
                raise InputError(
                    f"{self.name}, line {line} ({fields[0][:40]!r}): {len(fields):,} fields where "
                    f"{self.width:,} are expected; look for a missing value or a stray separator"
                )
            rows.append(fields + [""] * (self.width - len(fields)))
        transposed = zip(*rows, strict=True) if rows else [()] * self.width
        return [pa.array(column, pa.string()) for column in transposed]

    def line_of(self, chunk: Chunk, row: int) -> int:
        """The line on which a row of `columns` stands."""
        return next(islice(self._body_rows(chunk), row, None)).line

    def _body_rows(self, chunk: Chunk) -> Iterator[Row]:
        for row in self.rows(chunk):
            if len(row.fields) == self.width or not row.fields[0].startswith(_COMMENTS):
                yield row

    def _even_columns(self, text: str) -> list[pa.Array] | None:
        """The quick way, for rows that all have the same number of fields."""
        quoted = '"' in text
        if quoted and (f'{self.separator} "' in text or text.count('"') % 2):
            return None
        first = next(csv.reader([text[: text.find("\n") + 1] or text], delimiter=self.separator))
        names = [str(at) for at in range(max(len(first), self.width))]
        data = text.encode()
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(data),
                arrow_csv.ReadOptions(
                    column_names=names, block_size=min(len(data) + 1, 1 << 30), use_threads=False
                ),
                arrow_csv.ParseOptions(delimiter=self.separator, newlines_in_values=quoted),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
        if not all(pc.all(_blank(column)).as_py() for column in columns[self.width :]):
            return None
        del columns[self.width :]
        blank = _blank(columns[0])
        for column in columns[1:]:
            if not blank.true_count:
                return columns
            blank = pc.and_(blank, _blank(column))
        return [column.filter(pc.invert(blank)) for column in columns]


def _blank(fields: pa.Array) -> pa.Array:
    return pc.equal(pc.utf8_trim_whitespace(fields), "")


def _first_lines(text: IO[str]) -> list[str]:
    lines: list[str] = []
    filled = characters = 0
    while filled < (_SAMPLE_LINES if characters < _SAMPLE_CHARACTERS else 12):
        if not (line := text.readline()):
            break
        lines.append(line)
        characters += len(line)
        filled += _holds_data(line)
    return lines


def _holds_data(line: str) -> bool:
    return bool(line.strip(_SEPARATORS + ' "\n')) and not line.startswith(_COMMENTS)


def _separator(lines: list[str], spaces_separate: bool) -> str:
    """The separator that splits the most lines into the same number of fields."""
    lines = [re.sub(r'"[^"]*"', "q", line) for line in lines if _holds_data(line)]
    last_half = lines[len(lines) // 2 :]

    def agreement(separator: str) -> int:
        if 2 * sum(separator in line.strip(" ") for line in last_half) < len(last_half):
            return 0
        counts = [line.count(separator) for line in lines]
        usual = _usual(counts)
        missing_corner = usual > 1 and usual - 1 in counts
        return usual and counts.count(usual) + missing_corner

    if not lines:
        return ","
    best = max(_SEPARATORS, key=agreement)
    only_decimal = best == "," and not any(re.search(r"\D,|,\D", line) for line in lines)
    if agreement(best) and not (
        only_decimal and spaces_separate and agreement(" ") >= agreement(",")
    ):
        return best
    # Names may hold spaces, so in a list these separate only what is quoted.
    spaces_separate |= lines[-1].startswith("q q")
    return " " if spaces_separate and agreement(" ") else ","


def _usual(counts: list[int]) -> int:
    """The commonest count among those of the later lines, which are past any titles."""
    frequency = Counter(counts)
    return max(counts[len(counts) // 2 :], key=lambda count: (frequency[count], count))


def _is_title(row: Row, below: Row, width: int) -> bool:
    fields = row.fields
    header_below = not any(map(is_number, below.fields[:50])) and (
        heads_labels(below.fields[0]) or edge_ends(below.fields[:50]) is not None
    )
    if fields[0].startswith(_COMMENTS):  # the last comment may be the header
        return len(fields) != width or header_below or below.fields[0].startswith(_COMMENTS)
    filled = sum(map(bool, fields))
    if header_below and "" in fields[1:] and all(below.fields[1:]):
        return True  # names of groups of columns
    if filled > 2:
        few = filled <= width // 2 or (filled < width - 1 and header_below)
        return few and not any(map(is_number, fields[1:]))
    if filled < width - 1:
        return True
    # What is left could be a header without its corner cell.
    return len(fields) < width and (header_below or len(below.fields) < width)
