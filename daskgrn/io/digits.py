"""The compiled form of `lines.format_plainly`, several times faster than a CSV library writes."""

import numpy as np

from daskgrn.io.lines import FLOAT32, TEXT
from daskgrn.jit import kernel, scalar_helper

_LOWEST_POWER = -330
_POWERS = np.array([float(f"1e{power}") for power in range(_LOWEST_POWER, 310)])
_DIGIT_PAIRS = np.frombuffer("".join(f"{n:02}" for n in range(100)).encode(), np.uint8)
_ZERO, _POINT, _MINUS, _PLUS, _E, _I, _N, _F = b"0.-+einf"


@kernel
def fill(
    out: np.ndarray,
    fields: np.ndarray,
    kinds: np.ndarray,
    texts: np.ndarray,
    text_starts: np.ndarray,
    between: np.ndarray,
    between_starts: np.ndarray,
) -> int:
    """Write the lines into `out`, and return their length."""
    columns, rows = fields.shape
    bits = fields.view(np.int64)
    at = 0
    for row in range(rows):
        for column in range(columns + 1):
            for source in range(between_starts[column], between_starts[column + 1]):
                out[np.uint64(at)] = between[np.uint64(source)]
                at += 1
            if column == columns:
                break
            value = fields[column, row]
            if kinds[column] == TEXT:
                for source in range(text_starts[int(value)], text_starts[int(value) + 1]):
                    out[np.uint64(at)] = texts[np.uint64(source)]
                    at += 1
            elif value == value:
                binary_exponent = ((bits[column, row] >> 52) & 0x7FF) - 1023
                at = _put_number(out, at, value, binary_exponent, int(kinds[column]))
    return at


@scalar_helper
def _decimal(value: float, binary_exponent: int, count: int) -> tuple[int, int]:
    """A positive number's first `count` digits as an integer, and the first one's power of ten."""
    exponent = (binary_exponent * 78913) >> 18  # floor(binary_exponent * log10(2))
    while value < _POWERS[exponent - _LOWEST_POWER]:  # subnormal numbers
        exponent -= 1
    exponent += value >= _POWERS[exponent + 1 - _LOWEST_POWER]
    if count == FLOAT32:
        scaled = value * _POWERS[6 - exponent - _LOWEST_POWER]
        unit = _POWERS[exponent - 6 - _LOWEST_POWER]
        seven, eight, nine = np.rint(scaled), np.rint(scaled * 10), np.rint(scaled * 100)
        if np.float32(eight * (unit * 0.1)) == value:
            nine = eight * 10
        if np.float32(seven * unit) == value:
            nine = seven * 100
        digits = int(nine)
    else:
        spare = 100 if exponent < -290 else 0  # 10 ** (count - exponent) would overflow
        scaled = value * _POWERS[spare - _LOWEST_POWER]
        digits = int(np.rint(scaled * _POWERS[count - 1 - exponent - spare - _LOWEST_POWER]))
    if digits >= _POWERS[count - _LOWEST_POWER]:  # rounded up to the next power of ten
        return digits // 10, exponent + 1
    return digits, exponent


@scalar_helper
def _put_number(out: np.ndarray, at: int, value: float, binary_exponent: int, count: int) -> int:
    """Write a number as %g does, to an odd count of digits, and return where it ends.

    Unsigned positions spare numba's check for negative ones.
    """
    out[np.uint64(at)] = _MINUS
    at += value < 0
    value = abs(value)
    if value == 1 or value == 0:
        out[np.uint64(at)] = _ZERO + int(value)
        return at + 1
    if value == np.inf:
        out[at], out[at + 1], out[at + 2] = _I, _N, _F
        return at + 3
    digits, exponent = _decimal(value, binary_exponent, count)
    scientific = exponent < -4 or exponent >= count
    whole = 1 if scientific else exponent + 1
    if whole <= 0:
        for zero in range(5):
            out[np.uint64(at + zero)] = _ZERO
        point, first = at + 1, at + 2 - whole
    else:
        point, first = at + whole, at + 1
    rest = np.uint64(digits)
    for place in range(first + count - 2, first, -2):
        pair = rest % np.uint64(100) * np.uint64(2)
        rest //= np.uint64(100)
        out[np.uint64(place)] = _DIGIT_PAIRS[pair]
        out[np.uint64(place + 1)] = _DIGIT_PAIRS[pair + np.uint64(1)]
    out[np.uint64(first)] = np.uint64(_ZERO) + rest
    for place in range(at, at + whole):  # make room for the point
        out[np.uint64(place)] = out[np.uint64(place + 1)]
    out[np.uint64(point)] = _POINT
    at = first + count
    while out[np.uint64(at - 1)] == _ZERO:
        at -= 1
    at -= at - 1 == point
    if not scientific:
        return at
    out[at], out[at + 1] = _E, _MINUS if exponent < 0 else _PLUS
    exponent = abs(exponent)
    out[at + 2] = _ZERO + exponent // 100
    at += 2 + (exponent >= 100)
    out[at], out[at + 1] = _ZERO + exponent // 10 % 10, _ZERO + exponent % 10
    return at + 2
