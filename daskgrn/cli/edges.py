"""Write a run's edges, best first."""

import argparse
import sys

from daskgrn.cli.shared import (
    Joined,
    Once,
    add_execution_arguments,
    keywords,
    refuse_replacing,
    say,
)
from daskgrn.errors import InputError
from daskgrn.options import DEFAULT_POSTERIOR, FORMATS, SCORES, Query


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("store", metavar="RUN.zarr", help="a finished run")
    add("-o", "--output", metavar="FILE", help="where to write (default: standard output)")
    add(
        "--format",
        type=str.lower,
        choices=FORMATS,
        metavar="NAME",
        help=f"{', '.join(FORMATS)} (default: by the file's suffix, or tsv)",
    )
    add(
        "--score",
        type=str.lower,
        choices=SCORES,
        metavar="NAME",
        help=f"rank by {', '.join(SCORES)} (default: pidc or, with priors, posterior)",
    )
    add("--tolerance", type=float, metavar="T", help="ARACNE's tolerance (default: 0)")
    add("--group", action=Once, metavar="LABEL", help="one group of a run made with --group-by")

    add = parser.add_argument_group(
        "how many edges",
        f"By default, those at posterior {DEFAULT_POSTERIOR} or more, or what the format's tool "
        "expects.",
    ).add_argument
    add("--top", type=int, metavar="N", help="the best N")
    add("--top-percent", type=float, metavar="P", help="the best P percent of the pairs")
    add("--min-posterior", type=float, metavar="Q", help="those at posterior Q or more")
    add("--fdr", type=float, metavar="Q", help="the longest list at false discovery rate Q")
    add("--per-gene", type=int, metavar="K", help="each gene's best K edges, or best K regulators")
    add("--all", action="store_true", help="every pair")

    add = parser.add_argument_group("which genes").add_argument
    add(
        "--regulators",
        action=Once,
        metavar="FILE",
        help="edges that touch one of these, which is put first",
    )
    add(
        "--around",
        action=Joined,
        metavar="GENE,...",
        help="edges that touch one of these genes, or a file's",
    )
    add("--among", action=Once, metavar="FILE", help="edges between these genes")
    add_execution_arguments(parser)


def run(args: argparse.Namespace) -> None:
    query = Query(**keywords(args, Query))
    refuse_replacing(args.output, args.regulators, args.around, args.among)
    if args.format == "parquet" and args.output is None and sys.stdout.isatty():
        raise InputError("Parquet is not for a terminal; name a file with -o.")

    import pyarrow

    import daskgrn
    from daskgrn.edges.export import export
    from daskgrn.groups import one_network

    source = daskgrn.open(
        args.store, threads=args.threads, workers=args.workers, scheduler=args.scheduler
    )
    if args.threads:
        pyarrow.set_cpu_count(args.threads)  # the writers follow it
    if args.group is not None:
        source = one_network(source, args.group)
    export(source, args.output, args.format, query, say)
