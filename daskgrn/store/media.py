"""The few operations that a store needs, on a disk and on an fsspec file system.

Paths are always literal: fsspec's `rm`, `mv` and `cat` would read a star or brackets as a pattern.
"""

import os
import shutil
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import fsspec

ABSENT = (FileNotFoundError, NotADirectoryError)
_CACHE_LINE = 64
_REQUESTS_AT_ONCE = 16


@dataclass(frozen=True)
class Disk:
    def read(self, path: str) -> np.ndarray:
        with open(path, "rb") as file:
            buffer = aligned(os.fstat(file.fileno()).st_size)
            return buffer[: file.readinto(buffer.data)]

    def put(self, path: str, pieces: Sequence[Any]) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.writelines(pieces)

    def move(self, source: str, target: str) -> None:
        os.replace(source, target)

    def is_file(self, path: str) -> bool:
        return not os.path.isdir(path) and bool(os.stat(path))

    def names(self, path: str) -> list[str]:
        return os.listdir(path)

    def find(self, path: str) -> list[str]:
        return [f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names]

    def remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            with suppress(*ABSENT):
                os.remove(path)

    def remove_tree(self, path: str) -> None:
        if os.path.islink(path) or not os.path.isdir(path):
            self.remove([path])
            return
        self.remove(self.find(path))
        # A task of an older run may be adding a file that it can never commit.
        shutil.rmtree(path, ignore_errors=True)


@dataclass(frozen=True)
class Remote:
    filesystem: "fsspec.AbstractFileSystem" = field(repr=False)

    @property
    def _has_folders(self) -> bool:
        """SFTP and its like have folders and renaming. Object stores, all asynchronous, do not."""
        return not self.filesystem.async_impl

    def read(self, path: str) -> np.ndarray:
        content = np.frombuffer(self.filesystem.cat_file(path), np.uint8)
        buffer = aligned(len(content))
        buffer[:] = content
        return buffer

    def put(self, path: str, pieces: Sequence[Any]) -> None:
        if self._has_folders:
            self.filesystem.makedirs(path.rpartition("/")[0], exist_ok=True)
        self.filesystem.pipe_file(path, b"".join(pieces))

    def move(self, source: str, target: str) -> None:
        try:
            self.filesystem.cp_file(source, target)
        except NotImplementedError:
            self.filesystem.mv(source, target)
        else:
            self._remove(source)

    def is_file(self, path: str) -> bool:
        return bool(self.filesystem.info(path)["type"] == "file")

    def names(self, path: str) -> list[str]:
        paths = (found.rstrip("/") for found in self.filesystem.ls(path, detail=False))
        return [found.rpartition("/")[2] for found in paths if found != path]

    def find(self, path: str) -> list[str]:
        return list(self.filesystem.find(path))

    def remove(self, paths: Iterable[str]) -> None:
        with ThreadPoolExecutor(1 if self._has_folders else _REQUESTS_AT_ONCE) as pool:
            list(pool.map(self._remove, paths))

    def remove_tree(self, path: str) -> None:
        self.remove(self.find(path))

    def _remove(self, path: str) -> None:
        with suppress(*ABSENT):
            self.filesystem.rm_file(path)


def aligned(size: int) -> np.ndarray:
    space = np.empty(size + _CACHE_LINE, np.uint8)
    start = -space.ctypes.data % _CACHE_LINE
    return space[start : start + size]
