"""What several commands have in common: flags, and the way from flags to keywords."""

import argparse
import os
import sys
from dataclasses import fields
from typing import Any

from daskgrn.errors import InputError


class Once(argparse.Action):
    """Refuses a repeat, of which argparse would silently keep only the last."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        args: argparse.Namespace,
        value: Any,
        flag: Any = None,
    ) -> None:
        if getattr(args, self.dest) is not None:
            parser.error(f"{flag} can be given only once")
        setattr(args, self.dest, value)


class Joined(argparse.Action):
    """A list with commas between, which repeats add to."""

    def __call__(self, _: Any, args: argparse.Namespace, value: Any, __: Any = None) -> None:
        earlier = getattr(args, self.dest)
        setattr(args, self.dest, value if earlier is None else f"{earlier},{value}")


def keywords(args: argparse.Namespace, options: type) -> dict[str, Any]:
    """The fields of an options class that were given. The class supplies every default."""
    given = {field.name: getattr(args, field.name, None) for field in fields(options)}
    return {name: value for name, value in given.items() if value is not None}


def refuse_replacing(output: object, *inputs: object) -> None:
    """Stop if the file to be written is one that the command reads."""
    written, *read = (os.path.expanduser(str(path or "")) for path in (output, *inputs))
    if os.path.isfile(written) and any(
        os.path.isfile(path) and os.path.samefile(path, written) for path in read
    ):
        raise InputError(f"That would replace the input {output}; name another file.")


def say(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def add_execution_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("where it runs")
    add = group.add_argument
    add("--threads", type=int, metavar="N", help="local threads (default: one for each core)")
    add("--workers", type=int, metavar="N", help="local worker processes instead of threads")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler's address or scheduler file")
    return group
