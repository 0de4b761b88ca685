"""Runs tasks on a dask.distributed cluster, whose workers may come and go."""

import asyncio
import logging
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, Future, KilledWorker

from daskgrn.errors import InputError, TaskError
from daskgrn.pipeline import remote
from daskgrn.pipeline.progress import announce
from daskgrn.pipeline.remote import BLIND, DONE, FAILED, UNFIT, Check, Outcome, envelope
from daskgrn.pipeline.runner import RESUME, Consumer, Runner, Threads
from daskgrn.store.run import Run

_TICK = 0.5
_LONGEST_PAUSE = 60.0
"""Seconds for which every worker may be paused for memory. Tasks hold nothing that could spill."""


def new_client(scheduler: Any) -> Client:
    """A client that fails to connect is closed here: a collection could do so under Dask's lock."""
    client = Client.__new__(Client)
    try:
        Client.__init__(client, scheduler, set_as_default=False)
    except BaseException:
        client.__del__()  # `close`, but allowing for an unfinished constructor
        raise
    return client


@contextmanager
def without_dask_logs() -> Iterator[None]:
    """Unlike Dask's own silencer, any number of these can end in any order."""

    def is_critical(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.CRITICAL

    with ExitStack() as stack:
        for handler in logging.getLogger("distributed").handlers:
            handler.addFilter(is_critical)
            stack.callback(handler.removeFilter, is_critical)
        yield


class Cluster(Runner):
    """`tend` is called now and then while waiting, to look after the workers' processes."""

    def __init__(
        self, client: Client, progress: bool | None = None, tend: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__(progress)
        self._client, self._tend = client, tend
        self._limit: int | None = None
        self._input: list[Check] = []
        self._store: list[Check] = []  # one list for all copies
        self._paused_since: float | None = None

    @property
    def slots(self) -> int:
        threads = [about["nthreads"] for about in self.wait_for_workers().values()]
        return sum(min(count, self._limit or count) for count in threads)

    def memory(self) -> tuple[int, int]:
        """The least memory and the most threads, so that a plan fits every worker."""
        limits, threads = zip(*self._ask_workers(remote.resources).values(), strict=True)
        return min(limits), min(max(threads), self._limit or max(threads))

    def limited_to(self, tasks: int) -> Runner:
        limited = copy(self)
        limited._limit = max(1, min(tasks, self._limit or tasks))
        return limited

    def check_store(self, run: Run) -> None:
        self._store.clear()
        self._ask_workers(bool, [Check(partial(remote.store_fault, run.ledger.impatient), UNFIT)])
        # Workers that join later check for themselves.
        self._store[:] = [Check(partial(remote.store_fault, run.ledger), UNFIT)]

    def for_input(self, path: str | None) -> Runner:
        wanted = path and remote.signature(path)
        if not (path and wanted):
            return self._threads()
        if set(self._ask_workers(lambda _: remote.signature(path)).values()) != {wanted}:
            return self._threads()
        reading = copy(self)
        reading._input = [Check(partial(remote.input_fault, path, wanted), BLIND)]
        return reading

    def wait_for_workers(self, count: int = 1, *, quietly: bool = False) -> dict[str, Any]:
        if len(workers := self._workers()) >= count:
            return workers
        if not quietly:
            announce("Waiting for a worker to join the cluster.", self.progress)
        demand = self._map(str, [0])  # an adaptive cluster starts no worker until it has a task
        try:
            while len(workers := self._workers()) < count:
                self._tend()
                time.sleep(_TICK / 10)
        finally:
            demand[0].release()
        return workers

    def _submit(
        self, function: Callable[[Any], Any], blocks: Sequence[Any], done: Consumer
    ) -> None:
        task = envelope(function, self._store + self._input, self._limit)
        finished: SimpleQueue[Future] = SimpleQueue()
        waiting = dict(zip(self._map(task, blocks), blocks, strict=True))
        left_over = []
        try:
            for future in waiting:
                future.add_done_callback(finished.put)
            while waiting:
                future = self._next(finished)
                kind, result = self._result(future)
                block = waiting.pop(future)
                future.release()
                if kind == DONE:
                    done(block, result)
                elif kind == BLIND:
                    left_over.append(block)
                else:
                    raise result if kind == FAILED else _refusal([result])
        finally:
            for future in waiting:
                future.release()
        if left_over:
            self._threads()._submit(function, left_over, done)

    def _map(self, task: Callable[[Any], Any], blocks: Sequence[Any]) -> list[Future]:
        self._check_connected()
        with warnings.catch_warnings():
            # Scattering, which Dask advises instead, would lose the data with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.map(task, blocks, key=f"daskgrn-{uuid.uuid4().hex}", pure=False)

    def _next(self, finished: SimpleQueue[Future]) -> Future:
        self._tend()
        while True:
            with suppress(Empty):
                return finished.get(timeout=_TICK)
            self._watch()

    def _result(self, future: Future) -> Outcome:
        patience = _TICK
        while True:
            try:
                return future.result(timeout=patience)
            except TimeoutError:  # it is large, or its worker left with it and it is running again
                self._watch()
                patience *= 2
            except KilledWorker as error:
                raise TaskError(
                    f"One block has been on {error.allowed_failures + 1} workers that died, the "
                    f"last at {error.last_worker.address}. If they ran out of memory, give them "
                    f"more or lower --memory-limit. {RESUME}"
                ) from None
            except (Exception, asyncio.CancelledError) as error:
                if future.status == "error":
                    raise
                raise self._lost() from error

    def _watch(self) -> None:
        """Fail, rather than wait for ever, where no task can finish."""
        self._tend()
        states = {about["status"] for about in self._workers().values()}
        if states != {"paused"}:
            self._paused_since = None
            return
        self._paused_since = self._paused_since or time.monotonic()
        if time.monotonic() - self._paused_since > _LONGEST_PAUSE:
            raise TaskError(
                "Dask has paused every worker for lack of memory. Restart them with more, or "
                f"lower --memory-limit. {RESUME}"
            )

    def _workers(self) -> dict[str, dict[str, Any]]:
        self._check_connected()
        try:
            return self._client.scheduler_info(n_workers=-1)["workers"]
        except (OSError, KeyError, TypeError) as error:
            raise self._lost() from error

    def _ask_workers(
        self, question: Callable[[Any], Any], checks: Sequence[Check] = ()
    ) -> dict[str, Any]:
        """`question(worker)` from every worker, at least one. Unlike a task, it joins no queue."""
        ask = envelope(question, checks)

        async def daskgrn_check(dask_worker: Any) -> Any:
            return await asyncio.to_thread(ask, dask_worker)  # or the worker's heartbeat would stop

        silent: set[str] = set()
        while True:
            self.wait_for_workers()
            try:
                replies = self._client.run(daskgrn_check, on_error="return")
            except OSError as error:
                raise self._lost() from error
            answers, faults = {}, list[Any]()
            for address, reply in sorted(replies.items()):
                if isinstance(reply, OSError) and address not in silent:
                    silent.add(address)  # most likely, it has just left
                    continue
                kind, answer = (FAILED, reply) if isinstance(reply, Exception) else reply
                if kind == DONE:
                    answers[address] = answer
                else:
                    faults.append(answer if kind == UNFIT else f"Worker {address} failed: {answer}")
            if faults:
                raise _refusal(faults)
            if answers:
                return answers
            time.sleep(_TICK)

    def _check_connected(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> TaskError:
        return TaskError(f"Lost the Dask scheduler, or it cancelled the work. {RESUME}")

    def _threads(self) -> Runner:
        threads = Threads(None, self.progress)
        return threads.limited_to(self._limit) if self._limit else threads


def _refusal(faults: list[str]) -> InputError:
    others = f" {len(faults)} workers in all are unfit." if len(faults) > 1 else ""
    return InputError(faults[0] + others)
