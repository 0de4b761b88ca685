"""Opens whichever runner the options ask for, and closes only what it opened."""

import atexit
import json
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from daskgrn.errors import InputError
from daskgrn.options import Options
from daskgrn.pipeline.machine import memory_limit
from daskgrn.pipeline.runner import Consumer, Runner, Threads, describe
from daskgrn.store.credentials import without_credentials
from daskgrn.store.ledger import Block, Ledger
from daskgrn.store.run import Run, temporary_objects


@contextmanager
def open_runner(options: Options, client: Any) -> Iterator[Runner]:
    _check_client(options, client)
    if client is not None:
        from daskgrn.pipeline.cluster import Cluster

        yield Cluster(client, options.progress)
    elif options.scheduler:
        from daskgrn.pipeline.cluster import Cluster, without_dask_logs

        client = _connect(os.fspath(options.scheduler))
        try:
            yield Cluster(client, options.progress)
        finally:
            # A client that has lost its scheduler would log that as well, and misleadingly.
            with without_dask_logs():
                client.close()
    elif options.workers:
        from daskgrn.pipeline.planner import parse_limit
        from daskgrn.pipeline.processes import local_cluster

        each = parse_limit(options.memory_limit or memory_limit() // options.workers)
        with local_cluster(options.workers, each, options.progress) as runner:
            yield runner
    else:
        yield Threads(options.threads, options.progress)


def later_runner(run: Run, options: Options, client: Any) -> Runner:
    """The runner of a finished run's later stages."""
    _check_client(options, client)
    if client is None and not (options.scheduler or options.workers):
        return Threads(options.threads, options.progress)
    return _OnDemand(run, options, client)


class _OnDemand(Runner):
    """Opens the cluster when a stage first has work for it, and closes it when it is dropped."""

    def __init__(self, run: Run, options: Options, client: Any) -> None:
        super().__init__(options.progress)
        self._run, self._options, self._client = run, options, client
        self._here = Threads(None, options.progress)
        self._opened: Runner | None = None
        self._stack = ExitStack()
        # A collection can start under a lock that closing needs, so another thread closes.
        closer = threading.Thread(target=self._stack.close)
        weakref.finalize(self, closer.start).atexit = False
        atexit.register(self._stack.close)

    @property
    def slots(self) -> int:
        return self._open().slots

    def memory(self) -> tuple[int, int]:
        return self._open().memory()

    def limited_to(self, tasks: int) -> Runner:
        return self._open().limited_to(tasks)

    def check_store(self, run: Run) -> None:
        self._open().check_store(run)

    def for_input(self, path: str | None) -> Runner:
        return self._here if path is None else self._open().for_input(path)

    def unfinished(
        self, ledger: Ledger, stage: str, blocks: Sequence[Block], *, scratch: bool = False
    ) -> list[Any]:
        return self._here.unfinished(ledger, stage, blocks, scratch=scratch)

    def _submit(
        self, function: Callable[[Any], Any], blocks: Sequence[Any], done: Consumer
    ) -> None:
        runner = self._open()
        try:
            runner._submit(function, blocks, done)
        except BaseException:
            self._close()  # so that trying again starts afresh
            raise

    def _open(self) -> Runner:
        if self._client is not None and self._client.status == "closed":
            return self._here  # a network outlives the `with Client()` that made it
        if self._opened is None:
            try:
                runner = self._stack.enter_context(open_runner(self._options, self._client))
                runner.check_store(self._run)
                self._opened = runner if _is_writable(self._run) else _near_temporary(runner)
            except BaseException:
                self._close()
                raise
        return self._opened

    def _close(self) -> None:
        self._opened = None
        self._stack.close()


def _is_writable(run: Run) -> bool:
    try:
        run.objects.check_writable()
    except OSError:
        return False
    return True


def _near_temporary(runner: Runner) -> Runner:
    """A read-only run's later stages write to this machine's temporary folder."""
    objects = temporary_objects()
    objects.write("probe", os.urandom(16))
    near = runner.for_input(objects.root)
    return near if isinstance(near, Threads) else runner


def _check_client(options: Options, client: Any) -> None:
    if client is None:
        return
    from distributed import Client

    if not isinstance(client, Client) or client.asynchronous:
        raise InputError(
            "`client` must be a synchronous distributed.Client. For an address, use `scheduler=`."
        )
    for name in ("threads", "workers", "scheduler"):
        if getattr(options, name):
            raise InputError(f"`client` and `{name}` exclude each other; give one.")


def _connect(scheduler: str) -> Any:
    """TLS and the time to wait come from Dask's own settings."""
    import dask
    from dask.utils import parse_timedelta

    from daskgrn.pipeline.cluster import new_client

    address, path = scheduler, os.path.expanduser(scheduler)
    if os.path.isfile(path) or not ("://" in scheduler or scheduler.rpartition(":")[2].isdigit()):
        patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        address = _address_in(path, patience)
    try:
        return new_client(address)
    except Exception as error:  # sockets, TLS and the parser of addresses each have their own
        raise InputError(
            f"Cannot connect to the scheduler at {without_credentials(address)} "
            f"({describe(error)}). Check the address, that it is running, and Dask's TLS settings."
        ) from None


def _address_in(path: str, patience: float) -> str:
    """A scheduler that is just starting has yet to write its file. Dask would wait for ever."""
    deadline = time.monotonic() + patience
    while True:
        try:
            with open(path, encoding="utf-8") as file:
                return str(json.load(file)["address"])
        except OSError, ValueError, KeyError, TypeError:
            being_written = not os.path.exists(path) or os.path.getsize(path) == 0
            if not being_written or time.monotonic() > deadline:
                raise InputError(
                    f"{path} is neither an address, such as tcp://host:8786, nor a file that "
                    "`dask scheduler --scheduler-file` wrote."
                ) from None
        time.sleep(0.1)
