"""Joint counts of discrete variables, from samples or from a table that the user gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from daskgrn.errors import InputError

Axes = tuple[int, ...]
_DENSE_SIZE = 1 << 16


@dataclass(frozen=True)
class DenseTable:
    """Counts, or probabilities, with an axis for each variable."""

    counts: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.counts.shape

    def occupied(self, axes: Axes) -> np.ndarray:
        """The non-zero counts of the margin on `axes`, which ascend."""
        margin = self._margin(axes)
        return margin[margin > 0]

    def located(self, axes: Axes) -> tuple[Sequence[np.ndarray], np.ndarray]:
        """The same, after their states along each of `axes`."""
        margin = self._margin(axes)
        states = margin.nonzero()
        return states, margin[states]

    def _margin(self, axes: Axes) -> np.ndarray:
        others = tuple(axis for axis in range(self.counts.ndim) if axis not in axes)
        return self.counts.sum(others) if others else self.counts


@dataclass(frozen=True)
class SparseTable:
    """A table too large to lay out, held as each sample's states."""

    states: Sequence[np.ndarray]
    shape: tuple[int, ...]

    def occupied(self, axes: Axes) -> np.ndarray:
        return np.unique(self._keys(axes), return_counts=True)[1]

    def located(self, axes: Axes) -> tuple[Sequence[np.ndarray], np.ndarray]:
        _, firsts, counts = np.unique(self._keys(axes), return_index=True, return_counts=True)
        return [self.states[axis][firsts] for axis in axes], counts

    def _keys(self, axes: Axes) -> np.ndarray:
        keys, bound = np.zeros(len(self.states[0]), np.int64), 1
        for axis in axes:
            radix = int(self.states[axis].max()) + 1
            if bound * radix >= 2**63:
                keys, bound = np.unique(keys, return_inverse=True)[1], len(keys)
            keys, bound = keys * radix + self.states[axis], bound * radix
        return keys


def given_table(table: ArrayLike) -> DenseTable:
    """Check a user's table of counts or probabilities."""
    try:
        counts = np.asarray(table, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The table must be an array of numbers: {error}.") from None
    if not (counts.size and counts.min() >= 0 and 0 < counts.sum() < np.inf):
        raise InputError("The table must hold finite, non-negative numbers that are not all 0.")
    return DenseTable(counts)


def count_samples(
    variables: Sequence[ArrayLike],
    discretizer: str | None,
    bins: int | None,
    states: int | Sequence[int] | None,
) -> DenseTable | SparseTable:
    """Count the samples in each combination of the variables' states."""
    columns = [np.asarray(variable) for variable in variables]
    if columns[0].ndim != 1 or not columns[0].size or len({each.shape for each in columns}) > 1:
        shapes = ", ".join(str(column.shape) for column in columns)
        raise InputError(
            f"Variables must be non-empty vectors of one length, but their shapes are {shapes}; "
            "pass a joint table as table=."
        )
    coded, shape = zip(*(_code(column, discretizer, bins) for column in columns), strict=True)
    if states is not None:
        shape = _widen(shape, states)
    size = math.prod(shape)
    if size > _DENSE_SIZE or len(shape) > 16:
        return SparseTable(coded, shape)
    keys = coded[0]
    for column, radix in zip(coded[1:], shape[1:], strict=True):
        keys = keys * radix + column
    return DenseTable(np.bincount(keys, minlength=size).reshape(shape))


def _widen(seen: tuple[int, ...], states: int | Sequence[int]) -> tuple[int, ...]:
    wanted = np.full(len(seen), states) if np.ndim(states) == 0 else np.asarray(states)
    if wanted.shape != (len(seen),) or wanted.dtype.kind not in "iu" or (wanted < seen).any():
        raise InputError(
            f"states={states} does not cover the {seen} states seen; "
            "give one whole number, or one for each variable."
        )
    return tuple(wanted.tolist())


def _code(column: np.ndarray, discretizer: str | None, bins: int | None) -> tuple[np.ndarray, int]:
    """Number a variable's states from 0 in order, and count them."""
    if column.dtype.kind == "O":
        column = _unbox(column)
    fractional = column.dtype.kind == "f" and bool(
        not np.isfinite(column).all() or (column != np.rint(column)).any()
    )
    labels = column.dtype.kind not in "biuf"
    if fractional or (not labels and (discretizer is not None or bins is not None)):
        from daskgrn.discretize import discretize  # numba is slow to import, and often not needed

        column = discretize(column, method=discretizer or "bayesian-blocks", bins=bins)
    if not labels and column.min() >= 0 and column.max() < _DENSE_SIZE - 1.0:
        whole = column.astype(np.int64, copy=False)
        seen = np.bincount(whole) > 0
        size = int(np.count_nonzero(seen))
        return (whole if size == len(seen) else (seen.cumsum() - 1)[whole]), size
    distinct, coded = np.unique(column, return_inverse=True)
    return coded, len(distinct)


def _unbox(column: np.ndarray) -> np.ndarray:
    """Python objects, as pandas gives them, as an array of text or of numbers."""
    items = column.tolist()
    plain = np.array(items)
    if plain.dtype.kind in "biuf" or all(isinstance(item, str) for item in items):
        return plain
    raise InputError("A variable has missing values, or mixes text and numbers; drop or fill them.")
