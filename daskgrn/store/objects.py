"""Whole objects on a disk or behind an fsspec URL, written atomically and read with a checksum.

A sealed object ends in the CRC-32C of its content, exactly as Zarr's crc32c codec writes it.
Zarr's own reader is not used for results, because it returns fill values for a missing chunk.
"""

import os
import re
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import fsspec
import google_crc32c
import numpy as np
from fsspec.implementations.local import LocalFileSystem

from daskgrn.errors import InputError, StoreError

PARTIAL = ".partial"
_CACHE_LINE = 64


def checksum(content: Any) -> bytes:
    return int(google_crc32c.value(np.frombuffer(content, np.uint8))).to_bytes(4, "little")


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", url) if "://" in url else url


@dataclass(frozen=True)
class Objects:
    name: str
    """The location as the user gave it, less any credentials: for messages."""
    root: str
    filesystem: fsspec.AbstractFileSystem = field(repr=False)

    @classmethod
    def at(cls, url: str | os.PathLike[str], options: Mapping[str, Any] | None = None) -> "Objects":
        url = os.fspath(url)
        name = without_credentials(url)
        if "://" not in url:  # fsspec would read "::" in a folder's name as a chain of URLs
            return cls(name, os.path.abspath(os.path.expanduser(url)), LocalFileSystem())
        try:
            # A cached listing would hide what other processes have written since.
            filesystem, root = fsspec.url_to_fs(url, use_listings_cache=False, **(options or {}))
        except (ImportError, ValueError) as error:
            raise InputError(f"Cannot open {name}: {error}") from None
        return cls(name, root.rstrip("/"), filesystem)

    @property
    def local(self) -> bool:
        return isinstance(self.filesystem, LocalFileSystem)

    def under(self, folder: str) -> "Objects":
        return replace(self, name=f"{self.name.rstrip('/')}/{folder}", root=self._path(folder))

    def write(self, key: str, *pieces: Any) -> None:
        path = self._path(key)
        if not self.local:
            self.filesystem.pipe_file(path, b"".join(pieces))
            return
        os.makedirs(os.path.dirname(path), exist_ok=True)
        partial = f"{path}.{uuid.uuid4().hex}{PARTIAL}"
        try:
            with open(partial, "wb") as file:
                file.writelines(pieces)
            os.replace(partial, path)
        except BaseException:
            with suppress(OSError):
                os.remove(partial)
            raise

    def write_sealed(self, key: str, content: Any) -> None:
        self.write(key, content, checksum(content))

    def read(self, key: str) -> np.ndarray:
        """The object's bytes: writable, and aligned so that no row of bits straddles two lines."""
        try:
            if not self.local:
                content = np.frombuffer(self.filesystem.cat_file(self._path(key)), np.uint8)
                buffer = _aligned(len(content))
                buffer[:] = content
                return buffer
            with open(self._path(key), "rb") as file:
                buffer = _aligned(os.fstat(file.fileno()).st_size)
                return buffer[: file.readinto(buffer.data)]
        except (FileNotFoundError, NotADirectoryError):
            raise self._damage(key, "is missing") from None

    def read_sealed(self, key: str) -> np.ndarray:
        stored = self.read(key)
        if len(stored) < 4 or checksum(stored[:-4]) != stored[-4:].tobytes():
            raise self._damage(key, "fails its checksum")
        return stored[:-4]

    def exists(self, key: str = "") -> bool:
        return bool(self.filesystem.exists(self._path(key)))

    def names(self, folder: str = "") -> list[str]:
        """What a folder holds: nothing, if it does not exist."""
        try:
            paths = self.filesystem.ls(self._path(folder), detail=False)
        except (FileNotFoundError, NotADirectoryError):
            return []
        return [path.rstrip("/").rpartition("/")[2] for path in paths]

    def delete(self, keys: Sequence[str]) -> None:
        """Remove objects or whole folders, where they exist."""
        for key in keys:
            with suppress(FileNotFoundError):
                if self.local:
                    self.filesystem.rm(self._path(key), recursive=True)
                elif paths := self.filesystem.find(self._path(key)):
                    self.filesystem.rm(paths)

    def delete_partials(self) -> None:
        """Remove what killed writers left."""
        if self.local:
            self.delete(
                [
                    os.path.relpath(path, self.root)
                    for path in self.filesystem.find(self.root)
                    if re.search(rf"\.[0-9a-f]{{32}}\{PARTIAL}$", path)
                ]
            )

    def _path(self, key: str) -> str:
        return f"{self.root}/{key}" if key else self.root

    def _damage(self, key: str, fault: str) -> StoreError:
        return StoreError(
            f"{self.name} is damaged: {key} {fault}. "
            "Run the same `daskgrn infer` again; it recomputes only what is bad."
        )


def _aligned(size: int) -> np.ndarray:
    space = np.empty(size + _CACHE_LINE, np.uint8)
    start = -space.ctypes.data % _CACHE_LINE
    return space[start : start + size]
