import numpy as np
from scipy import stats

from daskgrn.bayes.qvalues import q_values

RNG = np.random.default_rng(0)
Z = np.append(RNG.normal(size=5000), RNG.normal(4, 1, 300))


def test_q_values_are_benjamini_hochberg_with_ties():
    z = Z.round(2)
    expected = stats.false_discovery_control(stats.norm.sf(z))
    np.testing.assert_allclose(q_values(z, *np.unique(z, return_counts=True)), expected)


def test_a_fine_histogram_gives_close_and_monotone_q_values():
    z = np.sort(Z)
    found = q_values(z, *np.unique(z.round(3), return_counts=True))
    np.testing.assert_allclose(found, stats.false_discovery_control(stats.norm.sf(z)), rtol=0.03)
    assert (np.diff(found) <= 0).all()
