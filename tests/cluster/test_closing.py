"""A garbage collection can start under any lock of Dask's, so it must never close a client."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import faulthandler, gc, threading
import psutil
from distributed.utils import LoopRunner
import daskgrn
from benchmarks.baseline import droplet_counts

def collect_as_a_client_starts():
    faulthandler.dump_traceback_later(20, exit=True)
    with LoopRunner._lock:
        gc.collect()
    faulthandler.cancel_dump_traceback_later()

counts = droplet_counts(20, 100).T + 1
gc.disable()
"""
WITH_WORKERS = """
daskgrn.infer(counts, {store!r}, progress=False)
network = daskgrn.open({store!r}, workers=1)
network.edges(score="aracne", top=1)
assert psutil.Process().children()
"""
TWO = """
second = daskgrn.open({store!r}, workers=1)
second.edges(score="mrnet", top=1)
before = set(threading.enumerate())
del network
gc.collect()
for closer in set(threading.enumerate()) - before:
    closer.daemon or closer.join()
del second
gc.collect()
"""


def run(lines):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", SCRIPT + lines]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("address", ["tls://127.0.0.1:1", "mistyped://127.0.0.1:1"])
def test_a_failed_connection_leaves_nothing_to_collect(address):
    lines = f"""
try:
    daskgrn.infer(counts, scheduler={address!r}, progress=False)
except daskgrn.InputError as error:
    print(str(error)[:14])
collect_as_a_client_starts()
"""
    assert run(lines) == (0, "Cannot connect\n", "")


def test_a_collected_network_closes_its_workers(tmp_path):
    lines = """
cycle = [network]
cycle.append(cycle)
del network, cycle
collect_as_a_client_starts()
assert not psutil.wait_procs(psutil.Process().children(), timeout=30)[1]
"""
    assert run(WITH_WORKERS.format(store=str(tmp_path / "run")) + lines) == (0, "", "")


@pytest.mark.parametrize(
    "ending", ["", "del network; gc.collect()", TWO], ids=["open", "closing", "two"]
)
def test_a_program_with_workers_ends_quietly(tmp_path, ending):
    assert run((WITH_WORKERS + ending).format(store=str(tmp_path / "run"))) == (0, "", "")
