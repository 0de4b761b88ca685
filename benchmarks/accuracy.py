"""Accuracy of the direct score beside PIDC and GRNBoost2: python -m benchmarks.accuracy

The first run spends some minutes on GRNBoost2, whose results are then cached.
"""

import pandas as pd

from benchmarks.grnboost2 import cached_grnboost2
from benchmarks.known_networks import KnownNetwork, beeline, simulated
from daskgrn import evaluate, infer

SCORES = ["pidc", "grnboost2", "direct"]


def average_precision(known: KnownNetwork) -> list[float]:
    """Undirected, among all pairs. GRNBoost2's pair has the larger of its two importances."""
    expression = known.expression()
    network = infer(expression, progress=False)
    boosted = cached_grnboost2(expression, expression.columns, expression.columns)
    return [
        evaluate(network, known.edges, score="pidc").aupr,
        evaluate(boosted, known.edges).aupr,
        evaluate(network, known.edges, score="direct").aupr,
    ]


def early_precision_ratio(known: KnownNetwork) -> list[float]:
    """Among the reference's regulators x its genes. Only GRNBoost2 is told the regulators."""
    expression, edges = known.expression(), known.edges
    network = infer(expression, progress=False)
    boosted = cached_grnboost2(expression, edges.gene_a, edges.to_numpy().ravel())
    return [
        evaluate(
            found, edges, score=score, directed=True, regulators_only=True
        ).early_precision_ratio
        for found, score in ((network, "pidc"), (boosted, None), (network, "direct"))
    ]


def report(title: str, results: dict[tuple[str, str], list[float]], over_pidc: float) -> None:
    table = pd.DataFrame(results, SCORES).T
    means = table.groupby(level=0).mean()
    means.loc["all"] = table.mean()
    for other in ("pidc", "grnboost2"):
        means[f"direct / {other}"] = means["direct"] / means[other]
    print(title, table.sort_index().round(3), means.round(3), sep="\n\n")
    print(f"\nTargets: direct / pidc above {over_pidc}, direct / grnboost2 above 1\n")


def main() -> None:
    for title, sets, measure, target in (
        ("Average precision on GeneNetWeaver", simulated(), average_precision, 1.2),
        ("Early precision ratio on BEELINE", beeline(), early_precision_ratio, 1),
    ):
        results = {("held out" if k.held_out else "tuning", k.name): measure(k) for k in sets}
        report(title, results, target)


if __name__ == "__main__":
    main()
