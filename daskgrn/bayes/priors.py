"""Prior knowledge about single edges, kept sparse, and the pi0 that it gives each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

W0 = 2.2
RANKED_SHARE = 0.05


def edge_pi0(weights: ArrayLike, w0: float = W0) -> np.ndarray:
    """e^w0 / (e^w0 + e^Σw), given each edge's summed weight Σw.

    >>> edge_pi0([0, 2.2]).round(2)
    array([0.9, 0.5])
    """
    return special.expit(w0 - np.asarray(weights, np.float64))


def pair_keys(a: ArrayLike, b: ArrayLike, genes: int) -> np.ndarray:
    """One number for each undirected pair: a · genes + b, with a < b."""
    return np.minimum(a, b).astype(np.int64) * genes + np.maximum(a, b)


@dataclass(frozen=True, eq=False)
class PairTable:
    """A value for some undirected pairs of `genes` genes, by ascending key; the rest have 0."""

    genes: int
    keys: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(self.keys, self.genes)

    def lookup(self, a: ArrayLike, b: ArrayLike) -> np.ndarray:
        wanted = pair_keys(a, b, self.genes)
        if not len(self):
            return np.zeros(wanted.shape)
        place = np.minimum(np.searchsorted(self.keys, wanted), len(self) - 1)
        return np.where(self.keys[place] == wanted, self.values[place], 0.0)


def pair_table(
    a: np.ndarray, b: np.ndarray, values: np.ndarray, genes: int
) -> tuple[PairTable, int]:
    """The rows as a table, and the number of pairs whose rows disagree.

    A repeated row counts once, in either direction. Rows that disagree give the mean of their
    distinct values, so +1 and −1 cancel. A value of 0 means unknown, and contradicts nothing.
    """
    known = (a != b) & (values != 0)
    keys, values = pair_keys(a[known], b[known], genes), values[known].astype(np.float64)
    order = np.argsort(keys)
    keys, values = keys[order], values[order]
    # Sorting by value as well is several times slower, and only repeated pairs need it.
    first = _changes(keys)
    repeated = np.flatnonzero(~(first & np.roll(first, -1)))
    values[repeated] = values[repeated][np.lexsort((values[repeated], keys[repeated]))]
    distinct = first | _changes(values)
    pair = np.cumsum(first[distinct]) - 1
    opinions = np.bincount(pair)
    means = np.bincount(pair, values[distinct]) / opinions
    table = PairTable(genes, keys[first][means != 0], means[means != 0])
    return table, int(np.count_nonzero(opinions > 1))


def weighted_sum(tables: Sequence[PairTable], weights: Sequence[float]) -> PairTable:
    """Σw of every pair that some source knows: each source adds its weight × its value."""
    keys = np.concatenate([table.keys for table in tables])
    terms = np.concatenate([w * table.values for table, w in zip(tables, weights, strict=True)])
    order = np.argsort(keys, kind="stable")  # merges the sorted runs
    first = _changes(keys[order])
    sums = np.bincount(np.cumsum(first) - 1, terms[order])
    return PairTable(tables[0].genes, keys[order][first], sums)


def ranked_values(
    a: np.ndarray, b: np.ndarray, scores: np.ndarray, genes: int, *, best_only: bool = False
) -> np.ndarray:
    """A ranked network as a source: per row, +1 in the top 5% of pairs and −1 in the bottom 5%.

    A pair listed twice has its better score, and earlier rows win ties. A pair that ties with
    the worst is never in the top, nor one that ties with the best in the bottom. With
    `best_only`, the pairs of `genes` that are not listed rank below those that are.
    """
    rows = np.flatnonzero(a != b)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    rows = rows[np.sort(np.unique(pair_keys(a[rows], b[rows], genes), return_index=True)[1])]
    values = np.zeros(len(scores))
    if best_only:
        values[rows[: ranked_count(genes * (genes - 1) // 2)]] = 1
    elif len(rows):
        count = ranked_count(len(rows))
        top, bottom = rows[:count], rows[-count:]
        values[top[scores[top] > scores[rows[-1]]]] = 1
        values[bottom[scores[bottom] < scores[rows[0]]]] = -1
    return values


def ranked_count(pairs: int) -> int:
    """How many of a ranked network's pairs make its top 5%."""
    return max(1, round(RANKED_SHARE * pairs))


def _changes(values: np.ndarray) -> np.ndarray:
    """True at the start of each run of equal values."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts
