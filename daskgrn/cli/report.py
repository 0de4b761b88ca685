"""Write a run's network, edges, fit and settings to one HTML file that works offline."""

import argparse
from pathlib import PurePath

from daskgrn.cli.shared import say
from daskgrn.options import SCORES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="RUN.zarr", help="a finished run")
    parser.add_argument(
        "-o", "--output", metavar="FILE", default="report.html", help="default: %(default)s"
    )
    parser.add_argument(
        "--labels",
        metavar="FILE",
        help="genes and their labels, in two columns: colours the genes and adds assortativity",
    )
    parser.add_argument(
        "--score",
        type=str.lower,
        choices=SCORES,
        metavar="NAME",
        help="the slider's score (default: posterior, or pidc in a run that has none)",
    )
    parser.add_argument("--group", metavar="LABEL", help="one group of a run made with --group-by")


def run(args: argparse.Namespace) -> None:
    import daskgrn
    from daskgrn.analysis import match_labels
    from daskgrn.groups import one_network
    from daskgrn.io.names import some
    from daskgrn.report import write_report

    network = one_network(daskgrn.open(args.store), args.group)
    title = PurePath(args.store).name.removesuffix(".zarr") + (
        f": {args.group}" if args.group else ""
    )
    write_report(network, args.output, labels=args.labels, score=args.score, title=title)
    if args.labels and (unmatched := match_labels(args.labels, network).unmatched):
        say(f"Labelled, but not in the run: {some(unmatched)}.")
    say(f"Wrote {args.output}.")
