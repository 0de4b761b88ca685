"""Refit a run's edge probabilities, with priors or from another statistic."""

import argparse

from daskgrn.cli.shared import keywords, say
from daskgrn.options import CHOICES, PosteriorOptions


def add_posterior_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("edge probabilities").add_argument
    add("--prior", action="append", metavar="FILE[:WEIGHT]", help="prior knowledge; repeatable")
    add("--statistic", type=str.lower, choices=CHOICES["statistic"], help="what is fitted")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="RUN.zarr")
    add_posterior_arguments(parser)


def run(args: argparse.Namespace) -> None:
    import daskgrn

    say(daskgrn.open(args.store).refit(**keywords(args, PosteriorOptions)).summary())
