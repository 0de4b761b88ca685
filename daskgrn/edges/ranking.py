"""Sorts any number of pairs in bounded memory, and keeps the best.

Pairs are ordered by falling `rank`, then falling `statistic`, then gene order.
"""

import tempfile
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from daskgrn.edges.catalogue import Pairs

_IN_MEMORY = 1 << 21
_BATCH = 1 << 19
_MARK = 64


def take(pairs: Pairs, index: np.ndarray | slice) -> Pairs:
    if isinstance(index, slice):
        return {name: column[index] for name, column in pairs.items()}
    positions = np.flatnonzero(index) if index.dtype == bool else index
    return {name: column.take(positions) for name, column in pairs.items()}


def join(parts: Sequence[Pairs]) -> Pairs:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def no_pairs() -> Pairs:
    genes = np.empty(0, np.int32)
    return {"a": genes, "b": genes, "rank": np.empty(0), "statistic": np.empty(0, np.float32)}


def sort_key(pairs: Pairs, at: int) -> tuple[float, float, int, int]:
    return -pairs["rank"][at], -pairs["statistic"][at], pairs["a"][at], pairs["b"][at]


def best_first(pairs: Pairs, limit: int | None = None) -> Pairs:
    if limit is not None and 0 < limit < len(pairs["a"]):
        pairs = take(pairs, pairs["rank"] >= np.partition(pairs["rank"], -limit)[-limit])
    order = np.argsort(-pairs["rank"])
    ranks = pairs["rank"][order]
    same = ranks[1:] == ranks[:-1]
    if same.any():  # a sort on several keys is slow, so only ties get one
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        at = order[tied]
        keys = pairs["b"][at], pairs["a"][at], -pairs["statistic"][at], -ranks[tied]
        order[tied] = at[np.lexsort(keys)]
    return take(pairs, order[:limit])


class Ranking:
    """Collects pairs from several threads.

    `complete` adds the columns that only survivors need. It runs before pairs go to disk, while
    they still come from a few neighbouring chunks.
    """

    def __init__(self, limit: int | None, complete: Callable[[Pairs], Pairs] | None = None) -> None:
        self.limit, self._complete = limit, complete or (lambda pairs: pairs)
        self.floor = -np.inf
        """No pair that ranks lower can be among the best `limit`."""
        self._held, self._spilled = [no_pairs()], list[_Spill]()
        self._marks = np.empty(0)
        self._lock = threading.Lock()

    def add(self, pairs: Pairs) -> None:
        if self.floor > -np.inf:
            pairs = take(pairs, pairs["rank"] >= self.floor)
        with self._lock:
            self._held.append(pairs)
            held = sum(len(part["a"]) for part in self._held)
            if self.limit and held >= 1.5 * self.limit:
                self._held = [best_first(join(self._held), self.limit)]
                self.raise_floor(self._held[0]["rank"][-1])
                return
            if held < _IN_MEMORY:
                return
            parts, self._held = self._held, [no_pairs()]
        pairs = best_first(self._complete(join(parts)))
        spill = _Spill(pairs)
        with self._lock:
            self._spilled.append(spill)
            if self.limit:
                # Each mark stands for so many pairs that rank at least as high.
                self._marks = np.append(self._marks, pairs["rank"][_MARK - 1 :: _MARK])
                if (needed := -(-self.limit // _MARK)) <= len(self._marks):
                    self.raise_floor(np.partition(self._marks, -needed)[-needed])

    def raise_floor(self, floor: float) -> None:
        # A race could only leave the floor lower, which is safe.
        self.floor = max(self.floor, floor)

    def batches(self) -> Iterator[Pairs]:
        """At least one, though it may be empty."""
        held = self._complete(best_first(join(self._held), self.limit))
        self._held = []
        if not self._spilled:
            for start in range(0, max(1, len(held["a"])), _BATCH):
                yield take(held, slice(start, start + _BATCH))
            return
        spills, left = [*self._spilled, _Spill(held)], self.limit
        del held
        try:
            for batch in _merge(spills):
                yield take(batch, slice(left))
                if left is not None and (left := left - len(batch["a"])) <= 0:
                    return
        finally:
            for spill in spills:
                spill.file.close()


class _Spill:
    """Sorted pairs in a temporary file, column after column."""

    def __init__(self, pairs: Pairs) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115 (it outlives this call)
        self.unread = self._size = len(pairs["a"])
        self._columns = {}
        for name, column in pairs.items():
            self._columns[name] = self.file.tell(), column.dtype
            self.file.write(column.data)

    def read(self, most: int) -> Pairs:
        count, pairs = min(most, self.unread), {}
        for name, (offset, dtype) in self._columns.items():
            self.file.seek(offset + (self._size - self.unread) * dtype.itemsize)
            pairs[name] = np.frombuffer(self.file.read(count * dtype.itemsize), dtype)
        self.unread -= count
        return pairs


def _merge(spills: list[_Spill]) -> Iterator[Pairs]:
    step = max(_BATCH // len(spills), 256)
    heads = [spill.read(0) for spill in spills]
    while True:
        heads = [
            join([head, spill.read(step - len(head["a"]))])
            for head, spill in zip(heads, spills, strict=True)
        ]
        # Whatever is unread sorts after the end of its head, so all up to the first end is safe.
        ends = [sort_key(h, -1) for h, spill in zip(heads, spills, strict=True) if spill.unread]
        if not ends:
            yield best_first(join(heads))
            return
        end, ready = min(ends), []
        for index, head in enumerate(heads):
            cut = bisect_right(range(len(head["a"])), end, key=partial(sort_key, head))
            ready.append(take(head, slice(cut)))
            heads[index] = take(head, slice(cut, None))
        yield best_first(join(ready))
