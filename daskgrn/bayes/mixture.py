"""The mixture density f, and the monotone ratio f0 / f."""

import numpy as np
from scipy import special
from threadpoolctl import threadpool_limits

from daskgrn.bayes.null import Null
from daskgrn.bayes.sample import Sample

# Lengths are in standard deviations of the null.
_BIN_WIDTH = 0.125
_LOWEST, _EVEN_UP_TO, _HIGHEST = -6.0, 8.0, 1e6
_RATIO_STEP, _RATIO_END = 1 / 32, 38.0  # f0 underflows beyond the end
# On this scale a log density bends by about 1, whatever the number of pairs. So one penalty
# serves all sizes: the spline follows full bins closely and pools the sparse ones.
_PENALTY = 2.0
_TAIL_CONFIDENCE = 0.98
_TINY = 1e-300


def smooth_histogram(sample: Sample, null: Null) -> tuple[np.ndarray, np.ndarray]:
    """Points t, and ln f at each: a cubic smoothing spline through the log counts.

    Bins are even on the null's z scale as far as a null pair can reach, and then widen, so
    a tail hundreds of standard deviations long costs no resolution where the posterior rises.
    """
    x = np.clip(null.standardise(sample.values[[0, -1]]), _LOWEST, _HIGHEST)
    low, high = np.minimum(x, _EVEN_UP_TO) + np.arcsinh(np.maximum(x - _EVEN_UP_TO, 0))
    # Empty bins past the largest value are evidence too: without them f turns up at the end.
    steps = np.arange(low, high + 1, _BIN_WIDTH / 2)
    t = null.unstandardise(
        np.minimum(steps, _EVEN_UP_TO) + np.sinh(np.maximum(steps - _EVEN_UP_TO, 0))
    )
    edges = t[::2]
    centres = t[1::2][: len(edges) - 1]
    # Smoothing the density of z, not of t, keeps a gamma's pole out of the spline.
    log_density = poisson_spline(
        sample.histogram(edges), np.diff(null.standardise(edges)), _PENALTY / _BIN_WIDTH**3
    )
    stretch = np.diff(null.standardise(edges)) / np.diff(edges)
    return centres, log_density + np.log(stretch / sample.size)


def roughness(knots: int) -> np.ndarray:
    """K such that g'Kg = ∫ g''² for the natural cubic spline through g at 0, 1, 2, ..."""
    second_difference = np.diff(np.eye(knots), 2, axis=0)
    inner = knots - 2
    overlap = (4 * np.eye(inner) + np.eye(inner, k=1) + np.eye(inner, k=-1)) / 6
    return second_difference.T @ np.linalg.solve(overlap, second_difference)


def poisson_spline(counts: np.ndarray, exposure: np.ndarray, penalty: float) -> np.ndarray:
    """The spline g that best explains counts ~ Poisson(exposure · e^g), less penalty/2 · ∫ g''².

    The problem is convex, so Newton's method with step halving cannot diverge.
    """
    # LAPACK's last bits depend on its number of threads, and a stored fit must not.
    with threadpool_limits(1, "blas"):
        return _newton(counts, exposure, penalty * roughness(len(counts)))


def _newton(counts: np.ndarray, exposure: np.ndarray, stiffness: np.ndarray) -> np.ndarray:
    def loss(g: np.ndarray) -> float:
        return exposure @ np.exp(np.minimum(g, 300)) - counts @ g + g @ stiffness @ g / 2

    g = np.log((counts + 0.1) / exposure)
    for _ in range(100):
        expected = exposure * np.exp(g)
        gradient = counts - expected - stiffness @ g
        step = np.linalg.solve(stiffness + np.diag(expected), gradient)
        if gradient @ step < 1e-4:
            return g + step
        before = loss(g)
        while loss(g + step) > before:
            step /= 2
        g = g + step
    return g


def monotone_ratio(
    sample: Sample, null: Null, points: np.ndarray, log_mixture: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Points t from the null's mode upwards, and a non-increasing ln(f0 / f) at each."""
    start = float(null.standardise(np.array(max(null.mode, points[0]))))
    t = null.unstandardise(np.arange(start, start + _RATIO_END, _RATIO_STEP))
    widths = np.gradient(t)
    log_f = np.interp(null.standardise(t), null.standardise(points), log_mixture)
    ratio = pool_rising_ratios(
        np.exp(null.log_density(t)) * widths, np.maximum(np.exp(log_f) * widths, _TINY)
    )
    floor = np.minimum.accumulate(_tail_ratio(sample, null, t))
    return t, np.log(np.maximum(np.maximum(ratio, floor), _TINY))


def _tail_ratio(sample: Sample, null: Null, t: np.ndarray) -> np.ndarray:
    """An upper confidence limit on (null pairs expected above t) / (pairs above t).

    A falling f0 / f is never below the ratio of the two tails. That matters only where f rests
    on a handful of values: the largest of any sample always looks denser than its null.
    """
    seen = np.maximum(sample.at_least(t), 1)
    return sample.size * null.upper_tail(t) / special.gammaincinv(seen, 1 - _TAIL_CONFIDENCE)


def pool_rising_ratios(numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
    """numerators / denominators, with neighbours pooled wherever the ratio would rise."""
    pools: list[tuple[float, float, int]] = []
    for top, bottom in zip(numerators.tolist(), denominators.tolist(), strict=True):
        length = 1
        while pools and top / bottom > pools[-1][0] / pools[-1][1]:
            earlier = pools.pop()
            top, bottom, length = top + earlier[0], bottom + earlier[1], length + earlier[2]
        pools.append((top, bottom, length))
    return np.repeat([top / bottom for top, bottom, _ in pools], [pool[2] for pool in pools])
