"""Which values a run uses, and what z is adjusted for."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import daskgrn
from daskgrn import InputError
from tests import runs

COUNTS = runs.counts(40, 300)
NORMALISED = COUNTS / COUNTS.sum(axis=1, keepdims=True) * 1e4
LOGGED = np.log1p(NORMALISED)
SCALED = (LOGGED - LOGGED.mean(axis=0)) / LOGGED.std(axis=0)
BATCH = np.array(["x", "y"] * 150)


def annotated(x, **parts):
    obs = pd.DataFrame({"batch": BATCH}, index=[f"c{i}" for i in range(300)])
    return anndata.AnnData(x, obs=obs, **parts)


def used(network):
    return np.column_stack([network.values(gene) for gene in network.genes])


@pytest.mark.parametrize(
    "values",
    [
        NORMALISED,
        LOGGED,
        LOGGED.round(5),
        sparse.csc_matrix(LOGGED, dtype=np.float32),
        np.log2(1 + NORMALISED),
        np.log10(1 + 100 * NORMALISED),
    ],
)
def test_counts_are_recovered_from_normalised_values(values):
    network = daskgrn.infer(values)
    np.testing.assert_array_equal(used(network), COUNTS)
    assert "recovered exactly" in network.summary()


@pytest.mark.parametrize("cell", [0, 299])
def test_counts_are_recovered_for_a_cell_that_has_no_count_of_one(cell):
    counts = COUNTS.copy()
    counts[cell] = np.resize([0, 3, 4, 7], 40)
    values = np.log1p(counts / counts.sum(axis=1, keepdims=True) * 1e4)
    np.testing.assert_array_equal(used(daskgrn.infer(values)), counts)


def test_one_late_value_that_is_no_count_leaves_all_as_given():
    values = LOGGED.copy()
    values[-1, values[-1].argmax()] = np.log1p(NORMALISED[-1].max() / COUNTS[-1].max() * np.pi)
    np.testing.assert_array_equal(used(daskgrn.infer(values)), values)


def test_logarithms_of_other_values_and_log2_of_read_counts_are_used_as_given():
    rng = np.random.default_rng(0)
    reads = COUNTS * rng.integers(1, 400, COUNTS.shape)
    reads[:, :2] = np.column_stack([np.ones(300), np.arange(300) % 2])
    per_length = NORMALISED / rng.uniform(1, 5, 40)
    for values in (np.log1p(per_length), np.log2(1 + reads / reads.sum(axis=1)[:, None] * 1e6)):
        network = daskgrn.infer(values)
        np.testing.assert_array_equal(used(network), values)
        assert "z is not adjusted" in network.summary()


@pytest.mark.parametrize("where", ["layer counts", "raw", "recovered"])
def test_counts_are_found_beside_a_scaled_x(where):
    data = annotated(SCALED, layers={"counts": COUNTS} if where == "layer counts" else None)
    if where != "layer counts":
        data.raw = annotated(COUNTS if where == "raw" else LOGGED)
    network = daskgrn.infer(data)
    np.testing.assert_array_equal(used(network), COUNTS)
    assert where in network.summary()


def test_scaled_values_are_refused_unless_their_layer_is_named():
    with pytest.raises(InputError, match=r"scaled or regressed.*--layer X"):
        daskgrn.infer(annotated(SCALED))
    np.testing.assert_array_equal(used(daskgrn.infer(annotated(SCALED), layer="X")), SCALED)


def test_adjust_none_recovers_nothing():
    np.testing.assert_array_equal(used(daskgrn.infer(LOGGED, adjust="none")), LOGGED)


def test_adjustment_changes_z_alone_and_columns_add_to_depth():
    none, auto, batch = (
        daskgrn.infer(annotated(COUNTS), adjust=adjust) for adjust in ("none", "auto", "batch")
    )
    for network in (auto, batch):
        for name in ("mi", "puc", "pidc"):
            np.testing.assert_array_equal(network.scores[name], none.scores[name])
        assert abs(network.scores["z"] - none.scores["z"]).max() > 1
    assert "adjusted for depth, batch" in batch.summary()
    assert "consider --adjust with batch" in auto.summary()
    assert "consider" not in batch.summary()


def test_choosing_genes_leaves_depth_and_z_alone():
    whole = daskgrn.infer(COUNTS)
    some = daskgrn.infer(COUNTS, genes=list(whole.genes[:10]))
    np.testing.assert_allclose(some.scores["z"], whole.scores["z"][:10, :10], atol=1e-4)


def test_a_metadata_file_in_another_order_acts_as_obs_does(tmp_path):
    data = annotated(COUNTS)
    data.obs[::-1].rename(columns={"batch": "donor"}).to_csv(tmp_path / "cells.csv")
    from_file = daskgrn.infer(data, cell_metadata=tmp_path / "cells.csv", adjust="donor")
    runs.assert_identical(from_file, daskgrn.infer(data, adjust="batch"))


def test_many_unlabelled_cells_form_a_group():
    data = annotated(COUNTS)
    data.obs["treated"] = np.where(BATCH == "x", "yes", None)
    network = daskgrn.infer(data, adjust="treated")
    assert "150 cells have no label" in network.summary()
    expected = daskgrn.infer(data, adjust="batch").scores["z"]
    np.testing.assert_allclose(network.scores["z"], expected, atol=1e-3)


@pytest.mark.parametrize(("column", "why"), [("donor", "choose from batch"), ("n", "different")])
def test_a_column_that_cannot_be_adjusted_for_is_refused(column, why):
    data = annotated(COUNTS)
    data.obs["n"] = np.arange(300) / 7
    with pytest.raises(InputError, match=why):
        daskgrn.infer(data, adjust=column)
