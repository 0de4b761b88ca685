"""The gamma distribution's upper tail for millions of values, at a tenth of SciPy's cost.

1 - Q(k, x) = x^k e^-x / Gamma(k + 1) * (1 + x / (k + 1) + x^2 / ((k + 1)(k + 2)) + ...).
SciPy takes the values where this would be slow, or lose digits.
"""

import numpy as np
from scipy import special

from daskgrn.jit import kernel

_LARGEST_X, _LARGEST_SHAPE, _SMALLEST_TAIL = 50.0, 100.0, 1e-4
_LANES = 128


def gamma_tail(shapes: np.ndarray, which: np.ndarray, x: np.ndarray) -> np.ndarray:
    """`scipy.special.gammaincc(shapes[which], x)`, to a relative 1e-9."""
    shape = np.broadcast_to(shapes[which], x.shape)
    tail = np.log(np.maximum(x, 1e-300))
    tail *= shape
    tail -= x
    tail -= special.gammaln(shapes + 1)[which]
    np.exp(tail, out=tail)
    tail[x == 0] = 0
    tail = np.ascontiguousarray(tail)
    _finish(np.array(shape, order="C").ravel(), np.ascontiguousarray(x).ravel(), tail.ravel())
    hard = np.nonzero(tail < _SMALLEST_TAIL)
    tail[hard] = special.gammaincc(shape[hard], x[hard])
    return tail


@kernel
def _finish(shapes: np.ndarray, values: np.ndarray, leading: np.ndarray) -> None:
    """Turn the series' leading factor into the tail, or into 0 where the series does not serve."""
    x, top, bottom = np.empty(_LANES), np.empty(_LANES), np.empty(_LANES)
    for start in range(0, len(values), _LANES):
        k, out = shapes[start : start + _LANES], leading[start : start + _LANES]
        largest = 0.0
        for i in range(len(k)):
            easy = values[start + i] <= _LARGEST_X and k[i] <= _LARGEST_SHAPE
            x[i] = values[start + i] if easy else -1.0
            top[i] = bottom[i] = 1.0
            largest = max(largest, x[i])
        # Horner's rule on a fraction, which needs no division until the end.
        for j in range(2 * int(largest / 2 + 3.75 * np.sqrt(largest) + 7), 0, -2):
            for i in range(len(k)):
                inner = bottom[i] * (k[i] + j)
                bottom[i] = inner * (k[i] + (j - 1))
                top[i] = bottom[i] + x[i] * (inner + x[i] * top[i])
        for i in range(len(k)):
            out[i] = 1 - out[i] * top[i] / bottom[i] if x[i] >= 0 else 0.0
