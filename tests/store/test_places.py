"""Where a run may live: odd paths, a full disk, a read-only one, and URLs with credentials."""

import shutil
import subprocess
import traceback
from contextlib import contextmanager

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import daskgrn
from benchmarks.baseline import droplet_counts
from daskgrn.cli.main import main
from daskgrn.store.credentials import without_credentials
from tests.resuming import contents, differences, receipts, redone, write_counts

COUNTS = droplet_counts(30, 200).T + 1


def mount(*arguments):
    return subprocess.run(["mount", *map(str, arguments)], capture_output=True).returncode == 0


@contextmanager
def small_disk(folder, size):
    folder.mkdir()
    if not (shutil.which("mount") and mount("-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder)):
        pytest.skip("mounting is not allowed")
    try:
        yield folder
    finally:
        subprocess.run(["umount", folder], check=True)


@pytest.mark.parametrize("name", ["a b", "run[12]", "run*", "run?", "a::b", "r%20é#"])
@pytest.mark.parametrize("scheme", ["", "file://", "memory://"])
def test_a_path_is_never_a_pattern(tmp_path, scheme, name):
    if scheme == "memory://" and "::" in name:
        name = name.replace("::", ":")  # in a URL, it chains file systems
    neighbour, store = (f"{scheme}{tmp_path}/{last}" for last in ("run1", name))
    daskgrn.infer(COUNTS, neighbour)
    expected = contents(neighbour)
    daskgrn.infer(COUNTS[:100], store)
    daskgrn.infer(COUNTS, store, overwrite=True)
    assert differences(contents(store), expected) == []
    assert differences(contents(neighbour), expected) == []


def test_a_disk_that_fills_up_is_named_and_the_run_resumes(tmp_path, monkeypatch, capsys):
    data = write_counts(tmp_path / "counts.h5ad", 700, 500)
    daskgrn.infer(data, tmp_path / "undisturbed.zarr")
    # As if something else took the space after the run was planned.
    monkeypatch.setattr("daskgrn.pipeline.whole.check_disk", lambda *_: None)
    with small_disk(tmp_path / "disk", "4m") as disk:
        store = disk / "run.zarr"
        assert main(["infer", str(data), "-o", str(store), "-q"]) == 1
        message = capsys.readouterr().err
        assert f"Cannot write to {store}: No space left on device. Free some space" in message
        assert daskgrn.status(store, verify=True).state == "unfinished"
        before = receipts(store)
        assert "bins/0" in before

        assert mount("-o", "remount,size=64m", disk)
        daskgrn.infer(data, store)
        assert redone(before, receipts(store)) == []
        assert differences(contents(store), contents(tmp_path / "undisturbed.zarr")) == []


def test_a_read_only_run_gives_every_score_and_refuses_infer(tmp_path):
    expected = daskgrn.infer(COUNTS)
    with small_disk(tmp_path / "disk", "16m") as disk:
        store = disk / "run.zarr"
        daskgrn.infer(COUNTS, store).edges(score="mrnet")
        assert mount("-o", "remount,ro", disk)
        for where, score in (({}, "mrnet"), ({}, "direct"), ({"workers": 1}, "aracne")):
            edges = daskgrn.open(store, **where).edges(score=score, all=True)
            assert edges.equals(expected.edges(score=score, all=True))
        assert daskgrn.status(store, verify=True).state == "finished"
        with pytest.raises(PermissionError, match="Read-only file system"):
            daskgrn.infer(COUNTS, store)


class Indiscreet(MemoryFileSystem):
    """A server that fails when told to, and then quotes its credentials."""

    protocol, cachable, failures = "indiscreet", False, 0

    @classmethod
    def _strip_protocol(cls, path):
        return "/" + path.rpartition("@")[2].removeprefix("indiscreet://").strip("/")

    def pipe_file(self, path, value):
        if Indiscreet.failures and "/mi/" in path:
            Indiscreet.failures -= 1
            raise RuntimeError(f"hunter/22 at ftp://me:hunter/22@host, {self.storage_options}")
        super().pipe_file(path, value)


def test_a_server_that_fails_is_retried_and_never_quoted_with_credentials(monkeypatch):
    fsspec.register_implementation("indiscreet", Indiscreet, clobber=True)
    monkeypatch.setattr("daskgrn.store.objects.PAUSES", (0, 0))
    monkeypatch.setattr("daskgrn.pipeline.runner.PAUSES", (0,))
    url, options = "indiscreet://me:hunter/22@host/run", {"auth": {"id": "swordfish"}}
    monkeypatch.setattr(Indiscreet, "failures", 6)
    with pytest.raises(daskgrn.TaskError, match="Cannot write to indiscreet://host/run") as caught:
        daskgrn.infer(COUNTS, url, storage_options=options)
    Indiscreet.failures = 5
    network = daskgrn.infer(COUNTS, url, storage_options=options)
    shown = [*traceback.format_exception(caught.value), network._run, network._run.objects]
    for secret in ("hunter", "swordfish"):
        assert secret not in repr([shown, contents(url)])


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("sftp://me:a/b+c@host/run", "sftp://host/run"),
        ("https://token@host/run?sig=abc", "https://host/run"),
        ("simplecache::ftp://me:p@ss@host/run", "simplecache::ftp://host/run"),
        ("s3://bucket/me@lab/run", "s3://bucket/me@lab/run"),
        ("/data/me:x@lab/run?", "/data/me:x@lab/run?"),
    ],
)
def test_a_url_is_shown_without_credentials(text, shown):
    assert without_credentials(text) == shown


def test_an_unknown_protocol_is_named():
    with pytest.raises(daskgrn.InputError, match=r"Cannot open nope://host/run: .*nope"):
        daskgrn.open("nope://me:secret@host/run")
