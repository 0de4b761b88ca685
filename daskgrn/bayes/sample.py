"""Weighted points that can be counted into any bins."""

import numpy as np


class Sample:
    """Distinct ascending `values`, each seen `counts` times.

    A value stands for a cell of a fine histogram or for a run of ties, so its count is spread
    half way to its nearest neighbour. Otherwise, bins that hold 10 and 11 cells of a flat
    histogram would differ by a tenth.
    """

    def __init__(self, values: np.ndarray, counts: np.ndarray) -> None:
        self.values = values
        self._before = np.concatenate([[0.0], np.cumsum(counts, dtype=np.float64)])
        self.size = float(self._before[-1])
        gaps = np.diff(values)
        reach = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps)) / 2
        self._corners = np.column_stack([values - reach, values + reach]).ravel()
        self._cumulative = np.repeat(self._before, 2)[1:-1]

    def histogram(self, edges: np.ndarray) -> np.ndarray:
        return np.diff(np.interp(edges, self._corners, self._cumulative))

    def quantile(self, share: float) -> float:
        """The first value with `share` of the sample at or below it."""
        return float(self.values[np.searchsorted(self._before[1:], share * self.size)])

    def at_least(self, thresholds: np.ndarray) -> np.ndarray:
        return self.size - self._before[np.searchsorted(self.values, thresholds)]
