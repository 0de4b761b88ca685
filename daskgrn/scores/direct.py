"""The direct score: a pair's dependence in context, plus what no third gene explains of it.

    dependence(a, b) = the root of the summed squares of the four correlations of their terms
    unexplained(a, b) = the least that is left of it, given any one close partner of a or b
    direct(a, b) = (dependence - mean_a) / spread_a + (dependence - mean_b) / spread_b
                   + 10 * unexplained

docs/direct.md gives the whole definition, and the evidence for it.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from daskgrn.jit import kernel
from daskgrn.scores.terms import Terms, correlations

PARTNERS = 100
"""Each gene's shortlist: its best partners by z."""
MEDIATORS = 7
"""The first partners, each of which may explain the gene's dependence on the others."""
BACKGROUND = 2048
"""The most variable genes, over which a gene's mean and spread of dependence are taken."""
UNEXPLAINED_WEIGHT = 10.0

_LEAST_VARIANCE = 1e-4  # a term that a mediator explains this well has only rounding left
_DENSE_GENES = 32  # background genes that are dense at a time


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
    targets: np.ndarray,
    partners: np.ndarray,
    background: np.ndarray,
    strata: np.ndarray,
    *,
    read: Callable[[np.ndarray], Terms],
    entries: np.ndarray,
    most_entries: int,
) -> Evidence:
    """Test each target's partners. Batching never changes a result.

    `read` gives the terms of genes in ascending order. It is asked for about `most_entries` at
    a time, by each gene's number of `entries`.
    """
    anchors = np.column_stack([targets, partners[:, :MEDIATORS]])
    dependence, unexplained = np.empty((2, *partners.shape), np.float32)
    usual = np.empty((len(targets), len(background)))
    for batch in _runs(entries[anchors].sum(axis=1), most_entries):
        held_genes, places = np.unique(anchors[batch], return_inverse=True)
        held = read(held_genes)
        wanted = np.union1d(partners[batch], background)
        found = np.zeros((*partners[batch].shape, 2, anchors.shape[1], 2))
        for run in _runs(entries[wanted], most_entries):
            genes, terms = wanted[run], read(wanted[run])
            place = np.full(len(entries), -1)
            place[genes] = range(len(genes))
            found += correlations(held, places, terms, place[partners[batch]], strata)
            present = np.flatnonzero(place[background] >= 0)
            for start in range(0, len(present), _DENSE_GENES):
                columns = present[start : start + _DENSE_GENES]
                dense = place[background[columns]]
                r = correlations(terms, dense[None], held, places[None, :, 0], strata)[0] ** 2
                usual[batch, columns] = np.sqrt(sum(r[:, i, :, j] for i, j in np.ndindex(2, 2)))
        _condition(found, dependence[batch], unexplained[batch])
    others = background != targets[:, None]
    # Below the noise of one correlation, a narrow spread is luck.
    spread = np.maximum(usual.std(axis=1, where=others), len(strata) ** -0.5)
    return Evidence(partners, dependence, unexplained, usual.mean(axis=1, where=others), spread)


def shortlisted_scores(evidence: Evidence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """a, b and the score of every pair a < b on either gene's shortlist, in gene order."""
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


def _runs(sizes: np.ndarray, most: int) -> Iterator[slice]:
    """Consecutive items whose sizes add up to at most `most`, plus the first of them."""
    cuts = np.flatnonzero(np.diff(sizes.cumsum() // max(most, 1))) + 1
    return map(slice, [0, *cuts], [*cuts, len(sizes)])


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
        for column in range(z.shape[1]):
            target, gene = (column, row) if transposed else (row, column)
            value = z[row, column]
            if value > worst[target]:
                place = best.shape[1] - 1
                while place and best[target, place - 1] < value:
                    best[target, place] = best[target, place - 1]
                    partners[target, place] = partners[target, place - 1]
                    place -= 1
                best[target, place], partners[target, place] = value, first_gene + gene
                worst[target] = best[target, -1]


@kernel
def _condition(found: np.ndarray, dependence: np.ndarray, unexplained: np.ndarray) -> None:
    """`found` is [target, partner, term, anchor, term]: anchor 0 is the target, and anchor
    k + 1 is partner k. Given mediator k, the correlation of terms x and y becomes
    (r_xy - r_xk · r_yk) / sqrt((1 - r_xk · r_xk) (1 - r_yk · r_yk)).
    """
    for target in range(len(found)):
        r = found[target]
        for partner in range(len(r)):
            least = 0.0
            for x in range(2):
                for y in range(2):
                    least += r[partner, y, 0, x] ** 2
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
