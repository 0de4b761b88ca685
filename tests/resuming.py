"""Running `daskgrn infer` as a user would, and comparing what it stored."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from daskgrn.store.ledger import OWNER, RECEIPTS
from daskgrn.store.objects import Objects, is_partial
from tests.services import wait_until


def write_counts(path, genes, cells, seed=0, layout="csr"):
    """Droplet-like counts as an h5ad file, which workers can read for themselves."""
    import anndata
    from scipy import sparse

    from benchmarks.baseline import droplet_counts

    counts = sparse.csr_matrix(droplet_counts(genes, cells, seed).T.astype(np.float32))
    anndata.AnnData(counts.asformat(layout)).write_h5ad(path)
    return path


def contents(store, options=None):
    """Every object but the owner's token, which is all that two equal runs may differ in."""
    objects = Objects.at(store, options)
    return {key: objects.read(key).tobytes() for key in sorted(objects.keys()) if key != OWNER}


def differences(first, second):
    return sorted(key for key in first | second if first.get(key) != second.get(key))


def receipts(store):
    """Each finished block of a run on disk, with the time at which it was finished."""
    found, root = {}, Path(store, RECEIPTS)
    for folder, _, names in os.walk(root):
        for path in (Path(folder, name) for name in names if not is_partial(name)):
            with suppress(FileNotFoundError):  # the run may be going on
                found[path.relative_to(root).as_posix()] = path.stat().st_mtime_ns
    return found


def redone(before, after):
    """The blocks that were finished twice. Every `infer` writes the two that cost nothing."""
    again = {block for block in before if after.get(block, before[block]) != before[block]}
    return sorted(again - {"input/0", "publish/0"})


@contextmanager
def inferring(data, store, *flags, env=()):
    """The command, in a process group of its own as a shell would start it."""
    # Tests that run in the background ignore Ctrl-C, and the command would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    command = [sys.executable, "-m", "daskgrn", "infer", data, "-o", store, "-q", *flags]
    with subprocess.Popen(
        list(map(str, command)),
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | dict(env),
        process_group=0,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process):
    """The exit status and the messages."""
    _, messages = process.communicate(timeout=600)
    return process.returncode, messages


def infer(data, store, *flags, env=()):
    with inferring(data, store, *flags, env=env) as process:
        return finish(process)


def wait_for_stage(process, store, stage, options=None):
    """Return once the stage's first block is finished."""
    objects = Objects.at(store, options)

    def begun():
        assert process.poll() is None, f"it ended before {stage}: {finish(process)}"
        return not all(map(is_partial, objects.names(f"{RECEIPTS}/{stage}")))

    wait_until(begun, pause=0.002 if objects.local else 0.05)
