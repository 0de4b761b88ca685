import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

import daskgrn
from daskgrn import InputError
from daskgrn.pipeline import whole
from daskgrn.pipeline.costs import Costs
from daskgrn.pipeline.planner import Memory, Plan
from daskgrn.store.grid import Grid
from tests.runs import assert_identical, counts


def atlas_plan(limit, threads=16):
    detected = np.full(20_000, 56_000)
    costs = Costs(Grid.fit(detected, 800_000), detected, np.full(20_000, 5), 200, 2)
    return Plan(costs, Memory(limit, 300_000_000, 1, threads))


@pytest.mark.parametrize("limit", [10**9, 2 * 10**9, 10**10, 10**11])
def test_a_plan_stays_within_its_limit(limit):
    plan = atlas_plan(limit)
    assert plan.peak_memory <= limit
    assert plan.batch_states >= 5


def test_less_memory_means_fewer_tasks_at_once():
    assert 1 <= atlas_plan(10**9).tasks("tiles") < atlas_plan(10**11).tasks("tiles") == 16


def test_a_tight_limit_gives_the_same_result():
    values = counts(300)
    assert_identical(daskgrn.infer(values, memory_limit="360MB"), daskgrn.infer(values))


def test_a_job_that_cannot_fit_is_refused_with_numbers_before_anything_is_written(tmp_path):
    with pytest.raises(InputError, match=r"60 genes x 400 cells .* \d+ MB .* limit is 100 MB"):
        daskgrn.infer(counts(), tmp_path / "run.zarr", memory_limit="100MB")
    assert not list(tmp_path.iterdir())


def test_too_little_disk_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2_000_000))
    with pytest.raises(InputError, match=r"\d+ MB of disk.* room for 2 MB"):
        daskgrn.infer(counts(600), tmp_path / "run.zarr")


def test_too_many_genes_are_refused():
    values = sparse.csr_array(np.tile([[1.0], [2], [3]], 100_001))
    with pytest.raises(InputError, match="100,001 genes is past the limit of 100,000"):
        daskgrn.infer(values)


@pytest.mark.parametrize("limit", ["lots", "8", -1])
def test_a_limit_that_is_no_size_is_refused(limit):
    with pytest.raises(InputError, match="such as 8GB"):
        daskgrn.infer(counts(), memory_limit=limit)


@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csc_array])
def test_a_dry_run_writes_nothing_and_foresees_the_disk(tmp_path, monkeypatch, layout):
    store, values = tmp_path / "run.zarr", layout(counts(1300, 500))
    estimate = daskgrn.infer(values, store, dry_run=True)
    assert not store.exists()
    monkeypatch.setattr(whole, "tidy", lambda _: None)
    daskgrn.infer(values, store)
    sizes = [path.stat().st_size for path in store.rglob("*") if path.is_file()]
    assert estimate.peak_disk == pytest.approx(sum(sizes), rel=0.15)
    assert estimate.peak_files == pytest.approx(len(sizes), rel=0.15)
