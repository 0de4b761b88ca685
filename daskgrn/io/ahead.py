"""Work on the next few pieces of a stream while the caller handles this one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

_MOST_THREADS = 4  # each holds a piece in memory
Piece = TypeVar("Piece")
Result = TypeVar("Result")


def map_ahead(function: Callable[[Piece], Result], pieces: Iterable[Piece]) -> Iterator[Result]:
    """`map`, on threads. Unlike `Executor.map`, it does not take in all pieces at once."""
    threads = min(_MOST_THREADS, pa.cpu_count())
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for piece in pieces:
            pending.append(pool.submit(function, piece))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
