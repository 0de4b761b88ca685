"""Whole objects on a disk or behind an fsspec URL, written atomically and read with a checksum.

A sealed object ends in the CRC-32C of its content, exactly as Zarr's crc32c codec writes it.
Zarr's own reader is not used for results, because it returns fill values for a missing chunk.
"""

import errno
import os
import re
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import google_crc32c
import numpy as np

from daskgrn.errors import InputError, StoreError
from daskgrn.store.credentials import hide, login_of, secrets_of, without_credentials
from daskgrn.store.media import ABSENT, Disk, Remote

PAUSES = (0.5, 1, 2, 4, 8, 15, 30)
"""Seconds between the attempts at a request to a server: together, enough for it to restart."""
_PARTIAL = re.compile(r"\.[0-9a-f]{32}\.partial$")
_FULL = (errno.ENOSPC, errno.EDQUOT)
_FORBIDDEN = (errno.EACCES, errno.EPERM, errno.EROFS)


def checksum(content: Any) -> bytes:
    return int(google_crc32c.value(np.frombuffer(content, np.uint8))).to_bytes(4, "little")


def is_partial(key: str) -> bool:
    return bool(_PARTIAL.search(key))


@dataclass(frozen=True)
class Objects:
    name: str
    """The location as the user gave it, less any credentials: for messages."""
    root: str = field(repr=False)
    medium: Disk | Remote = field(default=Disk(), repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    patient: bool = True
    """Whether to wait for a server that fails."""
    temporary: object | None = field(default=None, repr=False)
    """For a temporary folder, the object that keeps it alive: `under` passes it on."""

    @classmethod
    def at(cls, url: str | os.PathLike[str], options: Mapping[str, Any] | None = None) -> Objects:
        url = os.fspath(url)
        if "://" not in url or url.startswith("file://"):
            return cls(url, os.path.abspath(os.path.expanduser(url.removeprefix("file://"))))
        import fsspec

        name, options = without_credentials(url), options or {}
        try:
            # A cached listing would hide what other processes have written since.
            filesystem, root = fsspec.url_to_fs(url, **{**options, "use_listings_cache": False})
        except Exception as error:  # each driver has exceptions of its own
            cause = hide(str(error), secrets_of(url, options))
            raise InputError(f"Cannot open {name}: {cause}") from None
        if ":" in login_of(url) and login_of(url) in root:
            raise InputError(
                f"{name} takes no password in its URL. Give credentials in the environment, in "
                "fsspec's configuration or in `storage_options`."
            )
        secrets = secrets_of(url, filesystem.storage_options)
        objects = cls(name, root.rstrip("/"), Remote(filesystem), secrets)
        try:  # a server that has never answered is not waited for
            replace(objects, patient=False).names()
        except OSError as error:
            raise InputError(str(error)) from None
        return objects

    @property
    def local(self) -> bool:
        return isinstance(self.medium, Disk)

    def under(self, folder: str) -> Objects:
        return replace(self, name=f"{self.name.rstrip('/')}/{folder}", root=self._path(folder))

    def write(self, key: str, *pieces: Any, check: Callable[[], None] | None = None) -> None:
        """Write under a name that nothing reads, call `check`, and only then move into place.

        So whoever makes `check` fail and then calls `delete_partials` knows that this write has
        either happened already or never will, however long the writer is held up.
        """
        for last in (False, False, True):
            partial = self._partial(key)
            try:
                self._request("write to", self.medium.put, partial, pieces)
                if check:
                    check()
                self._request("write to", self.medium.move, partial, self._path(key))
                return
            except Exception as error:
                with suppress(Exception):
                    self.medium.remove([partial])
                # If another process swept it away, `check` says whether to try again.
                if last or not isinstance(error, ABSENT):
                    raise

    def write_sealed(self, key: str, content: Any) -> None:
        self.write(key, content, checksum(content))

    def check_writable(self) -> None:
        partial = self._partial("parts/probe")
        self._request("write to", self.medium.put, partial, [b"probe"])
        self._request("write to", self.medium.remove, [partial])

    def read(self, key: str) -> np.ndarray:
        """The object's bytes: writable, and aligned so that no row of bits straddles two lines."""
        try:
            return self._request("read", self.medium.read, self._path(key))
        except ABSENT:
            raise self._damage(key, "is missing") from None

    def read_sealed(self, key: str) -> np.ndarray:
        stored = self.read(key)
        # Four zeros would pass as an empty object, and a crash can leave just that.
        if len(stored) <= 4 or checksum(stored[:-4]) != stored[-4:].tobytes():
            raise self._damage(key, "fails its checksum")
        return stored[:-4]

    def exists(self, key: str = "") -> bool:
        return self._is_file(key) is not None

    def is_file(self, key: str = "") -> bool:
        return bool(self._is_file(key))

    def names(self, folder: str = "") -> list[str]:
        """What a folder holds: nothing, if it does not exist."""
        try:
            return self._request("read", self.medium.names, self._path(folder))
        except ABSENT:
            return []

    def keys(self, folder: str = "") -> list[str]:
        """Every object in a folder and below it."""
        try:
            paths = self._request("read", self.medium.find, self._path(folder))
        except ABSENT:
            return []
        return [path[len(self.root) + 1 :] for path in paths]

    def delete(self, keys: Sequence[str]) -> None:
        """Remove objects or whole folders, in order, where they exist."""
        for key in keys:
            with suppress(*ABSENT):
                self._request("write to", self.medium.remove_tree, self._path(key))

    def delete_partials(self) -> None:
        """Remove what killed writers left, and what living ones have yet to move into place."""
        partials = [self._path(key) for key in self.keys() if is_partial(key)]
        self._request("write to", self.medium.remove, partials)

    def _is_file(self, key: str) -> bool | None:
        try:
            return self._request("read", self.medium.is_file, self._path(key))
        except ABSENT:
            return None

    def _request[T](self, verb: str, operation: Callable[..., T], *arguments: Any) -> T:
        """Retry what may pass. Errors are raised anew, since a driver's may quote credentials."""
        pauses = list(PAUSES if self.patient and not self.local else ())
        while True:
            try:
                return operation(*arguments)
            except MemoryError:
                raise
            except Exception as error:
                failure = self._failure(verb, error)
            if not pauses or isinstance(failure, (*ABSENT, PermissionError)):
                raise failure
            time.sleep(pauses.pop(0))

    def _failure(self, verb: str, error: Exception) -> OSError:
        code = getattr(error, "errno", None)
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        what = f"Cannot {verb} {self.name}: {hide(str(cause), self.secrets).rstrip('.')}."
        if isinstance(error, ABSENT):
            return FileNotFoundError(f"{what} Check the path.")
        if isinstance(error, PermissionError) or code in _FORBIDDEN:
            needed = "permissions" if self.local else "credentials"
            return PermissionError(f"{what} Check the {needed}.")
        if code in _FULL:
            return OSError(f"{what} Free some space; finished blocks are kept.")
        return OSError(what if self.local else f"{what} Check the address and the credentials.")

    def _path(self, key: str) -> str:
        return f"{self.root}/{key}" if key else self.root

    def _partial(self, key: str) -> str:
        return f"{self._path(key)}.{uuid.uuid4().hex}.partial"

    def _damage(self, key: str, fault: str) -> StoreError:
        return StoreError(
            f"{self.name} is damaged: {key} {fault}. "
            "Run the same `daskgrn infer` again; it recomputes only what is bad."
        )
