"""How much each gene counts towards a cell's depth.

A plain sum measures depth well only if counts are Poisson given depth. A gene that varies much
on its own, such as a haemoglobin, makes the sum noisy, and holding that sum fixed then ties
independent genes together. Weighted by mean / own variance, the sum is as noisy as a Poisson
count of its size, which is what `depth_strata` assumes.
"""

import numpy as np

_HIGH_GENES = 50
_WEIGHT_STEP = 2.0**-12  # sums of counts stay exact, in any order


def depth_weights(
    means: np.ndarray, variances: np.ndarray, squares: np.ndarray, depth_variance: float, cells: int
) -> np.ndarray | None:
    """Each gene's weight, or None where the plain sum will do.

    Variances are within groups of cells, and `squares` averages each group's squared mean.
    """
    if not means.any():
        return None
    # A gene's variance is mean + c² · mean² + its own excess, where depth has variance c².
    # The steadiest of the high genes bound c² from above.
    high = np.argsort(-means, kind="stable")[: min(_HIGH_GENES, np.count_nonzero(means))]
    generous = variances[high] * (1 + 2 * np.sqrt(2 / cells))
    spread = max(np.quantile((generous - means[high]) / squares[high], 0.25), 0)
    # If every gene has an excess, their covariances give a lower c². It is too low where some
    # genes ignore depth, so it gets a margin, and goes unused if a few genes hold most variance.
    excess = variances - means - spread * squares
    if 2 * np.sort(excess)[-10:].sum() < variances.sum():
        shared = (depth_variance - variances.sum()) / max(means.sum() ** 2 - squares.sum(), 1e-9)
        spread = min(spread, 1.5 * max(shared, 0))
    excess = np.maximum(variances - means - spread * squares, 0)
    if excess.sum() < 0.1 * means.sum():
        return None
    weights = np.divide(means, means + excess, out=np.ones(len(means)), where=means > 0)
    return np.round(weights / _WEIGHT_STEP) * _WEIGHT_STEP


def share_depth(depth: np.ndarray, variances: np.ndarray) -> bool:
    """Whether depth varies more than a sum of independent genes with these variances would.

    If it does not, there is nothing to adjust for, and holding the sum fixed ties genes together.
    """
    total = variances.sum()
    error = np.sqrt(2 * max(total**2 - variances @ variances, 0) / len(depth))
    return bool(depth.var() - total > 3 * error)
