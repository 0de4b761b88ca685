"""Each fault strikes mid-run, and the store then ends up as an undisturbed run's, byte for byte."""

import os
import shutil
import signal
from functools import partial

import psutil
import pytest
from distributed import Client

import daskgrn
from daskgrn.pipeline.cluster import Cluster
from tests.resuming import finish, infer, inferring, receipts, redone, wait_for_stage
from tests.services import HOST, S3, Dask, free_ports, wait_until

MIDWAY = "parts/done/tiles/4"


def gone(processes):
    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return wait_until(lambda: not any(map(running, processes)), 30)


def test_kill_9_at_every_stage_of_one_run(data, tmp_path, hooks, assert_identical):
    store, before = tmp_path / "run", {}
    for key in ("parts/manifest", "values/3/0", "bins/5", MIDWAY, "puc/c/1/0", "run/zarr.json"):
        hooks.hold(key)
        with inferring(data, store, "--threads", "2", env=hooks.env):
            hooks.held()
        assert daskgrn.status(store, verify=True).state == "unfinished"
        with pytest.raises(daskgrn.StoreError):
            daskgrn.open(store)
        assert redone(before, before := receipts(store)) == []
    daskgrn.infer(data, store)
    assert redone(before, receipts(store)) == []
    assert_identical(store)


@pytest.mark.parametrize(
    ("where", "number"),
    [("--threads", signal.SIGINT), ("--workers", signal.SIGINT), ("--workers", signal.SIGKILL)],
)
def test_a_signal_does_not_wait_for_the_blocks_in_flight(
    data, tmp_path, hooks, cluster, assert_identical, where, number
):
    store = tmp_path / "run"
    hooks.hold(MIDWAY)
    with inferring(data, store, where, "2", env=hooks.env) as process:
        hooks.held()
        workers = psutil.Process(process.pid).children()
        assert len(workers) == (2 if where == "--workers" else 0)
        os.killpg(process.pid, number)
        process.wait(30)
        assert gone(workers)
        if number == signal.SIGINT:
            assert finish(process) == (130, "\ndaskgrn: interrupted; finished blocks are kept.\n")
    before = receipts(store)
    daskgrn.infer(data, store, scheduler=cluster.address)  # from the laptop to a cluster
    assert redone(before, receipts(store)) == []
    assert_identical(store)


def test_a_killed_local_worker_is_replaced(data, tmp_path, hooks, assert_identical):
    hooks.hold(MIDWAY)
    with inferring(data, tmp_path / "run", "--workers", "1", env=hooks.env) as process:
        (worker,) = wait_until(lambda: hooks.held() and psutil.Process(process.pid).children())
        worker.kill()
        hooks.release()
        assert finish(process) == (0, "")
    assert_identical(tmp_path / "run")


def test_workers_and_then_the_scheduler_are_killed(data, tmp_path, hooks, assert_identical):
    store = tmp_path / "run"
    hooks.hold("parts/done/bins/3")
    with (
        Dask(tmp_path / "dask", workers=1, env=hooks.env) as dask,
        inferring(data, store, "--scheduler", dask.file) as process,
    ):
        hooks.held()
        dask.kill(*dask.workers)
        hooks.hold(MIDWAY)
        dask.add_worker()
        hooks.held()
        dask.kill(dask.scheduler)
        status, messages = finish(process)
    assert status == 1
    assert messages.startswith("daskgrn: Lost the Dask scheduler")
    assert messages.count("\n") == 1
    before = receipts(store)
    daskgrn.infer(data, store)
    assert redone(before, receipts(store)) == []
    assert_identical(store)


def test_a_block_that_kills_its_workers_fails_the_run(tmp_path):
    env = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    with (
        Dask(tmp_path, workers=1, env=env) as dask,
        Client(dask.address, set_as_default=False) as client,
        pytest.raises(daskgrn.TaskError, match=r"died.*ran out of memory"),
    ):
        Cluster(client).run("Testing", os._exit, [1])


def test_a_newer_command_takes_over_from_a_living_one(data, tmp_path, hooks, assert_identical):
    store = tmp_path / "run"
    hooks.hold("mi/c/2/0")
    with inferring(data, store, "--discretizer", "zero", env=hooks.env) as older:
        hooks.held()
        daskgrn.infer(data, store, overwrite=True)
        hooks.release()
        status, messages = finish(older)
    assert status == 1
    assert "A newer `daskgrn infer` took over" in messages
    assert_identical(store)


@pytest.fixture(scope="module")
def s3(require, tmp_path_factory):
    require(shutil.which("weed"), "SeaweedFS")
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server


def test_s3_on_a_cluster_gives_the_same_store_and_leaks_no_key(data, s3, cluster, assert_identical):
    store, neighbour = "s3://runs/run [1]*", "s3://runs/run 1"
    daskgrn.infer(data, neighbour, top_genes=10, storage_options=s3.options)
    daskgrn.infer(data, store, top_genes=20, storage_options=s3.options)
    with Client(cluster.address, set_as_default=False) as client:
        network = daskgrn.infer(data, store, client, overwrite=True, storage_options=s3.options)
        assert_identical(store, s3.options)
        assert len(network.edges(score="direct", top=3)) == 3
        with pytest.raises(daskgrn.TaskError, match="KeyError"):
            Cluster(client).run("Testing", partial(dict.__getitem__, s3.options), [0])
        seen = repr([client.get_scheduler_logs(), client.get_worker_logs(), client.get_events()])
    for key in (s3.key, s3.secret):
        assert key not in seen + cluster.log.read_text()
    assert daskgrn.status(neighbour, verify=True, storage_options=s3.options).state == "finished"


def test_s3_restarts_mid_run(data, s3, assert_identical):
    store = "s3://runs/restarted"
    with inferring(data, store, env=s3.env) as process:
        wait_for_stage(process, store, "bins", s3.options)
        s3.kill()
        assert process.poll() is None
        s3.start()
        assert finish(process) == (0, "")
    assert_identical(store, s3.options)


def test_s3_mistakes_are_named_without_the_keys(data, s3, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    nowhere = f"http://{HOST}:{free_ports(1)[0]}"
    for store, options, message in (
        ("s3://runs/a", {"secret": "a wrong secret"}, "Check the credentials"),
        ("s3://runs/a", {"endpoint_url": nowhere}, "Check the address"),
        (f"s3://{s3.key}:{s3.secret}@runs/a", {}, "s3://runs/a takes no password"),
    ):
        with pytest.raises(daskgrn.InputError, match=message) as caught:
            daskgrn.infer(data, store, storage_options=s3.options | options)
        assert not any(key in str(caught.value) for key in (s3.key, s3.secret[:8], "wrong secret"))
    status, messages = infer(data, "s3://runs/a", env=s3.env | {"AWS_SECRET_ACCESS_KEY": "wrong"})
    assert (status, messages.count("\n")) == (2, 1)
