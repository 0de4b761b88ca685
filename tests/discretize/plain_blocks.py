"""Bayesian blocks as it is defined: every start is tried at every step."""

import numpy as np


def plain_edges(gene):
    values, counts = np.unique(np.asarray(gene, float), return_counts=True)
    apart = np.diff(values) > 1e-12 * np.maximum(np.abs(values[:-1]), np.abs(values[1:]))
    edges = np.r_[values[0], (values[:-1] + values[1:])[apart] / 2, values[-1]]
    below = np.r_[0, np.cumsum(counts)[np.r_[apart, True]]]
    size = len(edges) - 1
    if size == 1:
        return edges
    best, previous = np.zeros(size + 1), np.zeros(size + 1, int)
    for k in range(1, size + 1):
        cells = below[k] - below[:k]
        totals = best[:k] + cells * np.log(cells / (edges[k] - edges[:k]))
        totals -= 4 - np.log(73.53 * 0.05 * k**-0.478)
        previous[k] = np.argmax(totals)
        best[k] = totals[previous[k]]
    chosen = [size]
    while chosen[-1]:
        chosen.append(previous[chosen[-1]])
    return edges if size <= 3 and len(chosen) == 2 else edges[chosen[::-1]]
