"""Score a run or an edge list against a known network."""

import argparse
from pathlib import Path

from daskgrn.cli.shared import refuse_replacing, say
from daskgrn.errors import InputError
from daskgrn.options import check_count

_KEYWORDS = ("score", "tolerance", "group", "directed", "regulators_only", "genes", "threshold")
_PICTURES, _TABLES = (".png", ".pdf", ".svg"), {".tsv": "\t", ".csv": ","}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("prediction", metavar="RUN_OR_EDGES", help="a finished run, or any method's edge list")
    add(
        "--truth",
        required=True,
        metavar="FILE",
        help="rows of regulator and target; 0 in a third column marks a pair that is no edge",
    )
    add("--score", metavar="NAME", help="a run's score or a list's column (default: as ranked)")
    add("--tolerance", type=float, metavar="T", help="ARACNE's tolerance (default: 0)")
    add("--group", metavar="LABEL", help="one group of a run made with --group-by")

    add = parser.add_argument_group(
        "which pairs",
        "By default, the undirected pairs of the truth's genes. BEELINE uses the first two flags.",
    ).add_argument
    add("--directed", action="store_true", help="count A to B and B to A apart")
    add("--regulators-only", action="store_true", help="pairs that start at a true regulator")
    add("--genes", metavar="FILE", help="only these; for a partial list, the genes measured")

    add = parser.add_argument_group("more results").add_argument
    add("--threshold", type=float, metavar="T", help="precision and recall of scores >= T")
    add("--top", type=int, metavar="N", help="precision of the best N candidates")
    add(
        "--curves",
        metavar="FILE",
        help="the precision-recall and ROC curves, as .tsv or .csv, or drawn as .png, .pdf or .svg",
    )


def run(args: argparse.Namespace) -> None:
    check_count("top", args.top, 1)
    suffix = Path(args.curves or "").suffix.lower()
    if args.curves:
        if suffix not in (*_TABLES, *_PICTURES):
            raise InputError(f"--curves must end in one of {', '.join([*_TABLES, *_PICTURES])}.")
        refuse_replacing(args.curves, args.prediction, args.truth, args.genes)

    from daskgrn.analysis.evaluate import evaluate
    from daskgrn.io.atomic import replacing

    options = {name: getattr(args, name) for name in _KEYWORDS}
    result = evaluate(args.prediction, args.truth, **options)
    if args.curves:
        with replacing(args.curves) as temporary:
            if suffix in _PICTURES:
                result.plot().savefig(temporary)
            else:
                result.curves.to_csv(temporary, sep=_TABLES[suffix], index=False)
    metrics = result.metrics()
    if args.top:
        metrics["precision_at_top"] = result.precision_at(args.top)
    say(*result.notes)
    print("metric\tvalue")
    for name, value in metrics.items():
        print(name, value if isinstance(value, int) else f"{value:.6g}", sep="\t")
