"""The direct score as docs/direct.md defines it, on dense arrays, a pair at a time."""

from itertools import combinations

import numpy as np


def residual(vector, predictors):
    return vector - predictors @ np.linalg.lstsq(predictors, vector, rcond=1e-9)[0]


def terms(values, strata):
    """[term, cell], and the variance of the root within strata."""
    root = (values - min(values.min(), 0)) ** 0.25
    root -= root.mean()
    indicators = (strata[:, None] == np.unique(strata)).astype(float)
    linear = residual(root, indicators)
    quadratic = residual(root**2, np.column_stack([indicators, root]))
    both = np.zeros((2, len(values)))
    for row, term in zip(both, (linear, quadratic), strict=True):
        if np.linalg.norm(term) < 1e-9:
            break
        unit = term / np.linalg.norm(term)
        cells = 1 / (unit**4).sum()
        row[:] = unit * cells / (cells + 5)
    return both, linear.var()


def direct(values, z, strata, *, partners=100, mediators=7, background=2048):
    """{(a, b): score} for the shortlisted pairs a < b of a genes x cells array."""
    genes = range(len(values))
    term, variance = zip(*(terms(row, strata) for row in values), strict=True)
    usual = sorted(genes, key=lambda gene: -variance[gene])[:background]

    def r(a, b):
        return term[a] @ term[b].T

    def given(a, b, k):
        left_a, left_b = (1 - (r(gene, k) ** 2).sum(axis=1) for gene in (a, b))
        return np.linalg.norm((r(a, b) - r(a, k) @ r(k, b)) / np.sqrt(np.outer(left_a, left_b)))

    lists, mean, spread = [], [], []
    for a in genes:
        lists.append(sorted((b for b in genes if b != a), key=lambda b: -z[a, b])[:partners])
        others = [np.linalg.norm(r(a, b)) for b in usual if b != a]
        mean.append(np.mean(others))
        spread.append(max(np.std(others), len(strata) ** -0.5))
    scores = {}
    for a, b in combinations(genes, 2):
        if listing := [one for one, other in ((a, b), (b, a)) if other in lists[one]]:
            dependence = np.linalg.norm(r(a, b))
            thirds = {k for gene in listing for k in lists[gene][:mediators]} - {a, b}
            unexplained = min([dependence, *(given(a, b, k) for k in thirds)])
            context = sum((dependence - mean[gene]) / spread[gene] for gene in (a, b))
            scores[a, b] = context + 10 * unexplained
    return scores
