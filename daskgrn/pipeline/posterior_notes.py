"""What the summary says about a fit and its priors."""

from dataclasses import dataclass

import numpy as np

from daskgrn.bayes import Fit
from daskgrn.options import DEFAULT_POSTERIOR, DEFAULT_TOP_PERCENT

_FEWEST_TOP_EDGES = 20


def describe_fit(fit: Fit, statistic: str, *, adjusted: bool) -> list[str]:
    notes = [
        f"Posterior from {statistic}: {fit.describe()}.",
        "A posterior is the probability that two genes are dependent, not that one regulates "
        "the other.",
    ]
    if statistic == "z" and (fit.parameters["mean"] > 0.5 or fit.parameters["sd"] > 1.25):
        notes.append(
            "The null is far from N(0, 1): most pairs are somewhat dependent. The posterior finds "
            "edges beyond that background; q_value tests against independence."
        )
    if statistic != "z" and adjusted:
        notes.append(
            f"{statistic.upper()} is not adjusted as z is, and one null does not suit genes of "
            "very different abundance: prefer --statistic z for droplet counts."
        )
    return notes


def overpowering(pi0: np.ndarray) -> list[str]:
    """Given the pi0 of the pairs that the priors favour."""
    if not (count := np.count_nonzero(1 - pi0 >= DEFAULT_POSTERIOR)):
        return []
    return [
        f"Warning: the weights are so large that {count:,} edges reach {DEFAULT_POSTERIOR} with no "
        "evidence from the data. Lower the weights."
    ]


@dataclass(frozen=True)
class TopEdges:
    """The data's own best pairs: a `share` of all, with a statistic of `lowest` or more."""

    description: str
    lowest: float
    share: float

    @classmethod
    def of(cls, fit: Fit, statistic: str, values: np.ndarray, counts: np.ndarray) -> TopEdges:
        top = fit.posterior(values) >= DEFAULT_POSTERIOR
        which = f"posterior >= {DEFAULT_POSTERIOR} without priors"
        if counts[top].sum() < _FEWEST_TOP_EDGES:
            top = np.cumsum(counts) > counts.sum() * (1 - DEFAULT_TOP_PERCENT / 100)
            which = f"the best {DEFAULT_TOP_PERCENT}% by {statistic}"
        size = counts[top].sum()
        return cls(f"{size:,} top edges ({which})", values[top][0], size / counts.sum())

    def enrichment(self, supported: np.ndarray) -> list[str]:
        """Given the statistics of the pairs that one source speaks for."""
        if not len(supported):
            return []
        found, by_chance = np.count_nonzero(supported >= self.lowest), len(supported) * self.share
        return [
            f"  Enrichment {found / by_chance:.1f}-fold: it supports {found:,} of the data's own "
            f"{self.description}, against {by_chance:,.1f} by chance."
        ]
