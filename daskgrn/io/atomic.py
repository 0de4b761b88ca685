"""Files that appear only when they are complete."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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
