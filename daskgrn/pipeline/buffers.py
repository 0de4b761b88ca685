"""Large arrays that one task hands on to the next in the same process.

The allocator would give them back to the system, which then maps and clears every page again.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from math import prod
from typing import Any

import numpy as np

_idle: list[dict[int, np.ndarray]] = []


@contextmanager
def recycled() -> Iterator[Callable[..., np.ndarray]]:
    """A stand-in for `np.empty`, whose arrays are valid only within the block."""
    try:
        buffers = _idle.pop()
    except IndexError:
        buffers = {}
    turns = count()

    def empty(shape: tuple[int, ...], dtype: Any = np.float64) -> np.ndarray:
        turn, size = next(turns), prod(shape) * np.dtype(dtype).itemsize
        if len(buffers.get(turn, ())) < size:
            buffers.pop(turn, None)
            buffers[turn] = np.empty(size + size // 8, np.uint8)  # the next may be a little larger
        return buffers[turn][:size].view(dtype).reshape(shape)

    yield empty
    _idle.append(buffers)


def release() -> None:
    _idle.clear()
