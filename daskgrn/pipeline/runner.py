"""Runs one function over a stage's blocks as Dask tasks. Threads and clusters get the same ones."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from daskgrn.errors import DaskgrnError, InputError, SupersededError, TaskError
from daskgrn.pipeline.machine import memory_limit
from daskgrn.pipeline.progress import progress_bar
from daskgrn.store.credentials import without_credentials
from daskgrn.store.ledger import Block, Ledger, block_name
from daskgrn.store.run import Run

Consumer = Callable[[Any, Any], None]
RESUME = "Run the same command again to resume."
PAUSES = (0.2, 1.0)
"""Seconds between the attempts at a task."""


class RemoteError(Exception):
    """Stands for a worker's exception, which the client might not be able to unpickle."""


def describe(error: Exception) -> str:
    plain = type(error) in (OSError, PermissionError, RemoteError)
    text = str(error) if plain else f"{type(error).__name__}: {error}"
    return without_credentials(text).rstrip(".: ")


def with_retries(function: Callable[[Any], Any], block: Any) -> Any:
    """Even a missing object is tried again: a network disk may be slow to show a new file."""
    for pause in PAUSES:
        try:
            return function(block)
        except InputError, SupersededError:
            raise
        except Exception:
            time.sleep(pause)
    return function(block)


class Runner(ABC):
    def __init__(self, progress: bool | None) -> None:
        self.progress = progress

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many tasks run at once."""

    @abstractmethod
    def memory(self) -> tuple[int, int]:
        """The bytes that one process may use, and how many tasks it runs at once."""

    @abstractmethod
    def limited_to(self, tasks: int) -> Runner:
        """The same runner, with at most so many tasks at once in each process."""

    @abstractmethod
    def check_store(self, run: Run) -> None:
        """Name any worker that does not see this very run."""

    @abstractmethod
    def _submit(
        self, function: Callable[[Any], Any], blocks: Sequence[Any], done: Consumer
    ) -> None:
        """Call `done(block, function(block))` for every block, never two at a time."""

    def for_input(self, path: str | None) -> Runner:
        """Where tasks that read the input run: on the workers only if they can see `path`."""
        return self

    def run(
        self,
        label: str | None,
        function: Callable[[Any], Any],
        blocks: Sequence[Any],
        consume: Consumer | None = None,
        *,
        total: int | None = None,
    ) -> None:
        """Run `function(block)` for each block, and pass each result to `consume` as it comes.

        `total` counts the blocks that an earlier run finished too. Without a label there is no bar.
        """
        if not blocks:
            return
        total, show = total or len(blocks), self.progress if label else False
        with progress_bar(label or "", total, show, total - len(blocks)) as bar:

            def done(block: Any, result: Any) -> None:
                if consume:
                    consume(block, result)
                bar.update()

            try:
                self._submit(function, blocks, done)
            except DaskgrnError:
                raise
            except Exception as error:
                message = f"{label or 'A task'} failed: {describe(error)}. {RESUME}"
                raise TaskError(message) from error

    def unfinished(
        self, ledger: Ledger, stage: str, blocks: Sequence[Block], *, scratch: bool = False
    ) -> list[Any]:
        """The blocks that were never finished, or whose objects fail their checksums."""
        recorded = ledger.recorded(stage)
        whole: dict[Block, bool] = {}
        candidates = [block for block in blocks if block_name(block) in recorded]
        check = partial(ledger.is_whole, stage, scratch=scratch)
        label = f"Checking {stage}" if len(candidates) > 500 else None
        self.run(label, check, candidates, whole.__setitem__)
        return [block for block in blocks if not whole.get(block)]

    def finish(
        self,
        label: str,
        ledger: Ledger,
        stage: str,
        function: Callable[[Any], Any],
        blocks: Sequence[Block],
    ) -> None:
        """Run the blocks of a stage that are missing or bad."""
        self.run(label, function, self.unfinished(ledger, stage, blocks), total=len(blocks))


class Threads(Runner):
    def __init__(self, threads: int | None = None, progress: bool | None = None) -> None:
        from dask.system import CPU_COUNT

        super().__init__(progress)
        self._threads = threads or CPU_COUNT

    @property
    def slots(self) -> int:
        return self._threads

    def memory(self) -> tuple[int, int]:
        return memory_limit(), self._threads

    def limited_to(self, tasks: int) -> Runner:
        return Threads(max(1, min(tasks, self._threads)), self.progress)

    def check_store(self, run: Run) -> None:
        """Threads see what this process sees."""

    def _submit(
        self, function: Callable[[Any], Any], blocks: Sequence[Any], done: Consumer
    ) -> None:
        from dask.threaded import get

        lock, queue = threading.Lock(), iter(blocks)

        def task() -> None:
            # Each task takes the next block, since Dask would start them in an order of its own.
            with lock:
                block = next(queue)
            result = with_retries(function, block)
            with lock:
                done(block, result)

        graph = {("block", index): (task,) for index in range(len(blocks))}
        pool, wait = ThreadPoolExecutor(self._threads), True
        try:
            get(graph, list(graph), pool=pool)
        except KeyboardInterrupt:
            wait = False  # writes are atomic, so blocks in flight can be abandoned
            raise
        finally:
            pool.shutdown(wait=wait, cancel_futures=True)
