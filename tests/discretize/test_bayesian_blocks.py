import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from daskgrn.discretize import bin_edges, bin_genes, discretize
from daskgrn.discretize.bayesian_blocks import _partition
from tests.discretize.plain_blocks import plain_edges
from tests.discretize.published_mi import SETS, computed_mi, published

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "uniform": lambda rng, n: rng.random(n),
    "long-tailed": lambda rng, n: rng.lognormal(0, 8, n),
    "counts": lambda rng, n: rng.poisson(rng.lognormal(1, 2) * rng.gamma(2, 1, n)),
    "rounded": lambda rng, n: rng.normal(size=n).round(rng.integers(3)),
    "zeros in the middle": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.4),
    "evenly spaced": lambda rng, n: np.repeat(np.arange(n // 4 + 1), rng.integers(1, 5)),
    "smooth": lambda rng, n: np.linspace(0, 1, n) ** 3,
    "mirrored": lambda rng, n: np.outer([-1, 1], rng.poisson(30, n)).ravel(),
    "clumps": lambda rng, n: rng.integers(0, 9, n) + rng.normal(0, 1e-6, n),
    "last bit": lambda rng, n: rng.poisson(3, n) * (1 + rng.integers(-2, 3, n) * 2.0**-52),
}


def assert_as_plain(gene):
    """Both as a dense gene and with its zeros left implicit."""
    gene = np.asarray(gene, float)
    edges = plain_edges(gene)
    bins = np.searchsorted(edges[1:-1], gene, side="right")
    assert_array_equal(bin_edges(gene), edges)
    assert_array_equal(discretize(gene), bins)
    sparse = bin_genes(np.array([0, np.count_nonzero(gene)]), gene[gene != 0], len(gene))
    assert_array_equal(sparse.edges, edges)
    assert_array_equal(sparse.entry_bins, bins[gene != 0])
    assert sparse.zero_bins[0] == (bins[gene == 0][0] if 0 in gene else -1)


@pytest.mark.parametrize("shape", SHAPES)
def test_pruning_gives_the_edges_of_the_plain_programme(shape):
    rng = np.random.default_rng(0)
    for cells in (1, 2, 3, 4, 31, 32, 33, 63, 64, 65, *rng.integers(5, 600, 12), 2000):
        assert_as_plain(SHAPES[shape](rng, cells))


@given(st.dictionaries(st.integers(-200, 200), st.integers(1, 500), min_size=1, max_size=150))
def test_any_histogram_gives_the_edges_of_the_plain_programme(histogram):
    assert_as_plain(np.repeat(list(histogram), list(histogram.values())))


def test_the_first_of_equal_maxima_wins():
    # At one cell per unit and no penalty, every partition scores exactly 0.
    even, best = np.arange(300.0), np.empty(300)
    previous, alive = np.empty((2, 300), np.int64)
    _partition(200, even, even, np.zeros(200), best, previous, alive)
    assert not best[:201].any()
    assert not previous[1:201].any()


@pytest.mark.parametrize("bins", [255, 256, 257, 700])
def test_a_gene_may_have_hundreds_of_bins_and_over_65535_cells(bins):
    gene = np.repeat(np.arange(bins), np.where(np.arange(bins) % 2, 900, 100))
    assert len(gene) > 65535
    assert discretize(gene).max() + 1 == bins
    assert_as_plain(gene)


@pytest.mark.parametrize("power", [-1074, -1040, -900, -500, 500, 990, 1013])
def test_the_unit_of_measurement_changes_no_bin(power):
    gene = np.random.default_rng(1).normal(0, 300, 1500).round()
    assert discretize(gene).max() > 3
    assert_array_equal(discretize(np.ldexp(gene, power)), discretize(gene))


def test_huge_and_tiny_values_may_share_a_gene():
    rng = np.random.default_rng(2)
    assert_as_plain(rng.choice([-1, 1], 400) * 10 ** rng.uniform(-295, 200, 400))
    extremes = np.repeat([-1.7e308, 0, 5e-324, 1.7e308], [500, 5, 5, 500])
    assert np.isfinite(bin_edges(extremes)).all()
    assert_array_equal(discretize(extremes)[[0, 500, -1]], [0, 1, 2])


def test_values_that_differ_in_the_last_bit_are_one_value():
    counts = np.random.default_rng(3).poisson(2, 1000).astype(float)
    nudged = np.where((np.arange(1000) % 2 == 0) & (counts > 0), np.nextafter(counts, 99), counts)
    assert_array_equal(discretize(nudged), discretize(counts))
    assert_array_equal(discretize([1, np.nextafter(1, 2)]), [0, 0])
    assert_array_equal(discretize([1, 1 + 1e-11]), [0, 1])


@pytest.mark.parametrize(
    ("gene", "bins"),
    [([7] * 50, 1), ([0] * 50, 1), ([0, 1] * 50, 2), ([0, 1, 1, 2] * 25, 3), ([0, 1, 2, 3], 1)],
)
def test_only_genes_of_two_or_three_values_are_kept_from_having_one_bin(gene, bins):
    assert discretize(gene).max() + 1 == bins


@pytest.mark.parametrize("name", SETS)
def test_bins_give_the_published_mutual_information(shared_data, name):
    genes, mi = computed_mi(shared_data, name)
    assert_allclose(mi, published(shared_data, name, "mi", genes), rtol=0, atol=1e-10)
