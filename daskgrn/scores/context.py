"""Each gene's context: the distribution of its scores with all other genes.

PIDC is c(X, Z) = F_X(u) + F_Z(u). It is computed from the upper tails 1 - F, which still rank
the strongest edges where c rounds to 2.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

POSITIVE, SUM, SQUARES, LOGS, LOWEST, HIGHEST = range(6)
"""The rows of a table of moments. Logs and the lowest are of the positive scores."""

_SAME = 1e-6  # a few float32 roundings
_BULK = 1 << 17  # below this, loading a kernel costs more than it saves


def no_moments(genes: int) -> np.ndarray:
    moments = np.zeros((6, genes))
    moments[LOWEST] = np.inf
    return moments


def merge_moments(total: np.ndarray, part: np.ndarray) -> None:
    total[:LOWEST] += part[:LOWEST]
    np.minimum(total[LOWEST], part[LOWEST], out=total[LOWEST])
    np.maximum(total[HIGHEST], part[HIGHEST], out=total[HIGHEST])


@dataclass(frozen=True)
class Context:
    family: str
    parameters: np.ndarray
    """[2, gene]: shape and scale for "gamma"; mean and standard deviation for "gaussian"."""
    single_score: np.ndarray
    """[gene]: NaN if fitted; else its only positive score, or infinity if it has none."""

    @classmethod
    def fit(cls, family: str, moments: np.ndarray) -> Context:
        """By maximum likelihood."""
        single = moments[HIGHEST] <= moments[LOWEST] * (1 + _SAME)
        positive, total, squares, logs = moments[:LOWEST, ~single]
        parameters = np.ones((2, len(single)))
        if family == "gamma":
            mean = total / positive
            shape = _gamma_shape(np.maximum(np.log(mean) - logs / positive, 1e-15))
            parameters[:, ~single] = shape, mean / shape
        else:
            mean = total / (len(single) - 1)
            variance = np.maximum(squares / (len(single) - 1) - mean**2, 1e-15 * mean**2)
            parameters[:, ~single] = mean, np.sqrt(variance)
        return cls(family, parameters, np.where(single, moments[LOWEST], np.nan))

    def tail(self, genes: np.ndarray, puc: np.ndarray) -> np.ndarray:
        """1 - F_gene(puc), in float64."""
        first, second = self.parameters[0][genes], self.parameters[1][genes]
        if self.family == "gaussian":
            tail = special.ndtr((first - puc) / second)
        elif puc.size < _BULK:
            tail = special.gammaincc(first, puc / second)
        else:
            from daskgrn.scores.gamma_tail import gamma_tail

            tail = gamma_tail(self.parameters[0], genes, puc / second)
        if np.isnan(self.single_score).all():
            return tail
        single = self.single_score[genes]
        return np.where(np.isnan(single), tail, np.where(puc >= single, 0.5, 1.0))

    def lowest_puc(self, genes: np.ndarray, tails: np.ndarray) -> np.ndarray:
        """A little under the PUC at which each gene's tail falls to `tails`."""
        first, second = self.parameters[:, genes]
        tails = np.clip(tails * (1 + 1e-6), 1e-300, 1)
        if self.family == "gaussian":
            lowest = first - second * special.ndtri(tails)
        else:
            lowest = second * special.gammainccinv(first, tails)
        return np.where(np.isnan(self.single_score[genes]), lowest, 0)


def _gamma_shape(gap: np.ndarray) -> np.ndarray:
    """Solve ln k - digamma(k) = ln(mean) - mean(ln), by Newton's method from Minka's start."""
    shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
    # For a large shape the start is exact, and the steps would only add cancellation.
    rough = shape < 1e4
    k = shape[rough]
    for _ in range(4):
        k -= (np.log(k) - special.digamma(k) - gap[rough]) / (1 / k - special.zeta(2, k))
    shape[rough] = k
    return shape


def clr_scale(mi_sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's mean MI and sample standard deviation, from [sum, sum of squares]."""
    others = mi_sums.shape[1] - 1
    mean = mi_sums[0] / others
    spread = np.sqrt(np.maximum(mi_sums[1] - others * mean**2, 0) / (others - 1))
    return mean, np.where(spread > _SAME * mean, spread, np.inf)
