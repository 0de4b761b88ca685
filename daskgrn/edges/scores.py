"""Every score as a view: a function of a pair and one stored statistic."""

import numpy as np

from daskgrn.pipeline.posterior import Posterior
from daskgrn.scores.context import Context
from daskgrn.store.pairs import PairMatrix
from daskgrn.store.run import Run


class Score:
    """A stored matrix, as it is. Methods take flat arrays of pairs a < b, with their statistic."""

    lowest_kept = -np.inf
    """Pairs that rank lower are ones that the method removes."""

    def __init__(self, matrix: PairMatrix) -> None:
        self.matrix = matrix

    def ranks(self, a: np.ndarray, b: np.ndarray, statistic: np.ndarray) -> np.ndarray:
        """What edges are sorted by, highest first, in float64. The statistic breaks ties."""
        return statistic.astype(np.float64)

    def values(self, ranks: np.ndarray) -> np.ndarray:
        """The score that users see."""
        return ranks

    def cutoffs(self, genes: np.ndarray, floors: np.ndarray) -> np.ndarray:
        """No pair of a gene ranks at or above its floor with a statistic below this."""
        return floors

    def screen(self, genes: np.ndarray, floors: float | np.ndarray) -> np.ndarray:
        """`cutoffs`, rounded down to float32."""
        cutoffs = self.cutoffs(genes, np.broadcast_to(floors, genes.shape))
        return np.nextafter(np.clip(cutoffs, -3e38, 3e38).astype(np.float32), np.float32(-np.inf))

    def block(self, rows: range, columns: range, statistic: np.ndarray) -> np.ndarray:
        """The score of any block of the full matrix, with a diagonal of zeros."""
        if type(self) is Score:
            return statistic
        a, b = np.minimum.outer(rows, columns), np.maximum.outer(rows, columns)
        values = self.values(self.ranks(a.ravel(), b.ravel(), statistic.ravel()))
        return np.where(a == b, 0, values.reshape(a.shape)).astype(np.float32)


class Pidc(Score):
    def __init__(self, run: Run) -> None:
        super().__init__(run.matrix("puc"))
        fits = run.gene_fits()
        self.context = Context(run.settings["context"], fits["context"], fits["single_score"])

    def ranks(self, a: np.ndarray, b: np.ndarray, statistic: np.ndarray) -> np.ndarray:
        return -(self.context.tail(a, statistic) + self.context.tail(b, statistic))

    def values(self, ranks: np.ndarray) -> np.ndarray:
        return 2 + ranks

    def cutoffs(self, genes: np.ndarray, floors: np.ndarray) -> np.ndarray:
        return self.context.lowest_puc(genes, -floors)


class Clr(Score):
    def __init__(self, run: Run) -> None:
        super().__init__(run.matrix("mi"))
        fits = run.gene_fits()
        self._mean, self._spread = fits["mi_mean"], fits["mi_spread"]

    def ranks(self, a: np.ndarray, b: np.ndarray, statistic: np.ndarray) -> np.ndarray:
        x, y = (np.maximum(statistic - self._mean[g], 0) / self._spread[g] for g in (a, b))
        return np.sqrt(x * x + y * y)

    def cutoffs(self, genes: np.ndarray, floors: np.ndarray) -> np.ndarray:
        # One of the two genes, but either, must have a z-score of floor / sqrt(2).
        reach = np.maximum(floors, 0) / np.sqrt(2)
        lowest = self._mean.min() + reach * min(self._spread.min(), 1)
        return np.where(floors > 0, lowest, -np.inf)


class PosteriorScore(Score):
    def __init__(self, run: Run, posterior: Posterior) -> None:
        super().__init__(run.matrix(posterior.statistic))
        self._posterior = posterior

    def ranks(self, a: np.ndarray, b: np.ndarray, statistic: np.ndarray) -> np.ndarray:
        return -self._posterior.local_fdr(a, b, statistic)

    def values(self, ranks: np.ndarray) -> np.ndarray:
        return 1 + ranks

    def cutoffs(self, genes: np.ndarray, floors: np.ndarray) -> np.ndarray:
        return self._posterior.lowest_statistic(genes, -floors)
