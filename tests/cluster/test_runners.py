"""The same run on threads, local workers and a cluster; and workers that are unfit for it."""

import gc
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
from distributed import Client

import daskgrn
from benchmarks.baseline import droplet_counts
from daskgrn.options import Options
from daskgrn.pipeline.cluster import Cluster
from daskgrn.pipeline.executors import open_runner
from daskgrn.pipeline.machine import memory_limit
from daskgrn.pipeline.runner import Threads
from tests.resuming import infer, receipts, write_counts
from tests.services import HOST, Dask, free_ports, wait_until

SMALL = droplet_counts(20, 100).T + 1
# One path, but for each process its own working folder: a disk that machines do not share.
UNSHARED = "/proc/self/cwd"
needs_proc = pytest.mark.skipif(not os.path.exists(UNSHARED), reason="needs Linux's /proc")


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    """A scheduler with no worker, and a client."""
    with (
        Dask(tmp_path_factory.mktemp("idle"), workers=0) as dask,
        Client(dask.address, set_as_default=False) as client,
    ):
        yield dask, client


@pytest.fixture
def client(cluster):
    with Client(cluster.address, set_as_default=False) as client:
        yield client


@contextmanager
def joining(idle, *flags, **options):
    dask, client = idle
    before = len(client.nthreads())
    worker = dask.add_worker(*flags, **options)
    try:
        wait_until(lambda: len(client.nthreads()) > before)
        yield worker
    finally:
        dask.kill(worker)
        wait_until(lambda: len(client.nthreads()) == before)


def results(runner, function, blocks):
    found = {}
    runner.run("Testing", function, blocks, found.__setitem__)
    return [found[block] for block in blocks]


def test_a_client_gives_the_same_store_and_stays_open(data, client, tmp_path, assert_identical):
    before = sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    network = daskgrn.infer(data, tmp_path / "run", client)
    assert_identical(tmp_path / "run")
    after = sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert after - before >= len(receipts(tmp_path / "run")) - 2
    wait_until(lambda: not client.who_has())
    assert not client.run_on_scheduler(lambda: "daskgrn" in sys.modules)
    client.close()
    assert len(network.edges(score="aracne", top=3)) == 3


def test_local_workers_need_no_main_guard_and_stay_on_loopback(
    data, tmp_path, hooks, assert_identical
):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, daskgrn, psutil\n"
        "daskgrn.infer(*sys.argv[1:], workers=2, progress=False)\n"
        "assert not psutil.Process().children()\n"
    )
    command = [sys.executable, script, data, tmp_path / "run"]
    done = subprocess.run(command, env=os.environ | hooks.env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert hooks.hosts() - {"::1"} == {HOST}
    assert_identical(tmp_path / "run")


def test_local_workers_get_the_limit_each_and_admit_nobody_else():
    with open_runner(Options(workers=1, memory_limit="1.5GB"), None) as runner:
        assert runner.memory() == (1_500_000_000, 1)
        address = runner._client.scheduler.address
        with pytest.raises(daskgrn.InputError, match="Cannot connect"):
            daskgrn.infer(SMALL, scheduler=address)


def test_later_stages_open_the_cluster_only_when_they_have_work(cluster, client, tmp_path):
    def executed():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    def clients():
        return client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.clients))

    expected, store, alone = daskgrn.infer(SMALL), tmp_path / "run", clients()
    daskgrn.infer(SMALL, store)
    network = daskgrn.open(store, scheduler=cluster.file)
    network.edges(top=5)
    assert clients() == alone
    for score in ("direct", "aracne", "mrnet"):
        before = executed()
        assert network.edges(score=score, all=True).equals(expected.edges(score=score, all=True))
        assert executed() > before
    before = executed()
    assert network.refit(statistic="mi").summary() == expected.refit(statistic="mi").summary()
    assert executed() > before
    assert clients() == alone + 1
    del network
    gc.collect()
    wait_until(lambda: clients() == alone)
    assert len(daskgrn.open(store, scheduler=tmp_path / "absent").edges(score="mrnet", top=2)) == 2


@pytest.mark.parametrize("where", ["threads", "cluster"])
def test_a_passing_fault_is_retried_and_a_lasting_one_is_named(where, client, tmp_path):
    runner = Threads(2) if where == "threads" else Cluster(client)

    def stumble(block):
        if not (tmp_path / str(block)).exists():
            (tmp_path / str(block)).touch()
            raise TimeoutError
        return -block

    assert results(runner, stumble, range(4)) == [0, -1, -2, -3]
    with pytest.raises(daskgrn.TaskError, match="Testing failed: ZeroDivisionError: division by"):
        results(runner, lambda block: 1 / block, range(4))


def test_a_result_that_is_slow_to_arrive_is_waited_for(client, monkeypatch):
    monkeypatch.setattr("daskgrn.pipeline.cluster._TICK", 0.001)
    assert len(results(Cluster(client), bytes, [50_000_000])[0]) == 50_000_000


def test_a_limit_holds_in_each_process_and_memory_is_the_tightest(idle):
    def span(_):
        start = time.monotonic()
        time.sleep(0.2)
        return os.getpid(), start, time.monotonic()

    def most_at_once(runner):
        spans = results(runner, span, range(8))
        return max(sum(p == q and a <= t < b for q, a, b in spans) for p, t, _ in spans)

    assert most_at_once(Threads(4).limited_to(2)) == 2
    with joining(idle, "--memory-limit", "3GB", threads=4):
        runner = Cluster(idle[1])
        assert (most_at_once(runner), most_at_once(runner.limited_to(2))) == (4, 2)
        with joining(idle, "--memory-limit", "2GB"):
            assert runner.memory() == (2_000_000_000, 4)
            assert (runner.slots, runner.limited_to(2).slots) == (5, 3)


def test_a_run_waits_for_its_first_worker(idle, tmp_path, capsys):
    with ThreadPoolExecutor() as pool:
        network = pool.submit(daskgrn.infer, SMALL, tmp_path / "run", idle[1])
        # The task that makes an adaptive cluster start a worker.
        wait_until(
            lambda: idle[1].run_on_scheduler(lambda dask_scheduler: dask_scheduler.tasks != {})
        )
        with joining(idle):
            assert network.result(120).edges(all=True).equals(daskgrn.infer(SMALL).edges(all=True))
    assert "Waiting for a worker" in capsys.readouterr().err


def test_a_worker_with_another_version_or_none_is_named(idle, tmp_path):
    client = idle[1]
    with joining(idle):
        (address,) = client.nthreads()
        for spoil, named in (
            ("import daskgrn; daskgrn.__version__ = '0.0.1'", "has daskgrn 0.0.1"),
            ("import sys; sys.modules['daskgrn'] = None", "cannot import daskgrn"),
        ):
            client.run(lambda spoil=spoil: exec(spoil))
            with pytest.raises(daskgrn.InputError, match=f"Worker {address} on .* {named}"):
                daskgrn.infer(SMALL, tmp_path / "run", client)
            assert not (tmp_path / "run").exists()
            # A task is all that a worker gets if it joins mid-run.
            with pytest.raises(daskgrn.InputError, match=f"Worker {address} on .* {named}"):
                results(Cluster(client), abs, [1])


@needs_proc
def test_workers_on_other_machines(idle, tmp_path, monkeypatch):
    client, (here, there) = idle[1], (tmp_path / name for name in ("here", "there"))
    for seed, folder in enumerate((here, there)):
        folder.mkdir()
        write_counts(folder / "counts.h5ad", 30, 200, seed)
    monkeypatch.chdir(here)
    data, store = f"{UNSHARED}/counts.h5ad", f"{UNSHARED}/run"
    expected = daskgrn.infer(data).edges(all=True)

    with joining(idle, cwd=there):
        (address,) = client.nthreads()
        # It finds another file at the input's path, so the client reads the input.
        assert daskgrn.infer(data, tmp_path / "shared", client).edges(all=True).equals(expected)

        with pytest.raises(daskgrn.InputError, match=f"Worker {address} .* finds nothing at"):
            daskgrn.infer(data, store, client)
        assert receipts(store) == {}
        shutil.copytree(here / "run", there / "run")
        with pytest.raises(daskgrn.InputError, match="finds another copy at"):
            daskgrn.infer(data, store, client)
        monkeypatch.setattr("tempfile.tempdir", UNSHARED)
        with pytest.raises(daskgrn.InputError, match="Give `store=` a path on a shared disk"):
            daskgrn.infer(data, client=client)
        gc.collect()

        # It passes the checks, and then turns out to be like a worker that joined later.
        client.run(os.chdir, here)
        runner, run = Cluster(client), daskgrn.infer(data, store)._run
        reading = runner.for_input(data)
        assert isinstance(reading, Cluster)
        assert isinstance(runner.for_input(None), Threads)
        client.run(os.chdir, there)
        assert results(reading, lambda _: os.getpid(), [0, 1]) == [os.getpid()] * 2
        client.run(os.chdir, here)
        runner.check_store(run)
        client.run(os.chdir, tmp_path)
        with pytest.raises(daskgrn.InputError, match=f"Worker {address} .* does not see the store"):
            results(runner, abs, [1])


def test_a_cluster_whose_workers_are_all_paused_fails_the_run(idle, monkeypatch):
    monkeypatch.setattr("daskgrn.pipeline.cluster._LONGEST_PAUSE", 1)
    with joining(idle, "--memory-limit", "20MB"):
        workers = lambda: idle[1].scheduler_info(n_workers=-1)["workers"].values()  # noqa: E731
        wait_until(lambda: [worker["status"] for worker in workers()] == ["paused"])
        with pytest.raises(daskgrn.TaskError, match="paused every worker for lack of memory"):
            results(Cluster(idle[1]), abs, [1])


def test_tls_comes_from_dasks_settings(data, tmp_path, assert_identical):
    from distributed import Security

    security, prefix = Security.temporary(), "DASK_DISTRIBUTED__COMM__"
    (tmp_path / "cert.pem").write_text(security.tls_ca_file)
    (tmp_path / "key.pem").write_text(security.tls_client_key)
    env = {f"{prefix}REQUIRE_ENCRYPTION": "True", f"{prefix}TLS__CA_FILE": f"{tmp_path}/cert.pem"}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        env |= {
            f"{prefix}TLS__{role}__{part}": f"{tmp_path}/{part.lower()}.pem"
            for part in ("CERT", "KEY")
        }
    with Dask(tmp_path / "dask", workers=1, env=env, protocol="tls") as dask:
        assert dask.address.startswith("tls://")
        with pytest.raises(daskgrn.InputError, match="Dask's TLS settings"):
            daskgrn.infer(SMALL, scheduler=dask.file)
        assert infer(data, tmp_path / "run", "--scheduler", dask.file, env=env) == (0, "")
    assert_identical(tmp_path / "run")


def test_mistakes_in_where_to_run(client, tmp_path):
    import dask

    (tmp_path / "notes.txt").write_text("not a scheduler file")
    mistakes = [
        ({"client": "tcp://127.0.0.1:1"}, "use `scheduler=`"),
        ({"client": client, "workers": 2}, "exclude each other"),
        ({"scheduler": f"{HOST}:{free_ports(1)[0]}"}, "Cannot connect to the scheduler"),
        ({"scheduler": tmp_path / "absent.json"}, "neither an address"),
        ({"scheduler": tmp_path / "notes.txt"}, "neither an address"),
        ({"workers": 1, "memory_limit": "plenty"}, "give a size"),
    ]
    with dask.config.set({"distributed.comm.timeouts.connect": "300ms"}):
        for where, message in mistakes:
            with pytest.raises(daskgrn.InputError, match=message):
                daskgrn.infer(SMALL, **where)


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/slurm/job/step", {"slurm/job/memory.max": 5000, "slurm/job/step/memory.max": "max"}),
        ("0::/", {"memory.max": 5000}),
        ("5:cpu:/a\n4:memory:/host/path", {"memory/memory.limit_in_bytes": 5000}),
    ],
)
def test_memory_is_the_tightest_cgroup_above_the_process(tmp_path, membership, files):
    assert memory_limit(tmp_path) == psutil.virtual_memory().total
    files = {f"sys/fs/cgroup/{name}": limit for name, limit in files.items()}
    for name, content in {"proc/self/cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert memory_limit(tmp_path) == 5000
