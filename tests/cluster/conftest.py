import pytest

import daskgrn
from tests.resuming import contents, differences, write_counts
from tests.services import Dask, wait_until

# Every Python process that a test starts loads this. It holds up one chosen write for as long as a
# file exists, so that a fault strikes mid-run however fast the machine is, and lists its sockets.
HOOKS = """
import os, pathlib, sys, time

def hook(event, arguments, here=pathlib.Path(__file__).parent):
    if event in ("socket.bind", "socket.connect") and isinstance(arguments[1], tuple):
        with open(here / "hosts", "a") as hosts:
            print(arguments[1][0], file=hosts)
    if event == "os.rename" and (here / "gate").exists():
        if str(arguments[1]).endswith((here / "gate").read_text()):
            (here / f"held-{os.getpid()}").touch()
            while (here / "gate").exists():
                time.sleep(0.02)

sys.addaudithook(hook)
"""


class Hooks:
    def __init__(self, folder):
        self.folder, self.env = folder, {"PYTHONPATH": str(folder)}
        (folder / "sitecustomize.py").write_text(HOOKS)

    def hold(self, key):
        for file in self.folder.glob("held-*"):
            file.unlink()
        (self.folder / "gate").write_text(key)

    def held(self):
        """The id of the process that is held up, once there is one."""
        return int(wait_until(lambda: next(self.folder.glob("held-*"), None)).name[5:])

    def release(self):
        (self.folder / "gate").unlink()

    def hosts(self):
        return set((self.folder / "hosts").read_text().split())


@pytest.fixture
def hooks(tmp_path_factory):
    return Hooks(tmp_path_factory.mktemp("hooks"))


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return write_counts(tmp_path_factory.mktemp("data") / "counts.h5ad", 1100, 400)


@pytest.fixture(scope="session")
def undisturbed(data):
    daskgrn.infer(data, store := data.with_name("undisturbed.zarr"))
    return contents(store)


@pytest.fixture
def assert_identical(undisturbed):
    def check(store, options=None):
        assert differences(contents(store, options), undisturbed) == []

    return check


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """One that no test harms."""
    with Dask(tmp_path_factory.mktemp("dask")) as dask:
        wait_until(lambda: dask.log.read_text().count("Registered to") == 2)
        yield dask
