import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from daskgrn.discretize import METHODS, bin_edges, bin_genes, discretize
from daskgrn.errors import InputError

FINITE = st.floats(allow_nan=False, allow_infinity=False)


def renumbered(labels):
    return np.unique(labels, return_inverse=True)[1]


@pytest.mark.parametrize("method", METHODS)
def test_a_sparse_block_gives_each_gene_the_bins_it_has_alone(method):
    rng = np.random.default_rng(0)
    present = rng.random((6, 300)) < 0.5
    genes = np.vstack(
        [
            np.zeros(300),
            rng.poisson([[0.05], [2], [90], [70000]], (4, 300)) * present[:4],
            rng.normal([[0], [-9]], 1, (2, 300)) * present[4:],
            np.zeros(300),
            rng.poisson(2, 300) - 2,
            rng.poisson(2, 300) + 1,
            np.full(300, 0.5),
        ]
    )
    block = sparse.csr_array(genes)
    before = block.data.copy()
    found = bin_genes(block.indptr, block.data, 300, method=method)
    bins = np.repeat(found.zero_bins[:, None], 300, axis=1)
    bins[genes != 0] = found.entry_bins
    assert_array_equal(bins, [discretize(gene, method=method) for gene in genes])
    assert_array_equal(found.edges, np.hstack([bin_edges(gene, method=method) for gene in genes]))
    assert_array_equal(found.sizes, bins.max(axis=1) + 1)
    assert_array_equal(found.zero_bins == -1, genes.all(axis=1))
    assert_array_equal(block.data, before)


@pytest.mark.parametrize("method", METHODS)
def test_a_block_of_no_genes_has_no_bins(method):
    assert not any(map(len, bin_genes(np.array([0]), np.array([]), 10, method=method)))


@pytest.mark.parametrize("method", METHODS)
@given(values=st.lists(FINITE | st.integers(-3, 3), min_size=1, max_size=60))
def test_bins_are_occupied_in_order_and_lie_between_their_edges(method, values):
    bins, edges = discretize(values, method=method), bin_edges(values, method=method)
    values = np.abs(values) if method == "zero" else np.array(values)
    assert_array_equal(np.unique(bins), np.arange(len(edges) - 1))
    assert_array_equal(bins, np.searchsorted(edges[1:-1], values, side="right"))
    assert (edges[0], edges[-1]) == (values.min(), values.max())


@pytest.mark.parametrize("bins", [None, 1, 7, 10, 30, 5000])
def test_uniform_width_agrees_with_numpy_even_on_the_edges(bins):
    rng = np.random.default_rng(1)
    for gene in (rng.normal(size=420), np.arange(31) / 10, rng.poisson(20, 500), np.arange(71)):
        edges = np.histogram_bin_edges(gene, bins or round(len(gene) ** 0.5))
        expected = renumbered(np.digitize(gene, edges[1:-1]))
        assert_array_equal(discretize(gene, method="uniform-width", bins=bins), expected)


def test_uniform_width_spans_the_whole_range_of_float64():
    gene = [-1.7e308, -1e308, 0, 1e308, 1.7e308]
    assert_array_equal(discretize(gene, method="uniform-width", bins=3), [0, 0, 1, 2, 2])


@pytest.mark.parametrize(("cells", "bins", "expected"), [(100, None, 10), (103, 7, 7), (5, 9, 5)])
def test_uniform_count_fills_bins_evenly(cells, bins, expected):
    gene = np.random.default_rng(2).lognormal(size=cells)
    counts = np.bincount(discretize(gene, method="uniform-count", bins=bins))
    assert len(counts) == expected
    assert np.ptp(counts) <= 1


def test_uniform_count_keeps_a_rare_gene_apart_from_its_zeros():
    gene = np.repeat([0, 1], [997, 3])
    assert_array_equal(discretize(gene, method="uniform-count"), gene)
    assert_array_equal(discretize(-gene, method="uniform-count"), 1 - gene)


def test_zero_separates_zero_from_all_else():
    assert_array_equal(discretize([-2, 0, 1e-300, 5, -0.0], method="zero"), [1, 0, 1, 1, 0])
    assert_array_equal(discretize([-2, 1, 5], method="zero"), [0, 0, 0])


@given(st.lists(FINITE | st.sampled_from([0, 1, np.nextafter(1, 2)]), min_size=1))
def test_discrete_gives_every_value_a_bin(values):
    assert_array_equal(discretize(values, method="discrete"), renumbered(values))


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([1, np.nan], {}, "index 1 is nan"),
        ([np.inf], {}, "index 0 is inf"),
        (["a"], {}, "Only numbers"),
        ([], {}, r"shape \(0,\)"),
        ([[1, 2]], {}, r"shape \(1, 2\)"),
        ([1], {"method": "quantile"}, "choose from bayesian-blocks"),
        ([1], {"bins": 3}, "chooses its own bins"),
        ([1], {"method": "uniform-width", "bins": 0}, "whole number"),
        ([1], {"method": "uniform-count", "bins": 2.5}, "whole number"),
    ],
)
def test_mistakes_are_named(values, options, message):
    with pytest.raises(InputError, match=message):
        discretize(values, **options)
