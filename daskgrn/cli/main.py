"""`daskgrn`: finds the command, and turns failures into one line and an exit status."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from daskgrn.errors import DaskgrnError, InputError, StoreError
from daskgrn.version import __version__

COMMANDS = ("infer", "edges", "posterior", "status", "report", "evaluate", "compare", "simulate")
_EXAMPLE = """\
to try it:
  daskgrn simulate -o example.tsv
  daskgrn infer example.tsv -o example.zarr
  daskgrn edges example.zarr --top 10"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see `{self.prog} --help`.\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="daskgrn",
        description="Infer gene regulatory networks from single-cell data.",
        epilog=_EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"daskgrn {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"daskgrn.cli.{name}")
        about = module.__doc__
        command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(_run=module.run)
    return parser


def program() -> NoReturn:
    """`main`, as a process of its own."""
    # Imports make a million lasting objects. Scanning them again and again, and once more on the
    # way out, would cost a fifth of a short command.
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(arguments)
    # Dask's threads are the parallelism; idle BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        args._run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # a reader such as `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (DaskgrnError, OSError) as error:
        print("daskgrn:", " ".join(str(error).splitlines()), file=sys.stderr)
        mistake = InputError | StoreError | FileNotFoundError | PermissionError
        return 2 if isinstance(error, mistake) else 1
    except KeyboardInterrupt:
        print("\ndaskgrn: interrupted; finished blocks are kept.", file=sys.stderr, flush=True)
        os._exit(128 + signal.SIGINT)  # a normal exit would wait for the blocks in flight
    return 0
