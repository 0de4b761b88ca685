"""The two-groups model: posterior = 1 − pi0 · f0(t) / f(t)."""

from dataclasses import asdict, dataclass, fields
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from daskgrn.bayes.mixture import monotone_ratio, smooth_histogram
from daskgrn.bayes.null import FAMILIES, FitError, Normal, Null, match_mode
from daskgrn.bayes.sample import Sample
from daskgrn.errors import InputError

FEWEST_PAIRS = 200
_ZERO = 1e-12
_PLOT_BINS = 80
# Mode matching overestimates pi0 a little; far past 1, much of the null lies where no pair does.
# A standardised statistic gets more room: small strata skew z to the left, which errs safely.
_LARGEST_PI0, _LARGEST_STANDARDISED_PI0 = 1.2, 1.5


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted null f0 and mixture f, and the posterior that follows from them.

    `parameters` holds a normal null's `mean` and `sd`, or a gamma's `shape` and `scale`.
    `pi0` is the share of null pairs in use; `estimated_pi0` is what the null's fit implies,
    which can pass 1. `pairs` counts the statistics that were fitted.
    """

    family: str
    parameters: dict[str, float]
    pi0: float
    estimated_pi0: float
    pairs: int
    mixture_points: np.ndarray
    log_mixture: np.ndarray
    ratio_points: np.ndarray
    log_ratio: np.ndarray
    histogram_edges: np.ndarray
    histogram_density: np.ndarray

    @property
    def _null(self) -> Null:
        return FAMILIES[self.family](**self.parameters)

    def null_density(self, t: ArrayLike) -> np.ndarray:
        """f0(t)."""
        return np.exp(self._null.log_density(np.asarray(t, np.float64)))

    def mixture_density(self, t: ArrayLike) -> np.ndarray:
        """f(t), which is 0 outside the range of the data."""
        t = np.asarray(t, np.float64)
        return np.exp(np.interp(t, self.mixture_points, self.log_mixture, -np.inf, -np.inf))

    def density_ratio(self, t: ArrayLike) -> np.ndarray:
        """f0(t) / f(t): constant below the null's mode, and non-increasing above it."""
        return np.exp(np.interp(np.asarray(t, np.float64), self.ratio_points, self.log_ratio))

    def local_fdr(self, t: ArrayLike, pi0: ArrayLike | None = None) -> np.ndarray:
        """1 − posterior, which keeps its precision where the posterior rounds to 1."""
        return np.minimum(np.asarray(self.pi0 if pi0 is None else pi0) * self.density_ratio(t), 1)

    def posterior(self, t: ArrayLike, pi0: ArrayLike | None = None) -> np.ndarray:
        """The probability that a pair with statistic t is dependent; `pi0` may be per pair."""
        return 1 - self.local_fdr(t, pi0)

    def describe(self) -> str:
        values = ", ".join(f"{name} {value:.3g}" for name, value in self.parameters.items())
        return f"{self.family} null ({values}) fitted to {self.pairs:,} pairs, pi0 {self.pi0:.3g}"

    def __repr__(self) -> str:
        return f"<Fit: {self.describe()}>"

    def to_dict(self) -> dict[str, Any]:
        """The fit as plain JSON values."""
        return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in asdict(self).items()}

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Fit:
        values: dict[str, Any] = {field.name: record[field.name] for field in fields(cls)}
        arrays: dict[str, Any] = {k: np.array(v) for k, v in values.items() if isinstance(v, list)}
        return cls(**values | arrays)


def fit(
    statistics: ArrayLike,
    *,
    family: str = "normal",
    null_bins: int | None = None,
    null_fraction: float = 0.9,
    pi0: float | str = 0.9,
    min_width: float | None = None,
) -> Fit:
    """Fit the empirical Bayes model of Chan et al. (2018) to statistics that are mostly null.

    Large values are the interesting ones. Values that are not finite are left out, and so are
    zeros where nothing is negative, since MI and PUC are exactly 0 for a gene with one bin.

    Parameters
    ----------
    family
        The null's form: "gamma" for MI, "normal" for PUC and z.
    null_bins
        Bins in the histogram that the null is fitted to: 20 for gamma and 15 for normal.
    null_fraction
        The lowest share of the statistics that is taken to be null.
    pi0
        The prior probability that a pair is null, or "estimate".
    min_width
        The least standard deviation of a normal null: 1 for z.

    Raises
    ------
    FitError
        Where no null can be fitted. The message says why.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> model = fit(np.append(rng.normal(0, 1, 9000), rng.normal(5, 1, 1000)))
    >>> model.posterior([0, 8]).round(1)
    array([0., 1.])
    """
    values, counts = np.unique(np.asarray(statistics, np.float64), return_counts=True)
    return fit_histogram(
        values,
        counts,
        family=family,
        null_bins=null_bins,
        null_fraction=null_fraction,
        pi0=pi0,
        min_width=min_width,
    )


def fit_histogram(
    values: ArrayLike,
    counts: ArrayLike,
    *,
    family: str = "normal",
    null_bins: int | None = None,
    null_fraction: float = 0.9,
    pi0: float | str = 0.9,
    min_width: float | None = None,
) -> Fit:
    """`fit` for a fine histogram, in which each of `values` was seen `counts` times."""
    check_options(null_bins=null_bins, null_fraction=null_fraction, pi0=pi0)
    if family not in FAMILIES:
        raise InputError(f"family is {family!r}: use 'normal' or 'gamma'")
    if min_width is not None and family != "normal":
        raise InputError("min_width applies to a normal null only: leave it out")
    sample = _usable_sample(np.asarray(values), np.asarray(counts), family)
    bins = null_bins or FAMILIES[family].default_bins
    largest_pi0 = _LARGEST_PI0 if min_width is None else _LARGEST_STANDARDISED_PI0
    null, estimated_pi0 = match_mode(sample, family, bins, null_fraction, largest_pi0)
    if isinstance(null, Normal) and min_width is not None:
        null = Normal(null.mean, max(null.sd, float(min_width)))
    mixture = smooth_histogram(sample, null)
    edges = _plot_edges(sample, null)
    return Fit(
        family,
        asdict(null),
        min(estimated_pi0, 1.0) if pi0 == "estimate" else float(pi0),
        estimated_pi0,
        round(sample.size),
        *mixture,
        *monotone_ratio(sample, null, *mixture),
        edges,
        sample.histogram(edges) / np.diff(edges) / sample.size,
    )


def check_options(*, null_bins: int | None, null_fraction: float, pi0: float | str) -> None:
    """Refuse options that no data could be fitted with."""
    if null_bins is not None and not (isinstance(null_bins, Integral) and 5 <= null_bins <= 1000):
        raise InputError(f"--null-bins is {null_bins!r}: give a whole number from 5 to 1000")
    if not (isinstance(null_fraction, Real) and 0 < null_fraction <= 1):
        raise InputError(f"--null-fraction is {null_fraction!r}: give a share above 0, at most 1")
    if pi0 != "estimate" and (isinstance(pi0, str) or not 0 < pi0 <= 1):
        raise InputError(f"--pi0 is {pi0!r}: give a number above 0 and at most 1, or 'estimate'")


def _usable_sample(values: np.ndarray, counts: np.ndarray, family: str) -> Sample:
    if values.shape != counts.shape or (counts < 0).any():
        raise InputError("counts must hold one number, 0 or more, for each of the values")
    keep = (counts > 0) & np.isfinite(values)
    values, counts = values[keep].astype(np.float64), counts[keep]
    # Rounding leaves a true zero a little to either side, but only on the scale of the rest.
    zero = _ZERO * min(1.0, np.abs(values).max(initial=0))
    if family == "gamma" or values.min(initial=0) >= -zero:
        if counts[values < -zero].sum() > 0.05 * counts.sum():
            raise FitError("a gamma null cannot describe negative scores: use the normal family")
        values, counts = values[values > zero], counts[values > zero]
    if counts.sum() < FEWEST_PAIRS:
        raise FitError(
            f"too few pairs to fit a null: {counts.sum():.0f} have a usable score, "
            f"and it takes {FEWEST_PAIRS}"
        )
    values, position = np.unique(values, return_inverse=True)
    if len(values) == 1:
        raise FitError("every pair has the same score, so there is no null to fit")
    return Sample(values, np.bincount(position, counts))


def _plot_edges(sample: Sample, null: Null) -> np.ndarray:
    """Even bins over the null and the start of the tail, where the posterior rises."""
    low, high = null.unstandardise(np.array([-5.0, 12.0]))
    return np.linspace(max(low, sample.values[0]), min(high, sample.values[-1]), _PLOT_BINS + 1)
