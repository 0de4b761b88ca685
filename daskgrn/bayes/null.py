"""The null f0, fitted by mode matching (Efron 2007; Schwartzman 2008)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from daskgrn.bayes.sample import Sample
from daskgrn.errors import InputError

# A few stray low values would otherwise stretch the bins and set the null's width.
_LOW_TRIM = 0.001
_NODES_PER_BIN = 16


class FitError(InputError):
    """No null can be fitted to these statistics, so they have no posterior."""


@dataclass(frozen=True)
class Normal:
    mean: float
    sd: float

    default_bins = 15

    @property
    def mode(self) -> float:
        return self.mean

    def log_density(self, t: np.ndarray) -> np.ndarray:
        return -0.5 * self.standardise(t) ** 2 - math.log(self.sd * math.sqrt(2 * math.pi))

    def upper_tail(self, t: np.ndarray) -> np.ndarray:
        return special.ndtr(-self.standardise(t))

    def standardise(self, t: np.ndarray) -> np.ndarray:
        return (t - self.mean) / self.sd

    def unstandardise(self, x: np.ndarray) -> np.ndarray:
        return self.mean + self.sd * x

    @classmethod
    def match(cls, edges: np.ndarray, counts: np.ndarray) -> Normal:
        """ln f0 = a + b t + c t²."""
        centre, span = edges.mean(), edges[-1] - edges[0]
        t, widths = _nodes((edges - centre) / span)
        linear, square = _poisson_regression(counts, widths, t, t**2)
        if not square < 0:
            raise _no_peak("normal")
        return cls(float(centre - span * linear / (2 * square)), float(span / (-2 * square) ** 0.5))


@dataclass(frozen=True)
class Gamma:
    shape: float
    scale: float

    default_bins = 20

    @property
    def mode(self) -> float:
        return max(self.shape - 1, 0) * self.scale

    def log_density(self, t: np.ndarray) -> np.ndarray:
        x = np.maximum(t, 0) / self.scale
        constant = math.lgamma(self.shape) + math.log(self.scale)
        return np.where(t > 0, special.xlogy(self.shape - 1, x) - x - constant, -np.inf)

    def upper_tail(self, t: np.ndarray) -> np.ndarray:
        return special.gammaincc(self.shape, np.maximum(t, 0) / self.scale)

    def standardise(self, t: np.ndarray) -> np.ndarray:
        """Wilson and Hilferty's cube root: nearly N(0, 1), and finite however large t is."""
        root = np.cbrt(np.maximum(t, 0) / (self.shape * self.scale))
        return (root - 1 + 1 / (9 * self.shape)) * 3 * self.shape**0.5

    def unstandardise(self, x: np.ndarray) -> np.ndarray:
        root = x / (3 * self.shape**0.5) + 1 - 1 / (9 * self.shape)
        return self.shape * self.scale * root**3

    @classmethod
    def match(cls, edges: np.ndarray, counts: np.ndarray) -> Gamma:
        """ln f0 = a + b t + c ln t, integrated over ln t because f0 may have a pole at 0."""
        log_t, widths = _nodes(np.log(edges / edges[-1]))
        t = np.exp(log_t)
        linear, power = _poisson_regression(counts, widths * t, t, log_t)
        if not (linear < 0 and power > -1):
            raise _no_peak("gamma")
        return cls(float(power + 1), float(-edges[-1] / linear))


Null = Normal | Gamma
FAMILIES: dict[str, type[Normal] | type[Gamma]] = {"normal": Normal, "gamma": Gamma}


def match_mode(
    sample: Sample, family: str, bins: int, fraction: float, largest_pi0: float
) -> tuple[Null, float]:
    """The null that fits the histogram of the lowest `fraction`, and the pi0 that it implies."""
    low, high = sample.quantile(_LOW_TRIM * fraction), sample.quantile(fraction)
    edges = np.linspace(low, high, bins + 1)
    counts = sample.histogram(edges)
    distinct = np.count_nonzero((sample.values >= low) & (sample.values <= high))
    if distinct < 10 or np.count_nonzero(counts) < 4:
        raise FitError(
            f"the lowest {fraction:.0%} of the scores are tied at too few values to show a null"
        )
    null = FAMILIES[family].match(edges, counts)
    above_low, above_high = null.upper_tail(edges[[0, -1]])
    pi0 = counts.sum() / sample.size / max(above_low - above_high, 1e-9)
    if pi0 > largest_pi0:
        raise FitError(
            f"a {family} null does not describe the lowest {fraction:.0%} of the scores: "
            f"it implies that the share of null pairs, pi0, is {pi0:.3g}"
        )
    return null, float(pi0)


def _no_peak(family: str) -> FitError:
    return FitError(f"the histogram of the scores has no peak that a {family} null could match")


def _nodes(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Midpoints [bin, node] and widths [bin, 1] for integrating over each bin."""
    widths = np.diff(edges)[:, None] / _NODES_PER_BIN
    return edges[:-1, None] + widths * (np.arange(_NODES_PER_BIN) + 0.5), widths


def _poisson_regression(
    counts: np.ndarray, widths: np.ndarray, *statistics: np.ndarray
) -> np.ndarray:
    """The slopes b for counts ~ Poisson(∫ exp(a + b · statistics)), by Fisher scoring."""
    design = np.stack([np.ones_like(statistics[0]), *statistics], axis=-1)
    shares = counts / counts.sum()

    def evaluate(beta: np.ndarray) -> tuple[np.ndarray, float]:
        mass = widths * np.exp(np.clip(design @ beta, -300, 300))
        return mass, shares @ np.log(mass.sum(axis=1)) - mass.sum()

    beta = np.zeros(design.shape[-1])
    mass, likelihood = evaluate(beta)
    for _ in range(100):
        expected = mass.sum(axis=1)
        means = np.einsum("bn,bns->bs", mass, design) / expected[:, None]
        gradient = means.T @ (shares - expected)
        step = np.linalg.lstsq((means.T * expected) @ means, gradient, rcond=None)[0]
        if gradient @ step < 1e-12:
            return beta[1:]
        while (trial := evaluate(beta + step))[1] < likelihood:
            step /= 2
        beta += step
        mass, likelihood = trial
    raise FitError("the regression that fits the null did not converge on these scores")
