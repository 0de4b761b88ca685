"""Put genes' values into bins, by any of the discretisers."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from daskgrn.discretize.bayesian_blocks import bayesian_blocks
from daskgrn.discretize.levels import Levels, assign_bins, find_levels, largest_counts
from daskgrn.discretize.simple import cuts_between, uniform_count, uniform_width
from daskgrn.errors import InputError
from daskgrn.options import CHOICES

METHODS = CHOICES["discretizer"]
_MOST_BINS = 2**31 - 1


class GeneBins(NamedTuple):
    """The bins of a block of genes. All are occupied, and they are numbered in order of value."""

    sizes: np.ndarray  # int32[gene]: how many bins
    entry_bins: np.ndarray  # int32[entry]
    zero_bins: np.ndarray  # int32[gene]: the bin of the absent cells, -1 if none is absent
    edges: np.ndarray  # float64: each gene's sizes + 1 edges, concatenated


def bin_genes(
    indptr: np.ndarray,
    values: np.ndarray,
    cells: int,
    *,
    method: str = "bayesian-blocks",
    bins: int | None = None,
) -> GeneBins:
    """Discretise a block of genes, given as finite values in compressed sparse form.

    Absent cells are 0. Bins are [left, right), and the last is closed. Method "zero" bins the
    values' magnitudes, so that negative and positive values share the non-zero bin.

    >>> bin_genes(np.array([0, 2, 6]), np.array([1.0, 1, 5, 5, 5, 5]), 4).sizes
    array([2, 1], dtype=int32)
    """
    _check(method, bins)
    # One layout and writeability, so that each kernel compiles once.
    indptr = np.require(indptr, np.int64, ["C", "W"])
    values = np.require(values, np.float64, ["C", "W"])
    cells = int(cells)
    if method == "zero":
        values = np.abs(values)
    largest = largest_counts(indptr, values)
    levels = find_levels(indptr, values, cells, largest)
    cuts = _cuts(levels, cells, method, int(bins or round(cells**0.5)))

    firsts, ends = levels.starts[:-1], levels.starts[1:]
    cuts[firsts] = levels.values[firsts]
    opening = np.flatnonzero(~np.isnan(cuts))
    bins_before = np.searchsorted(opening, levels.starts)
    sizes = np.diff(bins_before).astype(np.int32)
    edges = np.insert(cuts[opening], bins_before[1:], levels.values[ends - 1])

    entry_bins, zero_bins = np.empty(len(values), np.int32), np.empty(len(sizes), np.int32)
    assign_bins(indptr, values, cells, largest, sizes, edges, entry_bins, zero_bins)
    return GeneBins(sizes, entry_bins, zero_bins, edges)


def discretize(
    values: ArrayLike, *, method: str = "bayesian-blocks", bins: int | None = None
) -> np.ndarray:
    """The bin of each value of one gene, numbered from 0 in order of value.

    `method` is "bayesian-blocks", "uniform-width", "uniform-count", "zero" or "discrete". The two
    uniform methods take `bins`, by default the square root of the number of values. Empty bins
    are left out of the numbering.

    >>> discretize([0.0, 0.1, 0.2, 0.9], method="uniform-width", bins=3)
    array([0, 0, 0, 1], dtype=int32)
    """
    return _bin_one_gene(values, method, bins).entry_bins


def bin_edges(
    values: ArrayLike, *, method: str = "bayesian-blocks", bins: int | None = None
) -> np.ndarray:
    """The edges of the bins that `discretize` gives.

    >>> bin_edges([0] * 90 + [1] * 6 + [2, 2, 3, 4])
    array([0. , 0.5, 4. ])
    """
    return _bin_one_gene(values, method, bins).edges


def _bin_one_gene(values: ArrayLike, method: str, bins: int | None) -> GeneBins:
    try:
        gene = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Only numbers can be discretised: {error}.") from None
    if gene.ndim != 1 or not gene.size:
        raise InputError(f"Give one gene's values, not an array of shape {gene.shape}.")
    if not np.isfinite(gene).all():
        place = np.argmin(np.isfinite(gene))
        raise InputError(f"The value at index {place} is {gene[place]}; drop or replace it.")
    return bin_genes(np.array([0, len(gene)]), gene, len(gene), method=method, bins=bins)


def _check(method: str, bins: int | None) -> None:
    if method not in METHODS:
        raise InputError(f"There is no discretizer {method!r}; choose from {', '.join(METHODS)}.")
    if bins is None:
        return
    if not method.startswith("uniform"):
        raise InputError(
            f"The {method} discretizer chooses its own bins; "
            "leave out bins, or use uniform-width or uniform-count."
        )
    if not isinstance(bins, Integral) or not 1 <= bins <= _MOST_BINS:
        raise InputError(f"bins must be a whole number from 1 to {_MOST_BINS:,}, not {bins!r}.")


def _cuts(levels: Levels, cells: int, method: str, bins: int) -> np.ndarray:
    match method:
        case "bayesian-blocks":
            return bayesian_blocks(levels)
        case "uniform-width":
            return uniform_width(levels, bins)
        case "uniform-count":
            return uniform_count(levels, bins, cells)
        case "zero":
            return cuts_between(levels.values, (levels.values != 0).astype(np.int64))
        case _:
            return cuts_between(levels.values, np.arange(len(levels.values)))
