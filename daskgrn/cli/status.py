"""Show how far a run has got, and check it for damage."""

import argparse

from daskgrn.cli.shared import say
from daskgrn.errors import StoreError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="RUN.zarr", help="a run in any state: a path or URL")
    about = "read every stored object and compare its checksum"
    parser.add_argument("--verify", action="store_true", help=about)


def run(args: argparse.Namespace) -> None:
    import daskgrn

    status = daskgrn.status(args.store, verify=args.verify)
    print(status, flush=True)
    if status.faults:
        raise StoreError(
            f"{status.name} is damaged. Run the same `daskgrn infer` again; it recomputes only "
            "what is bad."
        )
    if not status.finished:
        say("Unless it is still running, the same `daskgrn infer` resumes it.")
