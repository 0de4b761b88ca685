"""Any object of a run may be lost or spoilt: it is noticed, never read, and recomputed alone."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray

import daskgrn
from benchmarks.baseline import droplet_counts
from daskgrn.cli.main import main
from daskgrn.pipeline import tiles
from daskgrn.store.groups import folder_of
from tests.resuming import contents, differences, receipts, redone, write_counts

COUNTS = droplet_counts(40, 300).T + np.eye(300, 40, dtype=np.uint16)
LATER = ("aracne", "mrnet", "direct")


def delete(path):
    path.unlink()


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 4
    path.write_bytes(content)


def everything(store):
    network = daskgrn.open(store)
    tables = [network.edges(all=True, score=score) for score in ("pidc", *LATER)]
    return [*tables, network.values(network.genes[0]), network.bins(network.genes[0])]


@pytest.fixture(scope="module", autouse=True)
def small_blocks():
    """Several strips, panels and blocks of cells, on data that takes no time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("daskgrn.store.grid._WIDEST_STRIP", 8)
        patch.setattr("daskgrn.store.grid._WIDEST_PANEL", 16)
        patch.setattr("daskgrn.store.grid.BLOCK_ENTRIES", 1000)
        patch.setattr("daskgrn.pipeline.runner.PAUSES", ())
        yield


@pytest.fixture(scope="module")
def whole(small_blocks, tmp_path_factory):
    store = tmp_path_factory.mktemp("whole") / "run.zarr"
    daskgrn.infer(COUNTS, store)
    return store, everything(store), contents(store)


@pytest.fixture
def store(whole, tmp_path):
    return shutil.copytree(whole[0], tmp_path / "a run [1]*.zarr")


@pytest.mark.parametrize("spoil", [delete, truncate, flip_a_bit])
def test_every_kind_of_object_is_checked_and_repaired(whole, store, spoil):
    _, results, stored = whole
    # The first of each kind. A workspace's `name` is only a label.
    kinds = {re.sub(r"/[\d/-]+$", "", key): key for key in reversed(stored) if key[-5:] != "/name"}
    assert {"zarr.json", "parts/manifest", "puc/c", "parts/done/tiles"} < set(kinds)
    for key in kinds.values():
        spoil(store / key)
        unfinished = spoil is delete and re.search("derived.*/done/|done/publish", key)
        found = daskgrn.status(store, verify=True)
        assert found.faults == ([] if unfinished else [key])

        if "derived" not in key:  # or reading would already repair it
            try:
                read = everything(store)
            except daskgrn.StoreError as error:
                assert "daskgrn infer" in str(error)  # noqa: PT017
            else:
                assert all(map(np.array_equal, read, results, strict=True)), key

        before = receipts(store)
        daskgrn.infer(COUNTS, store)
        # A block needs the scratch of those before it, which a finished run no longer has.
        again = [block for block in redone(before, receipts(store)) if "planes" not in block]
        if re.search("puc/c|reduce", key):
            assert again in (["reduce/0-0", "tiles/0", "tiles/1"], ["tiles/0", "tiles/1"]), key
        else:
            assert len(again) <= 1, key
        assert daskgrn.status(store, verify=True).state == "finished", key
        if "derived" in key:
            assert all(map(np.array_equal, everything(store), results, strict=True)), key
        if re.search("direct.*terms", key):  # only missing evidence would need them again
            for name in differences(contents(store), stored):
                (store / name).write_bytes(stored[name])
        assert differences(contents(store), stored) == [], key


def test_a_later_stage_repairs_itself(whole, store):
    for path in store.glob("parts/derived/*/*/0*"):
        for file in [path] if path.is_file() else path.iterdir():
            flip_a_bit(file)
    assert len(daskgrn.status(store, verify=True).faults) >= len(LATER)
    assert all(map(np.array_equal, everything(store), whole[1], strict=True))


def test_zeros_and_a_chunk_from_another_place_are_found_and_replaced(whole, store):
    (store / "parts/done/bins/0").write_bytes(bytes(4))  # the checksum of nothing
    shutil.copy(store / "mi/c/0/1", store / "mi/c/1/1")
    assert daskgrn.status(store, verify=True).faults == ["parts/done/bins/0", "mi/c/1/1"]
    daskgrn.infer(COUNTS, store)
    assert differences(contents(store), whole[2]) == []


def test_a_lost_manifest_does_not_let_another_job_in(store):
    delete(store / "parts/manifest")
    delete(store / "parts/done/input/0")
    with pytest.raises(daskgrn.InputError, match="different run"):
        daskgrn.infer(COUNTS[:200], store)


def test_a_failing_task_fails_the_command_and_nothing_opens_the_run(
    whole, tmp_path, monkeypatch, capsys
):
    store, score = tmp_path / "run.zarr", tiles.score_strip

    def fail_on_one(run, batch, strip):
        if strip == 3:
            raise ZeroDivisionError("no luck")
        score(run, batch, strip)

    data = write_counts(tmp_path / "counts.h5ad", 40, 300)
    with monkeypatch.context() as patch:
        patch.setattr(tiles, "score_strip", fail_on_one)
        assert main(["infer", str(data), "-o", str(store), "-q", "--threads", "1"]) == 1
    assert "Scoring triplets failed: ZeroDivisionError: no luck." in capsys.readouterr().err
    with pytest.raises(daskgrn.StoreError, match="unfinished"):
        daskgrn.open(store)
    with pytest.raises(FileNotFoundError):
        xarray.open_zarr(store, consolidated=False)

    assert main(["status", str(store), "--verify"]) == 0
    shown = capsys.readouterr().out
    assert "unfinished" in shown
    assert re.search(r"tiles +3 of \d+\n +reduce +0 of", shown)
    for key in ("parts/scratch/shares/c/0/0", "parts/scratch/planes/0/0"):
        flip_a_bit(store / key)
        assert main(["status", str(store), "--verify"]) == 2
        assert f"missing or bad: {key}" in capsys.readouterr().out

    daskgrn.infer(data, store)
    daskgrn.infer(data, tmp_path / "undisturbed.zarr")
    assert differences(contents(store), contents(tmp_path / "undisturbed.zarr")) == []


def test_a_run_resumes_from_the_same_values_in_another_layout(tmp_path):
    by_cells = write_counts(tmp_path / "rows.h5ad", 40, 300)
    by_genes = write_counts(tmp_path / "columns.h5ad", 40, 300, layout="csc")
    store = tmp_path / "run.zarr"
    edges = daskgrn.infer(by_cells, store).edges(all=True)
    before = receipts(store)
    daskgrn.infer(by_genes, store)
    assert receipts(store).keys() == before.keys()
    assert redone(before, receipts(store)) == []

    flip_a_bit(store / "parts/values/1/0")
    assert daskgrn.infer(by_genes, store).edges(all=True).equals(edges)
    assert daskgrn.status(store, verify=True).state == "finished"
    flip_a_bit(store / "parts/values/1/0")
    assert daskgrn.status(store, verify=True).faults == ["parts/values/1/0"]


def test_status_of_what_is_no_run_or_has_only_just_begun(tmp_path):
    with pytest.raises(daskgrn.InputError, match="does not exist"):
        daskgrn.status(tmp_path / "nothing")
    with pytest.raises(daskgrn.InputError, match="not a daskgrn run"):
        daskgrn.status(tmp_path)
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/owner").write_text("a killed run's token")
    assert daskgrn.status(tmp_path).state == "unfinished"
    assert len(daskgrn.infer(COUNTS, tmp_path).genes) > 30


def test_status_of_groups_and_a_group_from_another_run(tmp_path):
    labels = pd.DataFrame({"kind": ["a", "b"] * 150}, index=[f"c{i}" for i in range(300)])
    frame, store = pd.DataFrame(COUNTS, labels.index).add_prefix("g"), tmp_path / "groups"
    options = {"cell_metadata": labels, "group_by": "kind"}
    daskgrn.infer(frame, store, **options)
    stored, found = contents(store), daskgrn.status(store, verify=True)
    assert [found.state, *(group.state for group in found.groups.values())] == ["finished"] * 3
    assert "kind 'b': finished, verified" in str(found)

    for spoilt in ("groups.json", f"{folder_of('b')}/z/c/0/0"):
        flip_a_bit(store / spoilt)
        assert daskgrn.status(store, verify=True).faults == [spoilt]
        daskgrn.infer(frame, store, **options)
        assert daskgrn.status(store, verify=True).state == "finished"
    again = contents(store)
    assert [key for key in differences(again, stored) if not key.endswith("owner")] == []

    daskgrn.infer(frame, store / folder_of("b"), overwrite=True)
    assert daskgrn.status(store).state == "damaged"
    with pytest.raises(daskgrn.StoreError, match="damaged"):
        daskgrn.open(store)
