"""Matrices in memory, and the conversions that every source's blocks go through."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from daskgrn.errors import InputError
from daskgrn.io.dataset import Matrix

_EXACT_IN_FLOAT32 = 1 << 24


def float_type(dtype: Any, name: str) -> np.dtype:
    """The narrower of float32 and float64 that holds any value of this type."""
    if np.dtype(dtype).kind not in "biuf":
        raise InputError(f"{name} holds {np.dtype(dtype).name} values; give it real numbers")
    narrow = np.result_type(dtype, np.float32) == np.float32
    return np.dtype(np.float32 if narrow else np.float64)


def compress(block: np.ndarray, dtype: Any) -> sparse.csr_array:
    """A dense block as CSR, several times faster than SciPy's way through coordinates."""
    lines, width = block.shape
    flat = block.reshape(-1)
    places = np.flatnonzero(flat != 0)
    return from_places(places, flat[places].astype(dtype, copy=False), lines, width)


def from_places(places: np.ndarray, values: np.ndarray, lines: int, width: int) -> sparse.csr_array:
    """CSR from ascending positions in the flattened block."""
    index = np.int32 if lines * width < 2**31 else np.int64
    starts = np.arange(lines + 1, dtype=np.int64) * width
    indptr = np.searchsorted(places, starts).astype(index)
    indices: np.ndarray = places.astype(index)
    indices -= np.repeat(starts[:-1].astype(index), np.diff(indptr))
    block = sparse.csr_array((values, indices, indptr), shape=(lines, width))
    block.has_canonical_format = True
    return block


def tidy(data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, width: int) -> sparse.csr_array:
    """CSR with sorted indices, no repeats and no stored zeros. It may rewrite the arrays."""
    index = np.int32 if max(width, len(data)) < 2**31 else np.int64
    block = sparse.csr_array(
        (data, indices.astype(index, copy=False), (indptr - indptr[0]).astype(index)),
        shape=(len(indptr) - 1, width),
    )
    block.sum_duplicates()
    if (block.data == 0).any():
        block.eliminate_zeros()
    return block


@dataclass(frozen=True)
class InMemory:
    """A matrix whose lines are the rows of a CSR matrix or of anything that slices like one."""

    lines: Any
    by_gene: bool
    dtype: np.dtype
    path = None

    @property
    def shape(self) -> tuple[int, int]:
        lines, width = self.lines.shape
        return (width, lines) if self.by_gene else (lines, width)

    @property
    def entries(self) -> int:
        return int(self.lines.nnz) if sparse.issparse(self.lines) else self.shape[0] * self.shape[1]

    def read(self, start: int, stop: int) -> sparse.csr_array:
        source = self.lines
        if not sparse.issparse(source):
            source = source[start:stop]
            if hasattr(source, "compute"):  # a Dask array, whose blocks may be sparse
                source = source.compute(scheduler="synchronous")
            if not sparse.issparse(source):
                return compress(np.asarray(source), self.dtype)
            source, start, stop = source.tocsr(), 0, stop - start
        indptr = source.indptr[start : stop + 1]
        span = slice(indptr[0], indptr[-1])
        data, indices = source.data[span].astype(self.dtype), source.indices[span].copy()
        return tidy(data, indices, indptr, source.shape[1])


def in_memory(values: Any, *, genes_in: str = "columns", name: str = "the array") -> InMemory:
    """Wrap a dense or sparse array, to be read along whichever side is contiguous."""
    if len(values.shape) != 2:
        raise InputError(f"{name} has shape {values.shape}; it must be a table of cells and genes")
    dtype = float_type(values.dtype, name)
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(dtype), np.nan)
    if sparse.issparse(values):
        if values.format not in ("csr", "csc"):
            values = values.tocsr()
        flip, stored = values.format == "csc", values.data
    elif isinstance(values, np.ndarray):
        values = stored = np.asarray(values)
        flip = abs(values.strides[0]) < abs(values.strides[1])
    else:
        flip, stored = False, None
    if stored is not None and stored.dtype.kind in "iu" and stored.size:
        largest = max(int(stored.max()), -int(stored.min()))
        dtype = np.dtype(np.float32 if largest <= _EXACT_IN_FLOAT32 else np.float64)
    return InMemory(values.T if flip else values, (genes_in == "rows") != flip, dtype)


@dataclass(frozen=True)
class _View:
    source: Matrix

    @property
    def entries(self) -> int:
        return self.source.entries

    @property
    def path(self) -> str | None:
        return self.source.path


@dataclass(frozen=True)
class Transposed(_View):
    """A matrix whose cells are really genes."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.shape[::-1]

    @property
    def by_gene(self) -> bool:
        return not self.source.by_gene

    def read(self, start: int, stop: int) -> sparse.csr_array:
        return self.source.read(start, stop)


@dataclass(frozen=True)
class SomeGenes(_View):
    """Some genes, in ascending order, of a matrix that is read by cell."""

    genes: np.ndarray
    by_gene = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.shape[0], len(self.genes)

    def read(self, start: int, stop: int) -> sparse.csr_array:
        return self.source.read(start, stop)[:, self.genes]
