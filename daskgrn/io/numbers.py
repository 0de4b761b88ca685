"""Text to numbers, with a decimal point or a decimal comma."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"
_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"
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

    def __init__(self) -> None:
        self._first_comma: str | None = None
        self._commas_are_decimal = False
        self._fractions_with_points = False

    def parse(self, fields: pa.Array) -> np.ndarray:
        """Correctly rounded float64, with NaN for whatever is not a number."""
        try:
            values = pc.cast(fields, pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return self._parse_untidy(pc.utf8_trim_whitespace(fields))
        if not self._fractions_with_points:
            self._fractions_with_points = bool((values != np.rint(values)).any())
        return values

    def _parse_untidy(self, fields: pa.Array) -> np.ndarray:
        fields = pc.if_else(pc.match_substring_regex(fields, f"^{_NUMBER}$"), fields, "nan")
        self._fractions_with_points |= bool(pc.any(pc.match_substring(fields, ".")).as_py())
        if len(commas := fields.filter(pc.match_substring(fields, ","))):
            self._first_comma = self._first_comma or commas[0].as_py()
            if not self._commas_are_decimal:
                grouped = pc.match_substring_regex(commas, _THOUSANDS)
                self._commas_are_decimal = not pc.all(grouped).as_py()
            fields = pc.replace_substring(fields, ",", ".")
        return pc.cast(fields, pa.float64()).to_numpy()

    def doubt(self) -> str | None:
        """What is ambiguous about the numbers parsed so far, and the fix."""
        if self._first_comma is None:
            return None
        fix = "save the numbers with decimal points and no thousands separators"
        if self._fractions_with_points:
            return (
                f"some numbers have a comma, such as {self._first_comma}, and some a point; {fix}"
            )
        if not self._commas_are_decimal:
            return f"the comma in {self._first_comma} could mark decimals or thousands; {fix}"
        return None
