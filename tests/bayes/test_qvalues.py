import numpy as np
from scipy import stats

from daskgrn.bayes import grid
from daskgrn.bayes.qvalues import QValues

RNG = np.random.default_rng(0)
Z = np.append(RNG.normal(size=5000), RNG.normal(4, 1, 300))


def on_grid(z):
    return grid.centre_of(grid.cell_of(z))


def test_q_values_are_benjamini_hochberg_with_ties():
    z = on_grid(Z.round(2))
    expected = stats.false_discovery_control(stats.norm.sf(z))
    np.testing.assert_allclose(QValues(*np.unique(z, return_counts=True))(z), expected)


def test_a_fine_histogram_gives_close_and_monotone_q_values():
    z = np.sort(Z)
    found = QValues(*np.unique(on_grid(z), return_counts=True))(z)
    np.testing.assert_allclose(found, stats.false_discovery_control(stats.norm.sf(z)), rtol=0.03)
    assert (np.diff(found) <= 0).all()
