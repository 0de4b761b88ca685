"""Score every gene pair and store the network. The same command resumes."""

import argparse
import shlex
import time
from typing import TYPE_CHECKING

from daskgrn.cli.posterior import add_posterior_arguments
from daskgrn.cli.shared import Joined, Once, add_execution_arguments, keywords, say
from daskgrn.errors import InputError
from daskgrn.options import CHOICES, Options, split_commas

if TYPE_CHECKING:
    from daskgrn.network import Network

_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def choose(group: argparse._ArgumentGroup, name: str, about: str) -> None:
        default = getattr(Options, name.replace("-", "_"))
        about += f" (default: {default})" if default else ""
        choices = CHOICES[name.replace("-", "_")]
        group.add_argument(f"--{name}", type=str.lower, choices=choices, help=about)

    parser.usage = "%(prog)s DATA -o RUN.zarr [options]"
    add = parser.add_argument
    add(
        "data",
        metavar="DATA",
        help="a 10x folder, or an h5ad, h5, loom, Zarr, Parquet or text file",
    )
    add("-o", "--output", metavar="RUN.zarr", help="where to store the run: a path or URL")
    add("--overwrite", action="store_true", help="replace the run that is stored there")
    add("--dry-run", action="store_true", help="print the time, memory and disk needed, and stop")
    add("-q", "--quiet", action="store_true", help="show no progress and no summary")

    group = parser.add_argument_group("input")
    add = group.add_argument
    choose(group, "genes-in", "where a table has its genes (default: told from its labels)")
    add(
        "--layer",
        action=Once,
        metavar="NAME",
        help="take X, raw or a layer as it is (default: find counts)",
    )
    add("--gene-names", metavar="COLUMN", help="the column that holds the names to show")
    add("--genome", metavar="NAME", help="which genome of a 10x matrix")
    add(
        "--drop-columns",
        action="extend",
        type=split_commas,
        metavar="NAME,...",
        help="columns that are not values",
    )

    add = parser.add_argument_group("genes").add_argument
    add("--genes", action=Once, metavar="FILE", help="keep only the genes in this list")
    add("--top-genes", type=int, metavar="N", help="keep the N most variable")
    add("--regulators", action=Once, metavar="FILE", help="keep these whatever --top-genes says")
    about = f"leave out genes seen in fewer cells (default: {Options.min_cells}; 0 keeps all genes)"
    add("--min-cells", type=int, metavar="N", help=about)

    add = parser.add_argument_group("cells").add_argument
    add(
        "--cell-metadata",
        action=Once,
        metavar="FILE",
        help="a table of labels, with cells' names first",
    )
    add("--cells", action=Once, metavar="FILE|COLUMN=VALUE", help="keep only these cells")
    add(
        "--group-by",
        action=Once,
        metavar="COLUMN",
        help="infer one network for each group of cells",
    )
    about = "what z and the posterior allow for (default: auto, which is depth for counts)"
    add("--adjust", action=Joined, metavar="auto|none|depth|COLUMN,...", help=about)

    add_posterior_arguments(parser)
    about = "such as 8GB; on a cluster, for each worker (default: what there is)"
    add_execution_arguments(parser).add_argument("--memory-limit", metavar="SIZE", help=about)

    group = parser.add_argument_group("variants of the method (rarely needed)")
    add = group.add_argument
    choose(group, "context", "the distribution fitted to each gene's scores")
    choose(group, "discretizer", "how values become bins")
    add("--bins", type=int, metavar="N", help="for uniform bins (default: the root of the cells)")
    choose(group, "estimator", "how counts become probabilities")
    about = f"added to each joint count (default: {Options.dirichlet_prior:g})"
    add("--dirichlet-prior", type=float, metavar="A", help=about)


def run(args: argparse.Namespace) -> None:
    started = time.perf_counter()
    if not (args.output or args.dry_run):
        raise InputError("Say where to store the run, as in -o run.zarr.")
    import daskgrn
    from daskgrn.store.credentials import without_credentials

    options = keywords(args, Options) | {"progress": not args.quiet}
    result = daskgrn.infer(args.data, args.output, **options)
    if args.dry_run:
        print(result)
    if args.dry_run or args.quiet:
        return
    store = shlex.quote(without_credentials(args.output))
    say("", result.summary(), "")
    following = [f"edges {store} -o edges.tsv"]
    if isinstance(result, daskgrn.Network):
        say(_top_edges(result), "")
        following.append(f"report {store} -o report.html")
    say(f"Stored in {store} after {time.perf_counter() - started:.1f} s. Next:")
    say(*(f"  daskgrn {command}" for command in following))


def _top_edges(network: "Network") -> str:
    from daskgrn.io.names import printable

    edges = network.edges(top=_SHOWN)
    shown = edges[["gene_a", "gene_b", "pidc", "z", *["posterior"] * (network.fit is not None)]]
    formats = {"gene_a": printable, "gene_b": printable, "z": "{:.1f}".format}
    table = shown.to_string(index=False, formatters=formats, float_format="{:.4f}".format)
    return f"Top edges by {edges.attrs['score']}:\n{table}"
