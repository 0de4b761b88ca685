"""Text to numbers, with a decimal point or a decimal comma."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"
_THOUSANDS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "?"}
_is_number = re.compile(_NUMBER, re.ASCII).fullmatch


def is_number(field: str) -> bool:
    return bool(_is_number(field))


def is_missing(field: str) -> bool:
    return field.lower() in _MISSING


def is_text(field: str) -> bool:
    """Whether a field is neither a number nor a stand-in for one."""
    return not (is_number(field) or is_missing(field) or field.lower().lstrip("+-") == "inf")


def fault(field: str) -> str:
    """Why a field is no usable number, and the fix."""
    shown = repr(field[:40])
    if is_missing(field):
        value = f"a missing value ({shown})" if field else "a missing value"
        return f"{value}; fill it in, with 0 if nothing was detected, or remove its row or column"
    if re.fullmatch(r"[+-]?\d+([.,\s']\d+){2,}|[+-]?\d+[\s']\d{3}", field):
        return f"{shown} has thousands separators; save the numbers without them"
    return f"{shown} is not a finite number; correct it"


class NumberParser:
    """Parses one file's numbers, block by block, and remembers how they mark decimals."""

    def __init__(self, separator: str = ",") -> None:
        # Semicolons come from countries that write a thousand as 1.000.
        self._points_may_group = separator == ";"
        self._examples: dict[str, str] = {}
        self._decimal_marks: set[str] = set()
        self._has_whole_numbers = False

    def parse(self, fields: pa.Array) -> np.ndarray:
        """Correctly rounded float64, with NaN for whatever is not a number."""
        try:
            values = pc.cast(fields, pa.float64())
        except pa.ArrowInvalid:
            fields = pc.utf8_trim_whitespace(fields)
            fields = pc.if_else(pc.match_substring_regex(fields, f"^{_NUMBER}$"), fields, "nan")
            self._look_for(",", fields)
            values = pc.cast(pc.replace_substring(fields, ",", "."), pa.float64())
        self._look_for(".", fields)
        return values.to_numpy()

    def _look_for(self, mark: str, fields: pa.Array) -> None:
        if mark in self._decimal_marks or not len(fields):
            return
        if mark.encode() not in fields.buffers()[2].to_pybytes():  # far quicker than by field
            self._has_whole_numbers |= mark == "."
            return
        marked = fields.filter(pc.match_substring(fields, mark))
        if not len(marked):
            return
        self._examples.setdefault(mark, marked[0].as_py())
        self._has_whole_numbers |= pc.not_equal(fields, "0").true_count > 2 * len(marked)
        for sample in (marked[:100], marked):
            if pc.match_substring_regex(sample, _THOUSANDS).false_count:
                self._decimal_marks.add(mark)
                return

    def doubt(self) -> str | None:
        """What is ambiguous about the numbers parsed so far, and the fix."""
        comma, point = self._examples.get(","), self._examples.get(".")
        fix = "save the file with commas between fields and no thousands separators"
        if comma and point:
            return f"some numbers have a comma ({comma}) and some a point ({point}); {fix}"
        if self._decimal_marks:
            return None
        if comma or (point and self._points_may_group and self._has_whole_numbers):
            return f"the mark in {comma or point} could be for decimals or for thousands; {fix}"
        return None
