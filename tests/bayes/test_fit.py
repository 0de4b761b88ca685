import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import interpolate, optimize, stats

from daskgrn import bayes
from daskgrn.bayes.mixture import poisson_spline, pool_rising_ratios
from daskgrn.errors import InputError

LONG_TAIL = stats.lomax(1.5, loc=2, scale=5)


def fine_histogram(rng, pairs, share=0.0):
    """Counts of N(0, 1) mixed with a tail that runs into the hundreds, in cells 1/512 wide."""
    positive = np.geomspace(1e-3, 1000, 7000)
    edges = np.concatenate([-positive[::-1], positive])
    mass = -np.diff((1 - share) * stats.norm.sf(edges) + share * LONG_TAIL.sf(edges))
    return (edges[1:] + edges[:-1]) / 2, rng.poisson(pairs * np.abs(mass))


@pytest.mark.parametrize("signal", [(0.85, 0.1), (1.0, 0.2), (1.5, 0.1)])
def test_figure_s1_recovers_the_gamma_null_and_the_posterior(signal):
    rng = np.random.default_rng(1)
    t = np.append(rng.gamma(13, 0.03, 18000), rng.normal(*signal, 2000))
    fit = bayes.fit(t, family="gamma")
    null, other = 0.9 * stats.gamma.pdf(t, 13, scale=0.03), 0.1 * stats.norm.pdf(t, *signal)
    assert fit.parameters == pytest.approx({"shape": 13, "scale": 0.03}, rel=0.1)
    assert np.abs(fit.posterior(t) - other / (null + other)).mean() < 0.02


def test_the_null_is_the_poisson_regression_of_the_low_histogram():
    t = np.random.default_rng(2).normal(3.4, 2, 50000)
    counts, edges = np.histogram(t, np.linspace(*np.quantile(t, [0.0009, 0.9]), 16))

    def deviance(p):
        expected = p[0] * len(t) * np.diff(stats.norm.cdf(edges, p[1], p[2]))
        return expected.sum() - counts @ np.log(expected)

    pi0, mean, sd = optimize.minimize(deviance, [1, 3, 2], method="Nelder-Mead").x
    fit = bayes.fit(t)
    assert fit.parameters == pytest.approx({"mean": mean, "sd": sd}, rel=2e-3)
    assert fit.estimated_pi0 == pytest.approx(pi0, rel=2e-3)


def test_the_spline_is_scipys_smoothing_spline_of_the_working_response():
    x = np.arange(60.0)
    counts = np.random.default_rng(3).poisson(200 * np.exp(-(((x - 25) / 10) ** 2)))
    g = poisson_spline(counts, np.full(60, 2.0), 50)
    expected = 2 * np.exp(g)
    spline = interpolate.make_smoothing_spline(x, g + counts / expected - 1, expected, lam=50)
    np.testing.assert_allclose(g, spline(x), atol=1e-3)


@given(st.lists(st.tuples(st.floats(0, 10), st.floats(0.1, 10)), min_size=1, max_size=30))
def test_pooling_is_isotonic_regression(rows):
    top, bottom = np.array(rows).T
    expected = optimize.isotonic_regression(top / bottom, weights=bottom, increasing=False).x
    np.testing.assert_allclose(pool_rising_ratios(top, bottom), expected, atol=1e-9)


@pytest.mark.parametrize("pairs", [1000, 4950])
def test_a_small_pure_null_has_no_edge(pairs):
    rng = np.random.default_rng(4)
    for _ in range(50):
        z = rng.normal(size=pairs)
        assert bayes.fit(z, min_width=1).posterior(z.max()) < 0.95


def test_a_huge_pure_null_has_almost_no_edge():
    rng = np.random.default_rng(5)
    passed = 0
    for _ in range(20):
        z, counts = fine_histogram(rng, 94e6)
        passed += counts[bayes.fit_histogram(z, counts, min_width=1).posterior(z) >= 0.95].sum()
    assert passed <= 2


@pytest.mark.parametrize(("pairs", "share"), [(2e4, 0.05), (1e6, 0.01), (2e8, 1e-4), (2e8, 3e-6)])
def test_the_curve_is_accurate_where_it_crosses_the_usual_thresholds(pairs, share):
    fit = bayes.fit_histogram(*fine_histogram(np.random.default_rng(6), pairs, share), min_width=1)
    z = np.linspace(2, 8, 6000)
    fdr = 0.9 / (1 - share + share * LONG_TAIL.pdf(z) / stats.norm.pdf(z))
    crossing = (fdr < 0.1) & (fdr > 0.01)
    np.testing.assert_allclose(fit.local_fdr(z[crossing]), fdr[crossing], rtol=0.2, atol=0.003)
    assert (fit.posterior([15, 300, 1e30, np.inf]) == 1).all()


def test_one_strong_pair_is_found_and_lifts_no_null_pair():
    z = np.append(np.random.default_rng(7).normal(size=4950), 250)
    assert np.flatnonzero(bayes.fit(z, min_width=1).posterior(z) > 0.9).tolist() == [4950]


def test_the_width_floor_binds_only_on_a_narrow_null():
    z = np.random.default_rng(8).normal(size=20000)
    assert bayes.fit(0.8 * z, min_width=1).parameters["sd"] == 1
    wide = bayes.fit(3.4 + 2 * z, min_width=1)
    assert wide.parameters == pytest.approx({"mean": 3.4, "sd": 2}, rel=0.03)


@pytest.mark.parametrize("shape", [0.5, 1, 4, 200])
def test_zeros_and_ties_leave_a_gamma_null_alone(shape):
    t = np.random.default_rng(9).gamma(shape, 1e-3, 50000)
    tied = np.exp(np.log(t).round(2))
    fit = bayes.fit(np.append(tied, [0.0, -1e-17, np.nan] * 20000), family="gamma")
    assert fit.parameters == pytest.approx({"shape": shape, "scale": 1e-3}, rel=0.06)
    assert fit.posterior(t.max()) < 0.9
    assert fit.posterior(0) < 0.3


def test_pi0_is_fixed_estimated_or_per_pair():
    rng = np.random.default_rng(10)
    z = np.append(rng.normal(size=40000), rng.normal(7, 1, 10000))
    fit = bayes.fit(z, pi0="estimate", null_fraction=0.75)
    assert fit.pi0 == pytest.approx(0.8, abs=0.02)
    pi0 = np.array([0.1, 0.5])
    np.testing.assert_allclose(fit.posterior([3, 3], pi0), 1 - pi0 * fit.density_ratio(3))


@given(st.integers(0, 1000), st.sampled_from(["normal", "gamma"]), st.integers(-9, 9))
def test_any_fit_is_monotone_has_unit_mass_and_survives_json(seed, family, exponent):
    rng = np.random.default_rng(seed)
    t = np.append(rng.gamma(20, 1, 2000), 25 + 20 * rng.pareto(2, 100)) * 10.0**exponent
    fit = bayes.fit(t, family=family)
    grid = np.linspace(-10, 1000, 50000) * 10.0**exponent
    posterior = fit.posterior(grid)
    assert (np.diff(posterior) >= -1e-15).all()
    assert 0 <= posterior[0] == posterior[1000] < posterior[-1] == 1
    for density in (fit.null_density, fit.mixture_density):
        assert np.trapezoid(density(grid), grid) == pytest.approx(1, abs=0.02)
    copy = bayes.Fit.from_dict(json.loads(json.dumps(fit.to_dict(), allow_nan=False)))
    np.testing.assert_array_equal(copy.posterior(grid), posterior)


@pytest.mark.parametrize(
    ("statistics", "family", "why"),
    [
        ([], "normal", "too few pairs"),
        (np.arange(45.0), "normal", "too few pairs"),
        (np.ones(5000), "gamma", "same score"),
        (np.arange(5000) % 3 + 1, "normal", "tied"),
        (np.linspace(1, 2, 5000), "normal", "no peak|pi0"),
        (np.linspace(0, 1, 5000), "gamma", "no peak|pi0"),
        (stats.expon.ppf(np.linspace(0, 0.999, 5000)), "normal", "no peak|pi0"),
        (np.linspace(-1, 1, 5000), "gamma", "negative"),
    ],
)
def test_a_null_that_cannot_be_fitted_says_why(statistics, family, why):
    with pytest.raises(bayes.FitError, match=why):
        bayes.fit(statistics, family=family)


@pytest.mark.parametrize(
    "option", [{"pi0": 2}, {"pi0": "x"}, {"null_bins": 2}, {"null_fraction": 90}, {"family": "t"}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(InputError, match=next(iter(option)).replace("_", "-")):
        bayes.fit(np.arange(1000.0), **option)


def test_the_fit_imports_no_slow_part_of_scipy():
    code = "import sys, daskgrn.bayes; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy.stats", "scipy.interpolate", "scipy.optimize"} & set(loaded)
