"""Joint counts of target states and source states, by adding rows of bits.

counts[state, plane] = the sum, over the state's cells, of that cell's bit in the plane. The sums
are kept bit-sliced: digit d of 512 counters is one vector, so a handful of logic instructions adds
a cell to all 512. Carry-save adders fold 16 rows at a time, as in Harley and Seal's popcount.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from daskgrn.information.binned import GROUP, Binned
from daskgrn.information.panel import Panel, complete_row
from daskgrn.information.simd import BITS, WORDS, add_bits, add_where, load, store, zero_counters
from daskgrn.jit import helper, kernel

_REGISTER_DIGITS = 8


class JointCounts:
    """The joint tables of a range of targets with one panel's sources."""

    def __init__(
        self, targets: Binned, genes: range, panel: Panel, planes: Iterable[np.ndarray]
    ) -> None:
        self._targets, self._panel = targets, panel
        self._first, last = targets.starts[genes.start], targets.starts[genes.stop]
        digits = max(_REGISTER_DIGITS, targets.cells.bit_length())
        self._digits = np.zeros((last - self._first, panel.vectors, digits, WORDS), np.uint64)
        for starts, segment in zip(targets.member_starts, planes, strict=True):
            _add_members(segment, targets.members, starts[self._first : last + 1], self._digits)

    def tables(self, genes: range) -> np.ndarray:
        """[state of these genes, column]: cells in both. Each row ends in 64 spare columns."""
        targets, panel = self._targets, self._panel
        starts = targets.starts[genes.start : genes.stop + 1]
        first, last = starts[0], starts[-1]
        tables = np.empty((last - first, len(panel.totals) + 64), np.int32)
        _unpack(
            self._digits[first - self._first : last - self._first],
            starts - first,
            targets.modes[genes.start : genes.stop] - first,
            targets.totals[first:last],
            panel.totals,
            panel.levels,
            tables,
        )
        return tables


@helper
def _add4(ones: Any, twos: Any, a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any, Any]:
    odd, first = add_bits(a, b, c)
    ones, second = add_bits(ones, odd, d)
    twos, fours = add_bits(twos, first, second)
    return ones, twos, fours


@helper
def _add_four_rows(ones: Any, twos: Any, rows: np.ndarray, members: np.ndarray, at: int) -> Any:
    a = load(rows, members[np.uint64(at)] * WORDS)
    b = load(rows, members[np.uint64(at + 1)] * WORDS)
    c = load(rows, members[np.uint64(at + 2)] * WORDS)
    d = load(rows, members[np.uint64(at + 3)] * WORDS)
    return _add4(ones, twos, a, b, c, d)


@kernel
def _add_members(
    planes: np.ndarray, members: np.ndarray, starts: np.ndarray, digits: np.ndarray
) -> None:
    vectors, depth = digits.shape[1:3]
    # In 256 rows, the eight digits in registers overflow at most once.
    stride = 1 << _REGISTER_DIGITS
    for vector in range(vectors):
        rows = planes[vector]
        for state in range(len(digits)):
            at, stop = (state * vectors + vector) * depth * WORDS, starts[state + 1]
            for start in range(starts[state], stop, stride):
                d0, d1 = load(digits, at), load(digits, at + WORDS)
                d2, d3 = load(digits, at + 2 * WORDS), load(digits, at + 3 * WORDS)
                d4, d5 = load(digits, at + 4 * WORDS), load(digits, at + 5 * WORDS)
                d6, d7 = load(digits, at + 6 * WORDS), load(digits, at + 7 * WORDS)
                overflow = d0 ^ d0
                for member in range(start, min(start + stride, stop), GROUP):
                    d0, d1, a = _add_four_rows(d0, d1, rows, members, member)
                    d0, d1, b = _add_four_rows(d0, d1, rows, members, member + 4)
                    d0, d1, c = _add_four_rows(d0, d1, rows, members, member + 8)
                    d0, d1, d = _add_four_rows(d0, d1, rows, members, member + 12)
                    d2, d3, carry = _add4(d2, d3, a, b, c, d)
                    d4, carry = d4 ^ carry, d4 & carry
                    d5, carry = d5 ^ carry, d5 & carry
                    d6, carry = d6 ^ carry, d6 & carry
                    d7, overflow = d7 ^ carry, overflow | (d7 & carry)
                store(digits, at, d0)
                store(digits, at + WORDS, d1)
                store(digits, at + 2 * WORDS, d2)
                store(digits, at + 3 * WORDS, d3)
                store(digits, at + 4 * WORDS, d4)
                store(digits, at + 5 * WORDS, d5)
                store(digits, at + 6 * WORDS, d6)
                store(digits, at + 7 * WORDS, d7)
                for digit in range(_REGISTER_DIGITS, depth):
                    old = load(digits, at + digit * WORDS)
                    store(digits, at + digit * WORDS, old ^ overflow)
                    overflow = old & overflow


@kernel
def _unpack(
    digits: np.ndarray,
    starts: np.ndarray,
    modes: np.ndarray,
    row_totals: np.ndarray,
    totals: np.ndarray,
    levels: np.ndarray,
    tables: np.ndarray,
) -> None:
    sources, columns = levels[1], len(totals)
    for gene in range(len(modes)):
        first, last = starts[gene], starts[gene + 1]
        rest = tables[modes[gene]]
        for column in range(columns):
            rest[column] = totals[column]
        for state in range(first, last):
            if state == modes[gene]:
                continue
            used = 0
            while row_totals[state] >> used:
                used += 1
            for plane in range(0, columns - sources, 64):
                vector, word = np.uint64(plane // BITS), np.uint64(plane % BITS // 64)
                counters = zero_counters()
                for digit in range(used):
                    bits = digits[state, vector, digit, word]
                    counters = add_where(counters, bits, np.int32(1 << digit))
                store(tables, state * tables.shape[1] + sources + plane, counters)
            complete_row(tables[state], row_totals[state], levels, rest)
