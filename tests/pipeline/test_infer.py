import warnings

import anndata
import numpy as np
import pandas as pd
import pytest
import xarray
from scipy import sparse

import daskgrn
from daskgrn import InputError
from daskgrn.discretize import discretize
from daskgrn.pipeline import reading
from daskgrn.pipeline.costs import Costs
from tests import literal
from tests.runs import assert_identical, counts, matrices, use_small_blocks


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    use_small_blocks(monkeypatch)
    monkeypatch.setattr(reading, "READ_ENTRIES", 1000)


def frame(values):
    return pd.DataFrame(values).add_prefix("gene_").rename(index="cell_{}".format)


@pytest.mark.parametrize("context", ["gamma", "gaussian"])
def test_blocked_run_equals_the_literal_equations(context):
    values = counts(35)
    network = daskgrn.infer(values, context=context)
    mi, puc = literal.mi_and_puc(np.array([discretize(gene) for gene in values.T]))
    found = matrices(network, ["mi", "puc", "pidc", "redundancy"])
    np.testing.assert_allclose(found["mi"], mi, rtol=2e-7, atol=1e-13)
    np.testing.assert_allclose(found["puc"], puc, rtol=1e-6)
    np.testing.assert_allclose(found["pidc"], literal.pidc(puc, context), atol=1e-5)
    np.testing.assert_allclose(found["redundancy"], (2 * 33 - puc) * mi, rtol=1e-4, atol=1e-12)


@pytest.mark.parametrize("continuous", [False, True])
def test_every_layout_and_thread_count_gives_identical_results(continuous):
    values = counts()
    if continuous:
        values *= np.random.default_rng(0).normal(1, 1, values.shape).astype(np.float32)
        values = values.astype(np.float32).astype(np.float64)
    expected = daskgrn.infer(values, threads=1)
    for layout, threads in ((sparse.csr_array, 2), (sparse.csc_matrix, 3), (np.float32, 7)):
        assert_identical(daskgrn.infer(layout(values), threads=threads), expected)
    assert_identical(daskgrn.infer(values.T, genes_in="rows"), expected)


def test_stored_zeros_change_nothing_and_the_callers_matrix_is_untouched():
    values = counts()
    stored = sparse.csr_array(values + 1)
    stored.data -= 1
    assert_identical(daskgrn.infer(stored), daskgrn.infer(values))
    assert stored.nnz == values.size


def test_batching_does_not_change_results(monkeypatch):
    expected = daskgrn.infer(counts())
    monkeypatch.setattr(Costs, "useful_batch_states", 7)
    assert_identical(daskgrn.infer(counts()), expected)


def test_order_of_genes_and_cells_changes_only_rounding():
    values, rng = frame(counts()), np.random.default_rng(0)
    expected = daskgrn.infer(values)
    shuffled = daskgrn.infer(values.iloc[rng.permutation(400), rng.permutation(60)])
    found = shuffled.scores.sel(gene_a=expected.genes, gene_b=expected.genes)
    for name, matrix in matrices(expected).items():
        np.testing.assert_allclose(
            found[name], matrix, rtol=1e-5, atol=2e-4 if name == "z" else 1e-6
        )


@pytest.mark.parametrize("context", ["gamma", "gaussian"])
@pytest.mark.parametrize("min_cells", [0, 3])
@pytest.mark.parametrize("ordinary", [1, 30])
def test_empty_constant_and_identical_genes_give_finite_scores(context, min_cells, ordinary):
    values = counts(ordinary + 1)
    odd = np.column_stack([values[:, 0], values[:, 0], np.zeros(400), np.full(400, 2.0)])
    network = daskgrn.infer(np.hstack([values, odd]), context=context, min_cells=min_cells)
    assert len(network.genes) == ordinary + (3 if min_cells else 5)
    found = matrices(network)
    assert all(np.isfinite(matrix).all() for matrix in found.values())
    assert 0 <= found["pidc"].min() <= found["pidc"].max() <= 2
    assert len(network.edges(all=True)) == len(network.genes) * (len(network.genes) - 1) // 2


def test_a_balanced_binary_gene_keeps_its_edges():
    rng = np.random.default_rng(0)
    values = frame(rng.normal(size=(400, 10)))
    values["gene_0"] = np.arange(400) % 2
    values["gene_5"] += 3 * values["gene_0"]
    assert daskgrn.infer(values).edges(top=1).iloc[0, :2].tolist() == ["gene_0", "gene_5"]


def test_values_that_differ_in_the_last_bit_count_as_equal():
    values = counts() * np.pi + 0.5
    nudged = np.where(np.random.default_rng(0).random(values.shape) < 0.5, 1, 1 + 2.3e-16) * values
    assert (nudged != values).any()
    assert_identical(daskgrn.infer(nudged), daskgrn.infer(values))


@pytest.mark.parametrize("layout", [np.array, sparse.csc_array])
@pytest.mark.parametrize(("value", "named"), [(np.nan, "NaN"), (-np.inf, "-inf")])
def test_a_value_that_is_no_number_is_named_with_its_place(layout, value, named):
    values = frame(counts())
    values.iloc[333, 41] = value
    labels = {"obs": values[[]], "var": values.T[[]]}
    with pytest.raises(InputError, match=f"gene_41 .*{named}.* cell_333"):
        daskgrn.infer(anndata.AnnData(layout(values.to_numpy()), **labels))


def test_too_few_usable_genes_says_which_were_left_out():
    values = frame(counts(4)).assign(gene_1=7, gene_2=0)
    with pytest.raises(InputError, match=r"at least 3 .* fewer than 3 cells \(gene_2\), 1 const"):
        daskgrn.infer(values)


def test_genes_are_selected_by_list_detection_and_variability():
    rng = np.random.default_rng(0)
    values = frame(rng.poisson(np.linspace(1, 30, 40), (400, 40)))
    for name in ("gene_3", "gene_9", "gene_20"):
        values[name] *= rng.integers(0, 2, 400) * 2
    values["gene_0"] = np.arange(400) < 5
    assert "gene_0" not in daskgrn.infer(values, min_cells=6).genes
    top = daskgrn.infer(values, top_genes=3, regulators=["GENE_30", "Sox2"])
    assert list(top.genes) == ["gene_3", "gene_9", "gene_20", "gene_30"]
    assert "match nothing: Sox2" in top.summary()
    listed = daskgrn.infer(values, genes=["gene_7", "gene_2", "gene_5"])
    assert list(listed.genes) == ["gene_2", "gene_5", "gene_7"]
    with pytest.raises(InputError, match=r"it has Sox2, and the data has gene_0"):
        daskgrn.infer(values, genes=["Sox2"])


def test_a_run_keeps_its_values_bins_and_edges():
    values = frame(counts())
    network = daskgrn.infer(values)
    for gene in ("gene_0", "gene_27", "gene_59"):
        np.testing.assert_array_equal(network.values(gene), values[gene])
        np.testing.assert_array_equal(network.bins(gene), discretize(values[gene]))
        inner = network.bin_edges(gene)[1:-1]
        np.testing.assert_array_equal(np.digitize(values[gene], inner), network.bins(gene))
        np.testing.assert_array_equal(network.row("pidc", gene), network.scores["pidc"].loc[gene])


def test_xarray_opens_the_store_without_daskgrn(tmp_path):
    network = daskgrn.infer(frame(counts()), tmp_path / "run.zarr")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        stored = xarray.open_zarr(tmp_path / "run.zarr").compute()
    assert list(stored.gene_a) == list(network.genes)
    upper = np.triu(np.ones((60, 60), bool), 1)
    for name in ("puc", "mi", "z"):
        np.testing.assert_array_equal(stored[name], np.where(upper, network.scores[name], np.nan))


@pytest.mark.parametrize("informative", [0, 3])
def test_whole_panels_of_one_bin_genes_score_zero(informative):
    values = np.tile(np.linspace(0, 1, 50)[:, None], 32)
    values[:25, :informative] *= 1e-3
    network = daskgrn.infer(values, layer="X")
    assert network.bin_counts[informative:].tolist() == [1] * (32 - informative)
    assert not network.scores["mi"][informative:].any()
    assert len(network.edges(top=5)) == 5
