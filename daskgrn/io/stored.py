"""Matrices that stay in an HDF5 file or a Zarr store and are read a block at a time."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from daskgrn.errors import InputError
from daskgrn.io.dataset import Matrix
from daskgrn.io.location import Location
from daskgrn.io.matrices import compress, float_type, tidy


@dataclass(frozen=True)
class Container:
    """A tree of named arrays. It holds no handle, so it pickles and threads can share it."""

    location: Location
    is_zarr: bool = False

    @contextmanager
    def open(self) -> Iterator[Any]:
        location = self.location
        with location.reading("Zarr" if self.is_zarr else "HDF5"):
            if self.is_zarr:
                import zarr

                yield zarr.open_group(location.address, mode="r")
                return
            import h5py

            if location.is_url:
                with location.open() as stream, h5py.File(stream, "r") as root:
                    yield root
            else:
                with h5py.File(location.address, "r") as root:
                    yield root


def is_group(node: Any) -> bool:
    return not hasattr(node, "dtype")


@dataclass(frozen=True)
class _Stored:
    container: Container
    key: str
    shape: tuple[int, int]
    by_gene: bool
    entries: int
    dtype: np.dtype

    @property
    def path(self) -> str:
        return self.container.location.address


@dataclass(frozen=True)
class _StoredSparse(_Stored):
    def read(self, start: int, stop: int) -> sparse.csr_array:
        width = self.shape[0 if self.by_gene else 1]
        with self.container.open() as root:
            group = root[self.key]
            indptr = group["indptr"][start : stop + 1].astype(np.int64)
            first, last = int(indptr[0]), int(indptr[-1])
            if first < 0 or last > self.entries or (np.diff(indptr) < 0).any():
                raise self._damaged()
            data = _read_range(group["data"], first, last).astype(self.dtype, copy=False)
            indices = _read_range(group["indices"], first, last)
        # Compiled code trusts the indices.
        if len(indices) != len(data) or (
            len(data) and not 0 <= indices.min() <= indices.max() < width
        ):
            raise self._damaged()
        return tidy(data, indices, indptr, width)

    def _damaged(self) -> InputError:
        name = self.container.location.name
        return InputError(f"{name} is damaged: {self.key} points outside itself; write it again")


@dataclass(frozen=True)
class _StoredDense(_Stored):
    along_columns: bool

    def read(self, start: int, stop: int) -> sparse.csr_array:
        with self.container.open() as root:
            array = root[self.key]
            block = array[:, start:stop].T if self.along_columns else array[start:stop]
        return compress(block, self.dtype)


def stored_sparse(
    container: Container, root: Any, key: str, shape: tuple[int, int], *, by_gene: bool
) -> Matrix:
    """The group of data, indices and indptr at `key`, which has this many cells and genes."""
    name, data = container.location.name, root[key]["data"]
    matrix = _StoredSparse(
        container, key, shape, by_gene, int(data.shape[0]), float_type(data.dtype, name)
    )
    if root[key]["indptr"].shape[0] != shape[by_gene] + 1:
        raise matrix._damaged()
    return matrix


def stored_dense(container: Container, root: Any, key: str, *, genes_in: str) -> Matrix:
    """The array at `key`, read along the side that its chunks cut finer."""
    name, array = container.location.name, root[key]
    if len(array.shape) != 2:
        raise InputError(f"{key} in {name} has shape {array.shape}; it must be cells and genes")
    rows, columns = map(int, array.shape)
    chunks = array.chunks or (1, columns)
    along_columns = chunks[1] * rows < chunks[0] * columns
    return _StoredDense(
        container,
        key,
        (columns, rows) if genes_in == "rows" else (rows, columns),
        (genes_in == "rows") != along_columns,
        rows * columns,
        float_type(array.dtype, name),
        along_columns,
    )


def _read_range(array: Any, start: int, stop: int) -> np.ndarray:
    """array[start:stop]. HDF5 inflates under one lock for all threads, so gzip is undone here."""
    plain_gzip = getattr(array, "compression", None) == "gzip" and not (
        array.fletcher32 or array.scaleoffset is not None
    )
    if not plain_gzip or array.chunks[0] < 4096 or stop > array.shape[0] or start == stop:
        return array[start:stop]
    size, dtype, shuffled, stored = array.chunks[0], array.dtype, array.shuffle, array.id
    first = start // size * size
    out = np.empty((-(-(stop - first) // size), size * dtype.itemsize), np.uint8)
    for number, row in enumerate(out):
        try:
            skipped_filters, packed = stored.read_direct_chunk((first + number * size,))
        except RuntimeError, OSError:  # never written, so it holds the fill value
            skipped_filters = True
        if skipped_filters:
            return array[start:stop]
        chunk = np.frombuffer(zlib.decompress(packed, bufsize=len(row)), np.uint8)
        if shuffled:
            for byte, plane in enumerate(chunk.reshape(dtype.itemsize, size)):
                row[byte :: dtype.itemsize] = plane
        else:
            row[:] = chunk
    return out.reshape(-1).view(dtype)[start - first : stop - first]
