"""ARACNE and MRNET as they are defined, on a whole MI matrix."""

import numpy as np


def literal_aracne(mi, tolerance=0.0):
    mi = np.asarray(mi, float)
    strongest_path = np.array([np.minimum(row, mi).max(axis=1) for row in mi])
    return np.where(strongest_path - tolerance > mi, 0, mi)


def literal_mrnet(mi):
    mi = np.asarray(mi, float)
    scores = np.zeros_like(mi)
    for target in range(len(mi)):
        picked, left = [], [gene for gene in range(len(mi)) if gene != target]
        while left:
            merit = mi[left, target]
            if picked:  # dividing last, so that rounding breaks no tie
                merit = (merit[:, None] - mi[np.ix_(left, picked)]).mean(axis=1)
            if merit.max() < 0:
                break
            picked.append(left.pop(merit.argmax()))
            scores[target, picked[-1]] = merit.max()
    return np.maximum(scores, scores.T)
