"""Where an input lives: a local path or an fsspec URL, whose credentials no message shows."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import IO

from daskgrn.errors import DaskgrnError, InputError

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip", ".zst": "zstd"}


@dataclass(frozen=True)
class Location:
    address: str = field(repr=False)
    """An absolute path or a URL."""

    @classmethod
    def of(cls, source: str | os.PathLike[str]) -> Location:
        address = os.fspath(source)
        if "://" in address:
            return cls(address)
        path = os.path.abspath(os.path.expanduser(address))
        if not os.path.exists(path):
            raise InputError(f"{address} does not exist; check the path")
        return cls(path)

    @property
    def is_url(self) -> bool:
        return "://" in self.address

    @property
    def name(self) -> str:
        """The last part of the path, without a URL's user, password or query."""
        if not self.is_url:
            return os.path.basename(self.address)
        path, *query = re.split("[?#]", self.address, maxsplit=1)
        path = path.rstrip("/")
        cut_in_password = query and re.search("@[^&=]*/", query[0])
        return "the URL" if cut_in_password or path.count("/") < 3 else re.split("[/@]", path)[-1]

    @property
    def suffix(self) -> str:
        """In lower case, and under any compression: ".csv" for counts.CSV.gz."""
        stem, suffix = os.path.splitext(self.name.lower())
        return os.path.splitext(stem)[1] if suffix in _COMPRESSIONS else suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, decompressed as its suffix says."""
        compression = _COMPRESSIONS.get(os.path.splitext(self.name.lower())[1])
        with ExitStack() as stack:
            stream: IO[bytes]
            if self.is_url:
                import fsspec

                stream = stack.enter_context(fsspec.open(self.address, "rb", expand=False))
            else:
                stream = stack.enter_context(open(self.address, "rb"))
            if compression in ("xz", "zip"):
                from fsspec.compression import compr

                stream = stack.enter_context(compr[compression](stream, mode="rb"))
            elif compression:
                import pyarrow as pa

                stream = stack.enter_context(pa.CompressedInputStream(stream, compression))
            yield stream

    @contextmanager
    def reading(self, kind: str) -> Iterator[None]:
        """Turn a library's complaint about the file into one line.

        Each library and file system has its own exceptions, so all are caught.
        """
        try:
            yield
        except DaskgrnError, MemoryError:
            raise
        except Exception as error:
            if self.is_url:  # its text may quote the URL, and so may its traceback
                cause = type(error).__name__
                fix = "check the address, the credentials, and that fsspec's driver is installed"
                raise InputError(f"cannot read {self.name} as {kind} ({cause}); {fix}") from None
            cause = " ".join(str(getattr(error, "strerror", None) or error).split())[:160]
            fix = "check that it is complete and readable"
            raise InputError(f"cannot read {self.name} as {kind} ({cause}); {fix}") from error
