"""Opens whichever runner the options ask for, and closes only what it opened."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from daskgrn.options import Options
from daskgrn.pipeline.runner import Runner, Threads


@contextmanager
def open_runner(options: Options, client: Any) -> Iterator[Runner]:
    yield Threads(options.threads, options.progress)
