"""The direct score: a pair's dependence in context, plus what no third gene explains of it.

    dependence(a, b) = the root of the summed squares of the four correlations of their terms
    unexplained(a, b) = the least that is left of it, given any one close partner of a or b
    direct(a, b) = (dependence - mean_a) / spread_a + (dependence - mean_b) / spread_b
                   + 10 * unexplained

docs/direct.md gives the whole definition, and the evidence for it.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from daskgrn.jit import helper, kernel
from daskgrn.scores.correlations import LEFT_GENES, Correlations
from daskgrn.scores.terms import Terms

PARTNERS = 100
"""Each gene's shortlist: its best partners by z."""
MEDIATORS = 7
"""The first partners, each of which may explain the gene's dependence on the others."""
BACKGROUND = 2048
"""The most variable genes, over which a gene's mean and spread of dependence are taken."""
UNEXPLAINED_WEIGHT = 10.0

_LEAST_VARIANCE = 1e-4  # a term that a mediator explains this well has only rounding left


class Evidence(NamedTuple):
    """What is found for some targets."""

    partners: np.ndarray  # int32[target, partner], best first
    dependence: np.ndarray  # float32[target, partner]
    unexplained: np.ndarray  # float32[target, partner]
    mean: np.ndarray  # float64[target]
    spread: np.ndarray  # float64[target]


class Shortlist:
    """The best partners of some targets. Offer genes in order: the first of equals wins."""

    def __init__(self, targets: int, genes: int) -> None:
        self.partners = np.zeros((targets, min(PARTNERS, genes - 1)), np.int32)
        self._z = np.full(self.partners.shape, -np.inf, np.float32)

    def offer(self, z: np.ndarray, first_gene: int, *, transposed: bool = False) -> None:
        """`z` is [target, gene], or [gene, target] if transposed. NaN stands for no pair."""
        z = np.require(z, np.float32, ["C", "W"])
        _keep_best(z, first_gene, transposed, self._z[:, -1].copy(), self._z, self.partners)


def background_genes(variances: np.ndarray) -> np.ndarray:
    return np.sort(np.argsort(-variances, kind="stable")[:BACKGROUND])


def weigh_partners(
    targets: np.ndarray, partners: np.ndarray, background: np.ndarray, blocks: Iterable[Terms]
) -> Evidence:
    """Test each target's partners, in one pass over blocks of cells."""
    close = Correlations(np.column_stack([targets, partners[:, :MEDIATORS]]), partners)
    groups = -(-len(background) // LEFT_GENES)
    usual = Correlations(np.resize(background, (groups, LEFT_GENES)), np.tile(targets, (groups, 1)))
    cells = 0
    for terms in blocks:
        close.add(terms)
        usual.add(terms)
        cells += len(terms.strata)
    dependence, unexplained = np.empty((2, *partners.shape), np.float32)
    _condition(close.r, dependence, unexplained)
    mean, spread = _context(usual.r, targets, background)
    # Below the noise of one correlation, a narrow spread is luck.
    return Evidence(partners, dependence, unexplained, mean, np.maximum(spread, cells**-0.5))


def shortlisted_scores(evidence: Evidence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """a, b and the score of every pair a < b on either gene's shortlist."""
    partners, mean, spread = evidence.partners, evidence.mean, evidence.spread
    genes = len(partners)
    targets = np.arange(genes)[:, None]
    pairs = (np.minimum(targets, partners) * genes + np.maximum(targets, partners)).ravel()
    order = np.argsort(pairs, kind="stable")
    firsts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    a, b = np.divmod(pairs[order[firsts]], genes)
    dependence = evidence.dependence.ravel()[order[firsts]]
    unexplained = np.minimum.reduceat(evidence.unexplained.ravel()[order], firsts)
    context = (dependence - mean[a]) / spread[a] + (dependence - mean[b]) / spread[b]
    return a, b, (context + UNEXPLAINED_WEIGHT * unexplained).astype(np.float32)


def below_shortlist(z: np.ndarray) -> np.ndarray:
    """The score of a pair that has no positive one of its own: in (-2, 0), rising with z."""
    return z / (1 + np.abs(z)) - 1


@kernel
def _keep_best(
    z: np.ndarray,
    first_gene: int,
    transposed: bool,
    worst: np.ndarray,
    best: np.ndarray,
    partners: np.ndarray,
) -> None:
    for row in range(z.shape[0]):
        values = z[row]
        for column in range(len(values)):
            target = column if transposed else row
            if values[column] > worst[target]:
                gene = first_gene + (row if transposed else column)
                _insert(best[target], partners[target], values[column], gene)
                worst[target] = best[target, -1]


@helper
def _insert(best: np.ndarray, partners: np.ndarray, value: float, gene: int) -> None:
    # Counting and shifting vectorise; searching from the end would not.
    place = 0
    for slot in range(len(best)):
        place += best[slot] >= value
    for slot in range(len(best) - 1, place, -1):
        to, source = np.uint64(slot), np.uint64(slot - 1)
        best[to], partners[to] = best[source], partners[source]
    best[place], partners[place] = value, gene


@kernel
def _context(
    r: np.ndarray, targets: np.ndarray, background: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each target's dependence on other background genes."""
    mean, spread = np.empty(len(targets)), np.empty(len(targets))
    for row, target in enumerate(targets):
        count = total = squares = 0.0
        for place, gene in enumerate(background):
            if gene != target:
                square = _square(r[place // LEFT_GENES, row], place % LEFT_GENES)
                count, total, squares = count + 1, total + np.sqrt(square), squares + square
        mean[row] = total / count
        spread[row] = np.sqrt(max(squares / count - mean[row] ** 2, 0.0))
    return mean, spread


@helper
def _square(r: np.ndarray, left: int) -> float:
    """The squared dependence, from r[term, left gene, term]."""
    return r[0, left, 0] ** 2 + r[0, left, 1] ** 2 + r[1, left, 0] ** 2 + r[1, left, 1] ** 2


@kernel
def _condition(found: np.ndarray, dependence: np.ndarray, unexplained: np.ndarray) -> None:
    """`found` is [target, partner, term, anchor, term]: anchor 0 is the target, and anchor
    k + 1 is partner k. Given mediator k, the correlation of terms x and y becomes
    (r_xy - r_xk · r_yk) / sqrt((1 - r_xk · r_xk) (1 - r_yk · r_yk)).
    """
    for target in range(len(found)):
        r = found[target]
        for partner in range(len(r)):
            least = _square(r[partner], 0)
            dependence[target, partner] = np.sqrt(least)
            for k in range(r.shape[2] - 1):
                left = 0.0
                for x in range(2):
                    x0, x1 = r[k, 0, 0, x], r[k, 1, 0, x]
                    x_variance = max(1 - x0 * x0 - x1 * x1, _LEAST_VARIANCE)
                    for y in range(2):
                        y0, y1 = r[partner, y, k + 1, 0], r[partner, y, k + 1, 1]
                        y_variance = max(1 - y0 * y0 - y1 * y1, _LEAST_VARIANCE)
                        covariance = r[partner, y, 0, x] - x0 * y0 - x1 * y1
                        left += covariance**2 / (x_variance * y_variance)
                if k != partner:
                    least = min(least, left)
            unexplained[target, partner] = np.sqrt(least)
