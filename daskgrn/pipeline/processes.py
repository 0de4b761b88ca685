"""Local worker processes. Run as a module, this is one of them.

They are started as programs, not through `multiprocessing`, so a user's script needs no
`__main__` guard. Each ends when its standard input closes, so none outlives a killed parent.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any, cast

from daskgrn.errors import TaskError

if TYPE_CHECKING:
    from daskgrn.pipeline.runner import Runner

_HOST = "127.0.0.1"
_SETTINGS: dict[str, Any] = {
    # The planner keeps tasks within the limit. They leave nothing to spill, so a pause is for ever.
    **{f"distributed.worker.memory.{act}": False for act in ("target", "spill", "pause")},
    "distributed.worker.memory.terminate": False,
    "distributed.worker.profile.enabled": False,
    "distributed.worker.http.routes": [],
    "distributed.scheduler.http.routes": [],
    # A dead process closes its socket; a silent one is compiling, or the laptop was asleep.
    "distributed.scheduler.worker-ttl": None,
}


class _Processes:
    def __init__(self, count: int) -> None:
        self._running = [_start() for _ in range(count)]
        self._orders = b""

    def connect(self, **orders: Any) -> None:
        self._orders = pickle.dumps(orders)
        for process in self._running:
            self._instruct(process)

    def tend(self) -> None:
        """Replace those that were killed."""
        for index, process in enumerate(self._running):
            if (status := process.poll()) is None:
                continue
            if status > 0:
                raise TaskError(f"A worker process failed with status {status}; see above.")
            _stop(process)
            self._running[index] = _start()
            self._instruct(self._running[index])

    def stop(self) -> None:
        for process in self._running:
            _stop(process)

    def _instruct(self, process: subprocess.Popen[bytes]) -> None:
        with suppress(BrokenPipeError):  # `tend` will find out why
            cast(IO[bytes], process.stdin).write(self._orders)
            cast(IO[bytes], process.stdin).flush()


@contextmanager
def local_cluster(count: int, memory_limit: int, progress: bool | None) -> Iterator["Runner"]:
    """One thread in each process. Throwaway certificates keep out the machine's other users."""
    with ExitStack() as stack:
        processes = _Processes(count)  # first, so that their imports run alongside these
        stack.callback(processes.stop)
        import dask
        from distributed import LocalCluster, Security

        from daskgrn.pipeline.cluster import Cluster, new_client, without_dask_logs

        stack.enter_context(without_dask_logs())
        security = Security.temporary()
        with dask.config.set(_SETTINGS):
            scheduler = LocalCluster(
                n_workers=0,
                host=_HOST,
                protocol="tls://",
                security=security,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": f"{_HOST}:0"},
                silence_logs=False,
            )
        stack.enter_context(scheduler)
        client = new_client(scheduler)
        stack.callback(client.close)
        stack.callback(processes.stop)  # or the scheduler would wait for the blocks in flight
        address = scheduler.scheduler_address
        processes.connect(address=address, security=security, memory_limit=memory_limit)
        runner = Cluster(client, progress, processes.tend)
        runner.wait_for_workers(count, quietly=True)
        yield runner


def _start() -> subprocess.Popen[bytes]:
    environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env=environment,
        start_new_session=True,  # Ctrl-C is for the parent to handle
    )


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()  # writes are atomic, so there is nothing to finish
    with suppress(BrokenPipeError):
        cast(IO[bytes], process.stdin).close()
    process.wait()


def _exit_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


def _serve() -> None:
    import asyncio

    import dask
    from distributed import Worker

    import daskgrn.pipeline.stages  # noqa: F401

    try:
        orders = pickle.load(sys.stdin.buffer)
    except EOFError:
        return
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    dask.config.set(_SETTINGS)
    logging.getLogger("distributed").setLevel(logging.CRITICAL)

    async def work() -> None:
        async with Worker(
            orders.pop("address"),
            nthreads=1,
            host=_HOST,
            protocol="tls",
            dashboard=False,
            dashboard_address=f"{_HOST}:0",
            **orders,
        ) as worker:
            await worker.finished()

    asyncio.run(work())


if __name__ == "__main__":
    _serve()
