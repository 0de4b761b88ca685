"""Two tables that make z cheap: the null moments of a term of G, and gamma quantiles."""

from functools import cache

import numpy as np
from scipy import special

# Expected counts are looked up by the top bits of their float32: 128 steps for each doubling.
DROPPED_BITS = 16
SMALLEST_EXPECTED, LARGEST_EXPECTED = np.float32(2.0**-24), np.float32(2.0**12)
FIRST_SLOT = int(SMALLEST_EXPECTED.view(np.int32)) >> DROPPED_BITS

STEPS = 8
LOWEST_LOG, HIGHEST_LOG_SHAPE, HIGHEST_LOG_RATIO = -16, 8, 20


@cache
def deviance_moments() -> np.ndarray:
    """[slot, 2]: mean and variance of 2 (O ln(O / E) - O + E) for O ~ Poisson(E)."""
    last = int(LARGEST_EXPECTED.view(np.int32)) >> DROPPED_BITS
    slots = np.arange(FIRST_SLOT, last + 1, dtype=np.int32)
    expected = (slots << DROPPED_BITS | 1 << (DROPPED_BITS - 1)).view(np.float32).astype(float)
    # Series in 1 / E, good to 1e-4 where the sums below leave off.
    mean = 1 + 1 / (6 * expected) + 1 / (6 * expected**2)
    variance = 2 + 2 / (3 * expected) + 4 / (3 * expected**2)
    small = expected < 40
    e, o = expected[small, None], np.arange(100)
    log_ratio = np.log(np.maximum(o, 1)) - np.log(e)
    chance = np.exp(o * np.log(e) - e - special.gammaln(o + 1))
    term = 2 * (o * log_ratio - o + e)
    mean[small] = (chance * term).sum(axis=1)
    variance[small] = (chance * term**2).sum(axis=1) - mean[small] ** 2
    return np.column_stack([mean, variance]).astype(np.float32)


@cache
def quantile_corrections() -> np.ndarray:
    """[ln shape, ln(G / mean)]: the normal quantile of a gamma, less its signed root deviance.

    The root is the quantile's limit for a large shape. What is left is small and smooth, so it
    interpolates well, even for the tiny shapes of rare genes where cube-root formulas fail.
    """
    shape = np.exp(_axis(HIGHEST_LOG_SHAPE))[:, None]
    log_ratio = _axis(HIGHEST_LOG_RATIO)
    shape, x = np.broadcast_arrays(shape, shape * np.exp(log_ratio))
    root = np.sign(log_ratio) * np.sqrt(2 * shape * (np.expm1(log_ratio) - log_ratio))
    corrections = np.empty_like(root)

    lower, upper = (root < 0) & (root > -30), (root >= 0) & (root < 30)
    corrections[lower] = special.ndtri(special.gammainc(shape[lower], x[lower])) - root[lower]
    corrections[upper] = -special.ndtri(special.gammaincc(shape[upper], x[upper])) - root[upper]
    # Where the tail underflows, its saddle-point form is exact to many digits.
    far = ~(lower | upper)
    k, r = shape[far], root[far]
    stirling = special.gammaln(k) - (k - 0.5) * np.log(k) + k - 0.5 * np.log(2 * np.pi)
    corrections[far] = (np.log((x[far] - k) / np.sqrt(k) / r) + stirling) / r
    return corrections.astype(np.float32)


def _axis(highest: int) -> np.ndarray:
    """One step past the highest value, so that interpolating at the highest stays inside."""
    return np.arange(LOWEST_LOG * STEPS, highest * STEPS + 2) / STEPS
