"""The kernel against a literal loop over triplets."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy import sparse

from daskgrn.discretize import bin_genes
from daskgrn.information.binned import SEGMENT, list_members
from daskgrn.information.counting import JointCounts
from daskgrn.information.panel import lay_out, pack, segments
from daskgrn.logarithm import log_ratio
from daskgrn.scores.tile import Sources, score_tile
from tests import literal


def binned(bins):
    values = sparse.csr_array(bins.astype(float))
    indptr, cells = values.indptr.astype(np.int64), bins.shape[1]
    found = bin_genes(indptr, values.data, cells, method="discrete")
    return list_members(indptr, values.indices.astype(np.int32), found, np.zeros(cells, np.int32))


def packed(bins, first_gene=0):
    block = binned(bins)
    panel = lay_out([block])
    planes = [pack(panel, [block], segment) for segment in segments(bins.shape[1])]
    return Sources(first_gene, panel, planes, None)


def assert_equals_triplet_loop(bins, panel_size=1024, batch_states=10_000):
    sources = [packed(bins[at : at + panel_size], at) for at in range(0, len(bins), panel_size)]
    tile = score_tile(binned(bins), 0, len(bins), lambda: sources, batch_states=batch_states)
    mi, puc = literal.mi_and_puc(bins)
    np.testing.assert_allclose(tile.mi, mi, rtol=2e-7, atol=1e-13)
    np.testing.assert_allclose(tile.shares + tile.shares.T, puc, rtol=1e-6, atol=1e-7)
    return tile


def skewed_bins(rng, sizes, cells):
    return np.array([rng.choice(n, cells, p=rng.dirichlet(np.full(n, 0.7))) for n in sizes])


@given(
    seed=st.integers(0, 2**32),
    sizes=st.lists(st.integers(1, 9), min_size=3, max_size=9),
    cells=st.sampled_from([2, 5, 15, 16, 17, 63, 64, 65, 255, 256, 257, 700]),
    panel_size=st.integers(1, 10),
    batch_states=st.integers(1, 40),
)
def test_kernel_equals_the_triplet_loop(seed, sizes, cells, panel_size, batch_states):
    bins = skewed_bins(np.random.default_rng(seed), sizes, cells)
    assert_equals_triplet_loop(bins, panel_size, batch_states)


@given(seed=st.integers(0, 2**32))
def test_copies_of_a_gene_tie_exactly_however_their_bins_are_numbered(seed):
    rng = np.random.default_rng(seed)
    gene, target = skewed_bins(rng, [6, 5], 300)
    tile = assert_equals_triplet_loop(np.array([gene, rng.permutation(6)[gene], target]))
    assert tile.shares[2].tolist() == [0, 0, 0]


@pytest.mark.parametrize("size", [255, 256, 257, 513, 600])
def test_genes_with_hundreds_of_bins(size):
    rng = np.random.default_rng(size)
    many = rng.permutation(np.arange(1500) % size)
    assert_equals_triplet_loop(np.array([many, many // 2, many % 3, rng.integers(0, 2, 1500)]))


@pytest.mark.parametrize("cells", [SEGMENT - 1, SEGMENT, SEGMENT + 1, 65_536, 150_001])
def test_cells_past_a_segment_and_past_16_bits(cells):
    rng = np.random.default_rng(cells)
    half = rng.permutation(np.arange(cells) % 2)
    others = skewed_bins(rng, [3, 4, 1], cells)
    assert_equals_triplet_loop(np.array([half, half ^ (rng.random(cells) < 0.01), *others]))


@pytest.mark.parametrize("planes", [63, 64, 65, 511, 512, 513, 1025])
def test_joint_counts_across_word_and_vector_boundaries(planes):
    rng = np.random.default_rng(planes)
    bins = np.array([rng.permutation(np.arange(90) < 1 + gene % 89) for gene in range(planes)])
    _, panel, bits, _ = packed(bins)
    tables = JointCounts(binned(bins), range(planes), panel, bits).tables(range(planes))
    indicators = np.stack([~bins, bins], axis=1).reshape(-1, 90).astype(int)
    np.testing.assert_array_equal(tables[:, panel.columns], indicators @ indicators.T)


def test_each_cells_bin_is_recovered_from_the_lists():
    bins = skewed_bins(np.random.default_rng(1), [1, 2, 5, 7], 2 * SEGMENT + 5)
    block = binned(bins)
    for gene, row in enumerate(bins):
        np.testing.assert_array_equal(block.bins(gene), np.unique(row, return_inverse=True)[1])


def test_vectorised_logarithm_keeps_its_digits_near_one_and_far_from_it():
    rng = np.random.default_rng(0)
    y = np.exp(rng.uniform(-50, 50, 4000))
    x = y * np.exp(rng.normal(size=4000) * 10.0 ** rng.uniform(-12, 1.5, 4000))
    found = njit(lambda x, y: [log_ratio(x[i], y[i]) for i in range(len(x))])(x, y)
    exact = np.sign(x - y) * np.log1p(abs(x - y) / np.minimum(x, y))
    np.testing.assert_allclose(found, exact, rtol=1e-14)
