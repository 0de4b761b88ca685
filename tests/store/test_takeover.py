"""Two runs on one store. The older is held up at each step of its writing, while the newer runs
from start to finish; then the older goes on."""

import itertools
import os
import threading
import uuid
from contextlib import suppress

import pandas as pd
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import daskgrn
from benchmarks.baseline import droplet_counts
from daskgrn.errors import SupersededError
from daskgrn.store import media
from tests.resuming import contents, differences

OLD, NEW = (droplet_counts(12, 200, seed).T + 1 for seed in (0, 1))


@pytest.fixture
def fresh(request, tmp_path):
    """Makes a new store's address. Behind a URL there is no renaming: objects are copied."""

    def address():
        if getattr(request, "param", "disk") == "disk":
            return tmp_path / uuid.uuid4().hex
        MemoryFileSystem.store.clear()
        del MemoryFileSystem.pseudo_dirs[1:]
        return "memory://takeover"

    return address


def interrupted(monkeypatch, operation, step, older, newer):
    """Run `newer` just before the older's call number `step` of an operation on the store.

    Returns the path of that call, or None if there were not so many, and how the older ended.
    """
    calls, held, ending = itertools.count(), [], None
    with monkeypatch.context() as patch:
        for medium in (media.Disk, media.Remote):

            def late(self, *arguments, original=getattr(medium, operation)):  # noqa: B008
                if not held and next(calls) == step:
                    held.append(arguments[-1] if operation == "move" else arguments[0])
                    thread = threading.Thread(target=newer)
                    thread.start()
                    thread.join()
                return original(self, *arguments)

            patch.setattr(medium, operation, late)
        try:
            older()
        except daskgrn.DaskgrnError as error:
            ending = error
    return next(iter(held), None), ending


@pytest.mark.parametrize(
    ("fresh", "operation", "overwrite"),
    [("disk", "move", True), ("url", "move", True), ("disk", "put", True), ("disk", "move", False)],
    indirect=["fresh"],
)
def test_no_write_of_the_older_run_lands(fresh, monkeypatch, operation, overwrite):
    data, reference = (NEW if overwrite else OLD), fresh()
    options = {"overwrite": overwrite, "pi0": 0.5}
    daskgrn.infer(data, reference, **options)
    expected = contents(reference)
    for step in itertools.count(1):  # at step 0 it has no token yet, and so would be the newer
        store = fresh()
        held, ending = interrupted(
            monkeypatch,
            operation,
            step,
            lambda store=store: daskgrn.infer(OLD, store, threads=1),
            lambda store=store: daskgrn.infer(data, store, **options),
        )
        if held is None:
            break
        assert isinstance(ending, SupersededError), held
        assert differences(contents(store), expected) == [], held
    assert step > 25


def test_a_late_delete_is_noticed_and_repaired(fresh, monkeypatch):
    """Deletes cannot be fenced. They can cost a block, but never give a wrong one."""
    reference = fresh()
    expected = daskgrn.infer(NEW, reference).edges(all=True)
    for step in itertools.count():
        store = fresh()
        daskgrn.infer(OLD, store)
        held, _ = interrupted(
            monkeypatch,
            "remove_tree",
            step,
            lambda store=store: daskgrn.infer(OLD, store, overwrite=True, threads=1),
            lambda store=store: daskgrn.infer(NEW, store, overwrite=True),
        )
        if held is None:
            break
        with suppress(daskgrn.StoreError):
            assert daskgrn.open(store).edges(all=True).equals(expected), held
        if differences(contents(store), contents(reference)):
            assert daskgrn.status(store, verify=True).state != "finished", held
        daskgrn.infer(NEW, store)
        assert differences(contents(store), contents(reference)) == [], held
    assert step > 10


@pytest.mark.parametrize(
    "later",
    [lambda network: network.edges(score="mrnet"), lambda network: network.refit(pi0=0.5)],
    ids=["mrnet", "refit"],
)
def test_a_later_stage_cannot_write_into_the_run_that_replaced_its_own(fresh, monkeypatch, later):
    monkeypatch.setattr("daskgrn.pipeline.runner.PAUSES", ())
    reference, store = fresh(), fresh()
    daskgrn.infer(NEW, reference)
    network = daskgrn.infer(OLD, store)
    network._run.workspace("mrnet")
    _, ending = interrupted(
        monkeypatch,
        "move",
        0,
        lambda: later(network),
        lambda: daskgrn.infer(NEW, store, overwrite=True),
    )
    assert "overwritten by another run" in str(ending)
    assert differences(contents(store), contents(reference)) == []


def test_two_runs_of_groups_never_mix(tmp_path, monkeypatch):
    labels = pd.DataFrame({"kind": ["a", "b"] * 100}, index=[f"c{i}" for i in range(200)])
    old, new = (pd.DataFrame(data, labels.index).add_prefix("g") for data in (OLD, NEW))
    options = {"cell_metadata": labels, "group_by": "kind", "overwrite": True, "threads": 1}
    expected = daskgrn.infer(new, **options).edges(all=True)
    steps = []
    with monkeypatch.context() as patch:
        patch.setattr(
            media.Disk, "move", lambda _, *paths: os.replace(*paths) or steps.append(paths[1])
        )
        daskgrn.infer(old, tmp_path / "alone", **options)
    # The steps that one plain run does not have: claiming each group, and the last index.
    chosen = [step for step, path in enumerate(steps) if path.endswith(("owner", "groups.json"))]
    assert len(chosen) == 4
    for step in chosen[1:]:
        store = tmp_path / str(step)
        held, ending = interrupted(
            monkeypatch,
            "move",
            step,
            lambda store=store: daskgrn.infer(old, store, **options),
            lambda store=store: daskgrn.infer(new, store, **options),
        )
        assert isinstance(ending, SupersededError), held
        assert daskgrn.open(store).edges(all=True).equals(expected), held
