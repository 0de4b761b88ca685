"""ln(x / y) in plain arithmetic, because a loop that calls the C library's log cannot vectorise.

Scale y by the power of two that brings it nearest to x; then ln(x / y) = k ln 2 + 2 atanh(t),
with t = (x - y) / (x + y) and |t| < 0.21. The error is relative even where x is close to y,
so nearly independent genes lose no digits. Both arguments must be positive normal numbers.
"""

import math

import numpy as np

from daskgrn.jit import helper

_LN2 = math.log(2)


@helper
def log_ratio(x: float, y: float) -> float:
    y_bits = np.float64(y).view(np.int64)
    k = (np.float64(x).view(np.int64) - y_bits + (1 << 51)) >> 52
    near = np.int64(y_bits + (k << 52)).view(np.float64)
    t = (x - near) / (x + near)
    s = t * t
    s2 = s * s
    # Two interleaved halves of the series halve the chain of dependent steps.
    even = 2 + s2 * (2 / 5 + s2 * (2 / 9 + s2 * (2 / 13 + s2 * (2 / 17))))
    odd = 2 / 3 + s2 * (2 / 7 + s2 * (2 / 11 + s2 * (2 / 15 + s2 * (2 / 19))))
    return float(np.int32(k) * _LN2 + t * (even + s * odd))


@helper
def log_ratio32(x: np.float32, y: np.float32) -> np.float32:
    f = np.float32
    y_bits = f(y).view(np.int32)
    k = np.int32(np.int32(f(x).view(np.int32) - y_bits + (1 << 22)) >> 23)
    near = np.int32(y_bits + (k << 23)).view(np.float32)
    t = (x - near) / (x + near)
    s = t * t
    return f(k) * f(_LN2) + t * (f(2) + s * (f(2 / 3) + s * (f(2 / 5) + s * (f(2 / 7)))))
