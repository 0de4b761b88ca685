"""Figures S1, 3 and 4 of Chan et al. (2018), on the six simulated sets of 2,100 cells."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

import daskgrn
from benchmarks.known_networks import simulated
from daskgrn import bayes

PRIOR_PRECISIONS = (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0)


class Case(NamedTuple):
    network: daskgrn.Network
    true_pairs: set[frozenset[str]]

    def ranked(self, **refit: object) -> pd.DataFrame:
        """Every pair by posterior, with a column `true`."""
        edges = self.network.refit(**refit).edges(score="posterior", all=True)
        pairs = map(frozenset, zip(edges["gene_a"], edges["gene_b"], strict=True))
        return edges.assign(true=[pair in self.true_pairs for pair in pairs])


def cases() -> list[Case]:
    return [
        Case(daskgrn.infer(known.path, progress=False), set(map(frozenset, known.edges.values)))
        for known in simulated()
        if known.name.endswith("large")
    ]


def figure_s1(rng: np.random.Generator, size: int = 20_000) -> pd.DataFrame:
    """90% gamma(13, 0.03), with 10% from a normal at several distances."""
    null, rows = stats.gamma(13, scale=0.03), {}
    for centre in (0.7, 0.8, 1.0, 1.5):
        signal = stats.norm(centre, 0.1)
        t = np.append(null.rvs(size * 9 // 10, rng), signal.rvs(size // 10, rng))
        fit = bayes.fit(t, family="gamma")
        exact = signal.pdf(t) / (signal.pdf(t) + 9 * null.pdf(t))
        error = np.abs(fit.posterior(t) - exact).mean()
        rows[f"N({centre}, 0.1)"] = {**fit.parameters, "posterior's mean error": error}
    return pd.DataFrame(rows).T


def figure_3(sets: list[Case], statistics: tuple[str, ...] = ("mi", "puc")) -> pd.DataFrame:
    """Precision over the networks and statistics, for each rule that selects edges."""
    rankings = [case.ranked(statistic=statistic) for case in sets for statistic in statistics]
    rules = {
        f"posterior >= {q}": [r["true"][r["posterior"] >= q].mean() for r in rankings]
        for q in (0.9, 0.95, 0.99)
    } | {
        f"top {n}%": [r["true"].head(round(len(r) * n / 100)).mean() for r in rankings]
        for n in (10, 5, 2, 1)
    }
    return pd.DataFrame(rules).agg(["mean", "std", "min", "max"]).T


def average_precision(ranked: pd.DataFrame) -> float:
    ranks = np.flatnonzero(ranked["true"]) + 1
    return float(np.mean(np.arange(1, len(ranks) + 1) / ranks))


def figure_4(
    sets: list[Case], statistic: str, weight: float, repeats: int, rng: np.random.Generator
) -> pd.Series:
    """Mean AUPR with priors as large as the true network, of which a given share is right."""
    rows = []
    for case in sets:
        plain = case.ranked(statistic=statistic)
        rows.append(("no prior", average_precision(plain)))
        right, wrong = (plain.loc[plain["true"] == v, ["gene_a", "gene_b"]] for v in (True, False))
        for precision in PRIOR_PRECISIONS * repeats:
            count = round(precision * len(right))
            parts = ((right, count), (wrong, len(right) - count))
            prior = pd.concat([pairs.sample(size, random_state=rng) for pairs, size in parts])
            fused = case.ranked(statistic=statistic, prior=(prior.reset_index(drop=True), weight))
            rows.append((precision, average_precision(fused)))
    return pd.DataFrame(rows).groupby(0, sort=False)[1].mean().rename_axis(None)


def main() -> None:
    rng, sets = np.random.default_rng(0), cases()
    print("Figure S1", figure_s1(rng).round(4).to_string(), sep="\n")
    print("\nFigure 3: precision of MI and PUC", figure_3(sets).round(3).to_string(), sep="\n")
    print("\nThe same for z", figure_3(sets, ("z",)).round(3).to_string(), sep="\n")
    curves = {
        f"{statistic}, weight {weight}": figure_4(sets, statistic, weight, 3, rng)
        for weight in (1, 3)
        for statistic in ("mi", "puc", "z")
    }
    print("\nFigure 4: mean AUPR by the prior's precision")
    print(pd.DataFrame(curves).T.round(3).to_string())


if __name__ == "__main__":
    main()
