"""Simulate single-cell data from a known network."""

import argparse
import dataclasses
import shlex
from pathlib import Path
from typing import Any

from daskgrn.cli.shared import refuse_replacing, say
from daskgrn.errors import InputError
from daskgrn.options import flag

_RANDOM_NETWORK = ("genes", "modules", "regulators_per_gene", "inhibiting")
_POPULATION = ("cells", "variability", "threads")
_TIME_COURSE = ("stimulate", "runs")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help="NAME.tsv, .csv or .h5ad; the true edges go to NAME.truth.tsv",
    )
    add("--genes", type=int, metavar="N", help="genes in the random network (default: 100)")
    add("--cells", type=int, metavar="N", help="independent cells (default: 2000)")
    add("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    add("--threads", type=int, metavar="N", help="(default: every core)")

    group = parser.add_argument_group("the true network (default: random and modular)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--network", metavar="FILE", help="rows of regulator, target and, to inhibit, -1")
    add(
        "--topology",
        metavar="NAME",
        help="three genes: no-edge, one-edge, chain, fan-out, fan-in or feed-forward",
    )
    add = group.add_argument
    add("--modules", type=int, metavar="N", help="(default: one for every 12 genes)")
    add("--regulators-per-gene", type=float, metavar="MEAN", help="(default: 1.6)")
    add("--inhibiting", type=float, metavar="SHARE", help="share of edges (default: 0.25)")

    add = parser.add_argument_group("noise").add_argument
    add(
        "--variability",
        type=float,
        metavar="SD",
        help="spread of a gene's log transcription rate among cells (default: 0.4)",
    )
    add("--capture", type=float, metavar="SHARE", help="see this share of mRNA, as droplets do")
    add(
        "--dropout",
        type=float,
        metavar="SHARE",
        help="zero this lowest share of each gene's values with chance 1/2 (paper: 0.2, 0.5)",
    )

    add = parser.add_argument_group("the PIDC paper's time courses").add_argument
    add(
        "--time-course",
        action="store_true",
        help="record a few runs many times each; implied by --topology and mass-action",
    )
    add("--model", choices=["thermodynamic", "mass-action"], help="(default: thermodynamic)")
    add("--stimulate", metavar="GENE", help="the ligand's target (default: the first regulator)")
    add("--runs", type=int, metavar="N", help="(default: 25, or 50 for mass-action)")


def run(args: argparse.Namespace) -> None:
    from daskgrn import simulate
    from daskgrn.simulate.checks import check_range
    from daskgrn.simulate.files import file_names

    over_time = args.time_course or args.topology or args.model == "mass-action"
    if over_time:
        _refuse(args, _POPULATION, "does not apply to a time course, whose size --runs sets")
    else:
        _refuse(args, _TIME_COURSE, "needs --time-course")
    if args.network or args.topology:
        _refuse(args, _RANDOM_NETWORK, "describes a random network, but a network is given")
    for name, share in _given(args, ("capture", "dropout")).items():
        check_range(name, share, 0, 1)
    files = file_names(args.output)
    for path in files:
        refuse_replacing(path, args.network)
    if files.expression.is_file() and not files.truth.exists():
        raise InputError(f"{files.expression} exists and is no simulation; choose another -o.")

    if args.network:
        circuit = simulate.read_circuit(args.network)
    elif args.topology:
        circuit = simulate.three_gene_circuit(args.topology)
    else:
        circuit = simulate.modular_circuit(seed=args.seed, **_given(args, _RANDOM_NETWORK))
    if over_time:
        options = _given(args, (*_TIME_COURSE, "model"))
        simulation = simulate.time_course(circuit, seed=args.seed, **options)
    else:
        options = _given(args, _POPULATION)
        simulation = simulate.population(circuit, seed=args.seed, progress=True, **options)
    expression = simulation.expression
    if args.capture is not None:
        expression = simulate.droplets(expression, capture=args.capture, seed=args.seed)
    if args.dropout is not None:
        expression = simulate.dropout(expression, lowest=args.dropout, seed=args.seed)
    simulate.write(dataclasses.replace(simulation, expression=expression), args.output)

    cells, genes = expression.shape
    store = files.truth.with_name(files.truth.name.removesuffix("truth.tsv") + "zarr")
    say(
        f"Wrote {genes:,} genes x {cells:,} cells to {files.expression}",
        f"and the true edges ({len(simulation.truth):,}) to {files.truth}",
        *([f"and each cell's run and time to {files.cells}"] if over_time else []),
        "Next:",
        f"  daskgrn infer {_argument(files.expression)} -o {_argument(store)}",
    )
    if len(simulation.truth) > 3:  # fewer may leave no false pair to rank
        say(f"  daskgrn evaluate {_argument(store)} --truth {_argument(files.truth)}")


def _given(args: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    """Only what the user typed, so that the API's defaults hold."""
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def _refuse(args: argparse.Namespace, names: tuple[str, ...], reason: str) -> None:
    for name in _given(args, names):
        raise InputError(f"{flag(name)} {reason}.")


def _argument(path: Path) -> str:
    return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))
