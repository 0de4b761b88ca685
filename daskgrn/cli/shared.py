"""What several commands have in common: flags, and the way from flags to keywords."""

import argparse
import sys
from dataclasses import fields
from typing import Any


def keywords(args: argparse.Namespace, options: type) -> dict[str, Any]:
    """The fields of an options class that were given. The class supplies every default."""
    given = {field.name: getattr(args, field.name, None) for field in fields(options)}
    return {name: value for name, value in given.items() if value is not None}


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
