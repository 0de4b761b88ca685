"""Rows of names and numbers as bytes of text.

A line is between[0], field 0, between[1], field 1, ..., and the last of `between`. `fields` is
float64, columns x rows, and `kinds` says how each column is written. NaN is left empty.
"""

from collections.abc import Sequence

import numpy as np

TEXT = 0
"""A position in `texts`."""
FLOAT32 = 9
"""Seven to nine digits: as many as it takes to read back the same float32."""
ROUNDED, FLOAT64 = 7, 15
"""That many digits."""
WORTH_COMPILING = 1 << 17
"""With fewer fields than this, loading the kernel costs more than it saves."""
_NUMBER_BYTES = 24


class Texts:
    """Strings that rows refer to by position."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.strings = texts
        encoded = [text.encode() for text in texts]
        self.bytes = np.frombuffer(bytearray(b"".join(encoded)), np.uint8)
        self.starts = np.cumsum([0, *map(len, encoded)])


def format_plainly(fields: np.ndarray, kinds: np.ndarray, texts: Texts, between: Texts) -> bytes:
    def spell(value: float, kind: int) -> str:
        if kind == TEXT:
            return texts.strings[int(value)]
        if value != value:
            return ""
        for digits in (7, 8) if kind == FLOAT32 else ():
            if float(np.float32(rounded := float(f"{value:.{digits}g}"))) == value:
                return f"{rounded + 0:.9g}"
        return f"{value + 0:.{kind}g}"  # adding 0 turns -0 into 0

    *before, end = between.strings
    layout = list(zip(before, kinds.tolist(), strict=True))
    lines = (
        "".join(text + spell(value, kind) for (text, kind), value in zip(layout, row, strict=True))
        for row in fields.T.tolist()
    )
    return "".join(line + end for line in lines).encode()


def format_quickly(
    fields: np.ndarray, kinds: np.ndarray, texts: Texts, between: Texts
) -> memoryview:
    from daskgrn.io.digits import fill

    is_text, lengths = kinds == TEXT, np.diff(texts.starts)
    size = fields.shape[1] * (len(between.bytes) + _NUMBER_BYTES * np.count_nonzero(~is_text))
    size += lengths[fields[is_text].astype(np.intp)].sum()
    out = np.empty(size + _NUMBER_BYTES, np.uint8)
    strings = texts.bytes, texts.starts, between.bytes, between.starts
    return out[: fill(out, fields, kinds, *strings)].data
