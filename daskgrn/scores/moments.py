"""The sums over blocks of scores from which each gene's context is fitted."""

import numpy as np

from daskgrn.jit import kernel
from daskgrn.logarithm import log_ratio
from daskgrn.scores.context import no_moments

_TILE = 16  # a cache line of float32
_LANES = 256


def puc_square(shares: np.ndarray, back: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """PUC = shares + back.T, with the moments of its rows and of its columns."""
    puc, flipped = np.empty_like(shares), np.empty_like(back)
    _add_transposed(shares, back, puc)
    _add_transposed(back, shares, flipped)
    rows, columns = no_moments(len(shares)), no_moments(len(back))
    _add_column_moments(flipped, *rows)
    _add_column_moments(puc, *columns)
    return puc, rows, columns


@kernel
def row_sums(scores: np.ndarray) -> np.ndarray:
    """[sum, sum of squares] of each row, in float64."""
    sums = np.zeros((2, len(scores)))
    # Sums in lanes of their own vectorise, and keep one order on every processor.
    totals, squares = np.zeros(_LANES), np.zeros(_LANES)
    for row in range(len(scores)):
        for start in range(0, scores.shape[1], _LANES):
            part = scores[row, start : start + _LANES]
            for lane in range(len(part)):
                totals[lane] += part[lane]
                squares[lane] += np.float64(part[lane]) * part[lane]
        for lane in range(_LANES):
            sums[0, row] += totals[lane]
            sums[1, row] += squares[lane]
            totals[lane] = squares[lane] = 0
    return sums


@kernel
def _add_transposed(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    rows, columns = a.shape
    # Rows of b lie 4 KiB apart and would evict each other, so a band is turned in a buffer.
    band = np.empty((_TILE, columns + _TILE), np.float32)
    for top in range(0, rows, _TILE):
        height = min(_TILE, rows - top)
        for column in range(columns):
            source = b[column, top:]
            for row in range(height):
                band[row, column] = source[row]
        for row in range(height):
            own, turned, total = a[top + row], band[row], out[top + row]
            for column in range(columns):
                total[column] = own[column] + turned[column]


@kernel
def _add_column_moments(
    scores: np.ndarray,
    positive: np.ndarray,
    total: np.ndarray,
    squares: np.ndarray,
    logs: np.ndarray,
    lowest: np.ndarray,
    highest: np.ndarray,
) -> None:
    # Four float32 scores multiply without overflow in float64, and then share one logarithm.
    product = np.ones(scores.shape[1])
    for index in range(len(scores)):
        row = scores[index]
        for column in range(len(row)):
            score = np.float64(row[column])
            positive[column] += score > 0
            total[column] += score
            squares[column] += score * score
        for column in range(len(row)):
            score = np.float64(row[column])
            product[column] *= score if score > 0 else 1.0
            lowest[column] = min(lowest[column], score if score > 0 else np.inf)
            highest[column] = max(highest[column], score)
        if index % 4 == 3 or index == len(scores) - 1:
            for column in range(len(row)):
                logs[column] += log_ratio(product[column], 1.0)
                product[column] = 1.0
