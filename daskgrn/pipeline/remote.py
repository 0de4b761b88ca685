"""What runs on a worker: the checks that it is fit for a task, and then the task."""

import hashlib
import os
import pickle
import threading
import traceback
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from daskgrn.errors import DaskgrnError, StoreError
from daskgrn.pipeline.machine import memory_limit
from daskgrn.pipeline.runner import RemoteError, describe, with_retries
from daskgrn.store.ledger import Ledger
from daskgrn.version import __version__

DONE, FAILED, UNFIT, BLIND = "done", "failed", "unfit", "blind"
"""How a task ended. A worker is unfit without the store, and blind without the input."""
Outcome = tuple[str, Any]

_SAMPLED_BYTES, _SAMPLED_FILES = 1 << 16, 200
_passed: set[str] = set()
_turnstiles: dict[int, threading.Semaphore] = {}


@dataclass(frozen=True)
class Check:
    """Something that each worker process tests once, before its first task."""

    test: Callable[[], str | None]
    """Says what is wrong, if anything is."""
    otherwise: str
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


def envelope(
    function: Callable[[Any], Any], checks: Sequence[Check] = (), limit: int | None = None
) -> Callable[[Any], Outcome]:
    """Wrap a task so that Dask sees neither its arguments nor its errors, and so logs neither.

    A nested function is pickled by value. So the scheduler needs no daskgrn, and a worker with
    another version or none can still say so.
    """
    import cloudpickle

    content, wanted = cloudpickle.dumps((function, checks, limit)), __version__

    def daskgrn_block(block: Any) -> Any:
        import socket

        from distributed import Worker, get_worker

        try:
            from daskgrn import __version__ as found

            if found == wanted:
                from daskgrn.pipeline.remote import execute

                kind, result = execute(content, block)
            else:
                kind, result = UNFIT, f"has daskgrn {found}. Install {wanted} there."
        except ImportError as error:
            kind, result = UNFIT, f"cannot import daskgrn ({error}). Install {wanted} there."
        if kind == UNFIT:
            worker = block if isinstance(block, Worker) else get_worker()
            result = f"Worker {worker.address} on {socket.gethostname()} {result}"
        return kind, result

    return daskgrn_block


def execute(content: bytes, block: Any) -> Outcome:
    try:
        function, checks, limit = pickle.loads(content)
    except Exception as error:  # such as the store's driver not being installed
        return UNFIT, f"cannot load its task ({describe(error)}). Install the same packages there."
    try:
        for check in checks:
            if check.token not in _passed and (fault := check.test()):
                return check.otherwise, fault
            _passed.add(check.token)
        with _turnstiles.setdefault(limit, threading.Semaphore(limit)) if limit else nullcontext():
            return DONE, with_retries(function, block)
    except DaskgrnError as error:
        return FAILED, error
    except Exception as error:
        failure = RemoteError(describe(error))
        failure.add_note("On the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        return FAILED, failure


def resources(worker: Any) -> tuple[int, int]:
    """A worker's memory in bytes, and its threads."""
    there_is = memory_limit()
    return min(worker.memory_manager.memory_limit or there_is, there_is), worker.state.nthreads


def store_fault(ledger: Ledger) -> str | None:
    """The owner's token is new with each `infer`, so no copy of the store can pass for it."""
    objects = ledger.objects
    try:
        ledger.check_owner()
        if ledger.owner:
            objects.check_writable()
    except OSError as error:
        return f"cannot reach the store. {error}"
    except DaskgrnError as error:
        if objects.temporary:
            return (
                "cannot see this machine's temporary folder. Give `store=` a path on a shared "
                "disk, or a URL."
            )
        what = "nothing" if isinstance(error, StoreError) else "another copy"
        return (
            f"does not see the store: it finds {what} at {objects.name}. Use a path on a disk "
            "that all workers share, or a URL."
        )
    return None


def input_fault(path: str, wanted: str) -> str | None:
    return None if signature(path) == wanted else "does not see the input"


def signature(path: str) -> str | None:
    """Tells a file or folder from another at the same path, without reading it all."""
    try:
        return hashlib.sha256(repr(_traits(path)).encode()).hexdigest()
    except Exception:  # whatever the reason, this process cannot read it
        return None


def _traits(path: str) -> Any:
    if "://" in path:
        import fsspec

        filesystem, inner = fsspec.url_to_fs(path, use_listings_cache=False)
        # A folder behind a URL has no date of its own, but its Zarr metadata has.
        files = (inner, f"{inner}/zarr.json", f"{inner}/.zgroup")
        return filesystem.ukey(next(filter(filesystem.isfile, files)))
    if os.path.isdir(path):
        return [_traits(file) for file in islice(_files(path), _SAMPLED_FILES)]
    with open(path, "rb") as file:
        about = os.fstat(file.fileno())
        start = file.read(_SAMPLED_BYTES)
        file.seek(max(0, about.st_size - _SAMPLED_BYTES))
        return about.st_size, int(about.st_mtime), hashlib.sha256(start + file.read()).digest()


def _files(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders.sort()
        yield from (os.path.join(parent, name) for name in sorted(names))
