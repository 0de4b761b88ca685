"""Benjamini–Hochberg q-values of z against the theoretical null, N(0, 1)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


def q_values(z: ArrayLike, values: ArrayLike, counts: ArrayLike) -> np.ndarray:
    """One-sided q-values of `z`, among all tests: ascending `values`, seen `counts` times each.

    q(z) is the least, over thresholds t ≤ z, of tests · P(N(0, 1) ≥ t) / (tests at t or above).

    >>> q_values([3.0, 0.0], values=[0.0, 3.0], counts=[99, 1]).round(3)
    array([0.135, 0.5  ])
    """
    z, counts = np.asarray(z, np.float64), np.asarray(counts)
    values, counts = np.asarray(values, np.float64)[counts > 0], counts[counts > 0]
    if not len(values):
        return np.full(z.shape, np.nan)
    share_above = np.cumsum(counts[::-1])[::-1] / counts.sum()
    steps = np.minimum.accumulate(special.ndtr(-values) / share_above)
    bounds = np.concatenate([[1.0], steps, [0.0]])
    # Between two values, z keeps its own p-value and takes the rank of the upper one.
    upper = np.searchsorted(values, z)
    own = special.ndtr(-z) / share_above[np.minimum(upper, len(values) - 1)]
    return np.clip(own, bounds[upper + 1], bounds[upper])
