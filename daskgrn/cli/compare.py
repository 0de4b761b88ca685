"""List the edges that two runs share, and those specific to each."""

import argparse

from daskgrn.cli.shared import keywords, say
from daskgrn.errors import InputError
from daskgrn.options import DEFAULT_POSTERIOR, DEFAULT_TOP_PERCENT, SCORES, Query


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("a", metavar="A.zarr", help="a finished run")
    add("b", metavar="B.zarr", nargs="?", help="another, unless both groups are in the first")
    add("--groups", nargs=2, metavar=("A", "B"), help="two groups of runs made with --group-by")
    add("-o", "--output", metavar="FILE", help="a .tsv or .csv file (default: standard output)")
    add = parser.add_argument_group(
        "each network's edges",
        f"By default, those at posterior {DEFAULT_POSTERIOR} or more, or the top "
        f"{DEFAULT_TOP_PERCENT}% unless both runs have a posterior.",
    ).add_argument
    add("--score", type=str.lower, choices=SCORES, metavar="NAME", help="rank by (default: pidc)")
    add("--top", type=int, metavar="N", help="the best N")
    add("--top-percent", type=float, metavar="P", help="the best P percent of the common pairs")
    add("--min-posterior", type=float, metavar="Q", help="those at posterior Q or more")
    add("--fdr", type=float, metavar="Q", help="the longest list at false discovery rate Q")


def run(args: argparse.Namespace) -> None:
    if args.b is None and args.groups is None:
        raise InputError("Name a second run, or two groups of the first with --groups A B.")

    import daskgrn
    from daskgrn.analysis import compare
    from daskgrn.edges.export import refuse_replacing_input
    from daskgrn.groups import one_network
    from daskgrn.io.atomic import output
    from daskgrn.io.location import Location
    from daskgrn.io.writers import write_delimited

    suffix = Location(args.output).suffix if args.output else ""
    if suffix in (".parquet", ".xlsx", ".graphml"):
        raise InputError(f"compare writes text, not {suffix}; name a .tsv or .csv file.")
    group_a, group_b = args.groups or (None, None)
    a = one_network(daskgrn.open(args.a), group_a, "--groups A B")
    b = one_network(daskgrn.open(args.b or args.a), group_b, "--groups A B")
    for network in (a, b):
        refuse_replacing_input(network, args.output)
    with output(args.output) as stream:
        comparison = compare(a, b, **keywords(args, Query))
        say(comparison.summary())
        write_delimited([comparison.edges], stream, "," if suffix == ".csv" else "\t")
