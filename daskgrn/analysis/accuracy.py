"""Precision, recall and their areas, exactly, in memory that grows with the true edges alone."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from daskgrn.options import check_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Tally:
    """Counts candidates above and at each true edge's score, a block of candidates at a time.

    The curves turn only at those scores, so no other candidate need be kept or ranked.
    """

    def __init__(self, true_scores: np.ndarray) -> None:
        self._true = np.sort(true_scores)
        # With -inf among the levels, the curves always end at every candidate.
        self._levels = np.unique(np.append(self._true, -np.inf))
        self._above, self._at_least = np.zeros((2, len(self._levels)), np.int64)
        self._lowest_above = np.full(len(self._levels), np.inf)

    def add(self, scores: np.ndarray) -> None:
        """Count more candidates, true or not."""
        ascending = np.sort(scores)
        after = np.searchsorted(ascending, self._levels, "right")
        self._above += len(ascending) - after
        self._at_least += len(ascending) - np.searchsorted(ascending, self._levels, "left")
        self._lowest_above = np.minimum(self._lowest_above, np.append(ascending, np.inf)[after])

    def curves(self, candidates: int) -> pd.DataFrame:
        """Both curves' corners, best first. Candidates that were never added tie at -inf."""
        thresholds = np.column_stack([self._levels, self._lowest_above]).ravel()[::-1]
        selected = np.column_stack([self._at_least, self._above]).ravel()[::-1]
        selected[-1] = candidates
        corners = np.diff(selected, prepend=0) > 0
        thresholds, selected = thresholds[corners], selected[corners]
        true = len(self._true) - np.searchsorted(self._true, thresholds, "left")
        return pd.DataFrame(
            {
                "threshold": thresholds,
                "edges": selected,
                "true_edges": true,
                "precision": true / selected,
                "recall": true / len(self._true),
                "false_positive_rate": (selected - true) / (candidates - len(self._true)),
            }
        )


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How well a ranking of candidate pairs finds the true edges."""

    score: str
    curves: pd.DataFrame = field(repr=False)
    """At each threshold where a curve turns: the candidates that reach it (edges), true_edges,
    precision, recall and false_positive_rate."""
    genes: int
    at_threshold: tuple[int, int] | None = None
    """If a threshold was given: how many candidates reach it, and how many of those are true."""
    notes: list[str] = field(default_factory=list)
    """What was evaluated and what was left out, as sentences."""

    @property
    def candidates(self) -> int:
        return int(self.curves["edges"].iloc[-1])

    @property
    def true_edges(self) -> int:
        return int(self.curves["true_edges"].iloc[-1])

    @property
    def density(self) -> float:
        """The precision of a random ranking."""
        return self.true_edges / self.candidates

    @property
    def aupr(self) -> float:
        """Average precision. Straight lines between the corners would reward ties."""
        return float(np.diff(self.curves["recall"], prepend=0) @ self.curves["precision"])

    @property
    def auroc(self) -> float:
        """The chance that a true edge outranks a false one, with a tie counting half."""
        return float(
            np.trapezoid(self._from_zero("recall"), self._from_zero("false_positive_rate"))
        )

    @property
    def auprc_ratio(self) -> float:
        return self.aupr / self.density

    @property
    def early_precision(self) -> float:
        """The precision of as many top candidates as there are true edges."""
        return self.precision_at(self.true_edges)

    @property
    def early_precision_ratio(self) -> float:
        return self.early_precision / self.density

    def precision_at(self, top: int) -> float:
        """The precision of the best `top` candidates, averaged over every order of their ties."""
        check_count("top", top, 1)
        true = np.interp(top, self._from_zero("edges"), self._from_zero("true_edges"))
        return float(true / min(top, self.candidates))

    def metrics(self) -> dict[str, float]:
        """Every figure by name. Precision is NaN if no candidate reaches the threshold."""
        names = "aupr auroc auprc_ratio early_precision early_precision_ratio density"
        figures = {
            name: getattr(self, name) for name in f"{names} true_edges candidates genes".split()
        }
        if self.at_threshold is not None:
            edges, true = self.at_threshold
            figures["edges_at_threshold"] = edges
            figures["precision_at_threshold"] = true / edges if edges else np.nan
            figures["recall_at_threshold"] = true / self.true_edges
        return figures

    def plot(self) -> "Figure":
        """The precision-recall and ROC curves, with a random ranking's dashed."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(8, 3.8), layout="constrained")
        left, right = figure.subplots(1, 2)
        recall, precision = self._from_zero("recall"), self.curves["precision"].to_numpy()
        left.step(recall, np.r_[precision[0], precision], where="pre")
        left.axhline(self.density, color="grey", linestyle="--")
        left.set(xlabel="Recall", ylabel="Precision", title=f"AUPR {self.aupr:.3f}")
        right.plot(self._from_zero("false_positive_rate"), recall)
        right.plot([0, 1], [0, 1], color="grey", linestyle="--")
        right.set(xlabel="False positive rate", ylabel="Recall", title=f"AUROC {self.auroc:.3f}")
        for axes in (left, right):
            axes.set(xlim=(0, 1), ylim=(0, 1.02))
        figure.suptitle(self.score, parse_math=False)
        return figure

    def _from_zero(self, column: str) -> np.ndarray:
        return np.r_[0, self.curves[column].to_numpy()]
