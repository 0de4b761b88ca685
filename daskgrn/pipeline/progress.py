"""Progress bars on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm.std import TqdmDefaultWriteLock, tqdm

_FORMAT = "{desc:<16} {percentage:3.0f}%|{bar:24}| {n}/{total} blocks, {elapsed}, {remaining} left"
_PATIENCE = 2.0


class Bar(tqdm):
    """With tqdm's lock for threads alone: its lock for processes would start one to track it."""


Bar.set_lock(TqdmDefaultWriteLock.th_lock)


def progress_bar(label: str, total: int, show: bool | None, done: int = 0) -> Bar:
    """With `show` None, the bar appears only if the stage lasts."""
    return Bar(
        desc=label,
        total=total,
        initial=done,
        bar_format=_FORMAT,
        disable=show is False,
        delay=0 if show else _PATIENCE,
        # A log file needs a line now and then, not ten a second.
        mininterval=0.1 if sys.stderr.isatty() or "ipykernel" in sys.modules else 10,
        smoothing=0,
    )


def announce(message: str, show: bool | None) -> None:
    if show is not False:
        Bar.write(message, sys.stderr)


@contextmanager
def announcing_compilation(show: bool | None) -> Iterator[None]:
    """Say once that kernels are being compiled, if any are."""
    from numba.core import event

    class Announcer(event.Listener):
        pending = True

        def on_start(self, _: Any) -> None:
            if self.pending:
                self.pending = False
                announce("Compiling kernels for this processor; later runs skip this.", show)

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
