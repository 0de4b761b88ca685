"""Write a run's edges, best first."""

import argparse
import sys

from daskgrn.cli.shared import keywords, say
from daskgrn.options import SCORES, Query


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="RUN.zarr")
    add = parser.add_argument
    add("--score", type=str.lower, choices=SCORES)
    add("--tolerance", type=float, metavar="T")
    add("--top", type=int, metavar="N")
    add("--top-percent", type=float, metavar="P")
    add("--min-posterior", type=float, metavar="Q")
    add("--fdr", type=float, metavar="Q")
    add("--all", action="store_true")
    add("--per-gene", type=int, metavar="K")
    add("--regulators", metavar="FILE")
    add("--around", metavar="GENE,...")
    add("--among", metavar="FILE")


def run(args: argparse.Namespace) -> None:
    import daskgrn

    selection = daskgrn.open(args.store).select(**keywords(args, Query))
    say(*selection.notes)
    for index, batch in enumerate(selection.batches()):
        batch.to_csv(sys.stdout, sep="\t", index=False, header=index == 0)
