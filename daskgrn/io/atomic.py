"""Files that appear only when they are complete."""

import bz2
import errno
import gzip
import lzma
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from daskgrn.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path that becomes `path` if the block succeeds, and is removed if not.

    It has the same suffix, for writers that go by it. A device or a pipe is written directly.
    """
    target = Path(path).expanduser()
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder; name a file")
    if target.exists() and not target.is_file():
        yield target
        return
    suffix = target.suffix
    target = target.resolve()  # write through a link instead of replacing it
    temporary = target.with_name(f".{target.stem[:40]}.{secrets.token_hex(4)}.partial{suffix}")
    try:
        temporary.touch(exist_ok=False)
    except FileNotFoundError:
        raise InputError(f"cannot write {path}: its folder does not exist; create it") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another place") from None
    try:
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def output(path: str | os.PathLike[str] | None) -> Iterator[IO[bytes]]:
    """Standard output, or a file that appears when complete, compressed as its suffix says."""
    if path is None or path == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    suffix = Path(path).suffix.lower()
    if suffix == ".zip":
        raise InputError(f"cannot write {path}; compress with .gz, .bz2, .xz or .zst")
    try:
        with replacing(path) as place, place.open("wb") as file, _packed(file, suffix) as stream:
            yield stream
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        fix = f"make room there and in {tempfile.gettempdir()}, or select fewer edges"
        raise InputError(f"cannot write {path}: {error.strerror}; {fix}") from None


def _packed(file: IO[bytes], suffix: str) -> Any:
    match suffix:
        case ".gz":  # digits gain little from the slow levels
            return gzip.GzipFile("", "wb", 1, file, mtime=0)
        case ".bz2":
            return bz2.open(file, "wb")
        case ".xz":
            return lzma.open(file, "wb", preset=1)
        case ".zst":
            import pyarrow as pa

            return pa.CompressedOutputStream(file, "zstd")
    return file
