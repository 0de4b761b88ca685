"""Estimators of a table's probabilities from its counts.

Dirichlet and shrinkage both mix the observed frequencies with the uniform distribution:
p = (1 - weight) * counts / total + weight / size. So no empty cell need ever be listed.
"""

import numpy as np

from daskgrn.errors import InputError
from daskgrn.options import CHOICES

ESTIMATORS = CHOICES["estimator"]


def uniform_weight(estimator: str, counts: np.ndarray, size: int, prior: float) -> float:
    """The weight of the uniform distribution, from the occupied `counts` of a table of `size`."""
    if estimator not in ESTIMATORS:
        raise InputError(
            f"There is no estimator {estimator!r}; choose from {', '.join(ESTIMATORS)}."
        )
    if estimator == "dirichlet":  # p = (counts + prior) / (total + prior * size)
        return prior / (float(counts.sum()) * (1 / size) + prior)
    if estimator == "shrinkage":  # Hausser and Strimmer (2009)
        total = float(counts.sum())
        squares = float(np.square(counts / total).sum())
        spread = (total - 1) * (squares - 1 / size)
        return min((1 - squares) / spread, 1.0) if spread > 0 else 1.0
    return 0.0


def miller_madow_bias(counts: np.ndarray) -> float:
    """How far the entropy of the frequencies falls short, in nats, from the occupied `counts`."""
    return (len(counts) - 1) / (2 * float(counts.sum()))
