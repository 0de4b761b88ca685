"""Refit a run's edge probabilities, with priors or from another statistic."""

import argparse
from collections.abc import Mapping

from daskgrn.cli.shared import add_execution_arguments, keywords, say
from daskgrn.errors import InputError
from daskgrn.options import CHOICES, PosteriorOptions


def add_posterior_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("edge probabilities").add_argument
    about = (
        "an edge list (plain, or with +1 for and -1 against), a ranked network or another run; "
        "repeatable; the weight is 1 by default"
    )
    add("--prior", action="append", metavar="FILE[:WEIGHT]", help=about)
    about = f"what the posterior is fitted to (default: {PosteriorOptions.statistic})"
    add("--statistic", type=str.lower, choices=CHOICES["statistic"], help=about)
    about = f"the share of pairs that are no edge, or 'estimate' (default: {PosteriorOptions.pi0})"
    add("--pi0", type=_number_or_word, metavar="P", help=about)
    about = "bins that the null is fitted to (default: 15, and 20 for mi)"
    add("--null-bins", type=int, metavar="N", help=about)
    about = f"the lowest share of scores taken as null (default: {PosteriorOptions.null_fraction})"
    add("--null-fraction", type=float, metavar="F", help=about)


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.lower()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="RUN.zarr", help="a finished run")
    add_posterior_arguments(parser)
    add_execution_arguments(parser)


def run(args: argparse.Namespace) -> None:
    import daskgrn
    from daskgrn.bayes import FitError
    from daskgrn.edges.prior_sources import read_priors
    from daskgrn.pipeline.priors import checked
    from daskgrn.pipeline.runner import Threads

    where = {name: getattr(args, name) for name in ("threads", "workers", "scheduler")}
    opened = daskgrn.open(args.store, **where)
    networks = opened if isinstance(opened, Mapping) else {"": opened}
    options = keywords(args, PosteriorOptions)
    genes = [(network.genes, network.gene_ids) for network in networks.values()]
    options["prior"] = checked(read_priors(args.prior, Threads(args.threads)), genes)
    for label, network in networks.items():
        try:
            unsaved = network.refit(**options).unsaved
        except FitError as error:
            if networks is not opened:
                raise
            say(f"Group {label}: {error}")  # one small group must not stop the others
        else:
            if unsaved:
                raise InputError(unsaved)
    say(opened.summary())
