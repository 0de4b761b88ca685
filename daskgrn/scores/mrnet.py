"""MRNET (Meyer et al. 2007): maximum relevance, minimum redundancy selection for every target.

Each step picks the source X with the highest I(X; target) - mean I(X; already picked), which is
its score, until that is negative. An edge takes the larger of its two directions' scores.
"""

import numpy as np

from daskgrn.errors import InputError
from daskgrn.jit import kernel

MOST_GENES = 5000
"""Time is cubic in genes, and every target may need every row of MI."""


def check_size(genes: int) -> None:
    if genes > MOST_GENES:
        raise InputError(
            f"MRNET takes cubic time and is limited to {MOST_GENES:,} genes, but there are "
            f"{genes:,}; infer again with --top-genes {MOST_GENES}, or use aracne or clr."
        )


def selection_scores(mi: np.ndarray, targets: range) -> np.ndarray:
    """[target, source]: the score at which the source was picked, or 0 if it never was.

    >>> mi = np.array([[0, 0.5, 0.25], [0.5, 0, 0.125], [0.25, 0.125, 0]])
    >>> selection_scores(mi, range(1))
    array([[0.   , 0.5  , 0.125]], dtype=float32)
    """
    check_size(len(mi))
    scores = np.zeros((len(targets), len(mi)), np.float32)
    _select(np.require(mi, np.float32, ["C", "W"]), targets.start, np.empty((3, len(mi))), scores)
    return scores


@kernel
def _select(mi: np.ndarray, first: int, work: np.ndarray, scores: np.ndarray) -> None:
    genes = len(mi)
    relevance, redundancy, merit = work[0], work[1], work[2]
    # Non-negative floats order as their bits do, and only an integer maximum vectorises.
    bits = merit.view(np.int64)
    for row in range(len(scores)):
        for source in range(genes):
            relevance[source], redundancy[source] = mi[first + row, source], 0.0
        pick = first + row
        for picked in range(genes - 1):
            relevance[pick] = -np.inf
            # Merit is the score times the number picked, which keeps ties and zeros exact.
            times, counted = float(max(picked, 1)), float(min(picked, 1))
            for source in range(genes):
                redundancy[source] += counted * mi[pick, source]
                merit[source] = times * relevance[source] - redundancy[source]
            highest = -1
            for source in range(genes):
                highest = max(highest, bits[source])
            if highest < 0:
                break
            pick = genes
            for source in range(genes):
                pick = min(pick, source if bits[source] == highest else genes)
            scores[row, pick] = merit[pick] / times
