"""The method's equations, written out as slowly and plainly as they read."""

from itertools import permutations

import numpy as np
from scipy import stats


def joint(x, z):
    """p(x, z), over the occupied bins."""
    x, z = (np.unique(bins, return_inverse=True)[1] for bins in (x, z))
    table = np.zeros((x.max() + 1, z.max() + 1))
    np.add.at(table, (x, z), 1)
    return table / len(x)


def weighted_specific_information(source, target):
    """p(z) I_spec(z; X) for each state z of the target."""
    p = joint(source, target)
    p_x, p_z = p.sum(axis=1), p.sum(axis=0)
    values = np.zeros(len(p_z))
    for x, z in zip(*np.nonzero(p), strict=True):
        values[z] += p_z[z] * (p[x, z] / p_z[z]) * np.log2((p[x, z] / p_x[x]) / p_z[z])
    return values


def mi_and_puc(bins):
    """From genes x cells bins, by a loop over every triplet."""
    genes = range(len(bins))
    specific = {
        (x, z): weighted_specific_information(bins[x], bins[z]) for x, z in permutations(genes, 2)
    }
    mi, shares = np.zeros((2, len(bins), len(bins)))
    for (x, z), values in specific.items():
        mi[x, z] = values.sum()
    for x, y, z in permutations(genes, 3):
        if mi[x, z] > 1e-12:
            redundancy = np.minimum(specific[x, z], specific[y, z]).sum()
            shares[x, z] += (mi[x, z] - redundancy) / mi[x, z]
    return mi, shares + shares.T


def pidc(puc, context):
    cdf = np.zeros(puc.shape)
    for gene, row in enumerate(puc.astype(float)):
        scores = np.delete(row, gene)
        if context == "gamma":
            fitted = stats.gamma(*stats.gamma.fit(scores[scores > 0], floc=0))
        else:
            fitted = stats.norm(scores.mean(), scores.std())
        cdf[gene] = fitted.cdf(row)
    return (cdf + cdf.T) * ~np.eye(len(puc), dtype=bool)
