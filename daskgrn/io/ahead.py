"""Work on the next few pieces of a stream while the caller handles this one."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

_MOST_THREADS = 4  # each holds a piece in memory


def map_ahead[Piece, Result](
    function: Callable[[Piece], Result], pieces: Iterable[Piece]
) -> Iterator[Result]:
    """`map`, on threads."""
    threads = min(_MOST_THREADS, pa.cpu_count())
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(function, pieces, buffersize=threads)
