"""Edges for tools that want a source, a target and one weight."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from daskgrn.edges.catalogue import Pairs
from daskgrn.edges.selection import Selection

_CEILINGS = {"pidc": 2, "posterior": 1}
_SIGNED = ("z", "direct")
_SMALLEST_GAP = 1e-300
_STRETCHED_GAP = 1e-7


def directed_batches(
    selection: Selection, headings: tuple[str, str, str], *, for_ranking: bool
) -> Iterator[pd.DataFrame]:
    """Each edge in both directions, best first.

    A tool that ranks regulators gets only the directions that start at one, at most `per_gene` of
    them for each target, and positive weights. Otherwise the weight is the score.
    """
    regulators = selection.regulators if for_ranking else None
    most = selection.query.per_gene if for_ranking else None
    taken = np.zeros(len(selection.genes), np.int64)
    for pairs in selection.pair_batches(with_stored=False):
        sources = np.column_stack([pairs["a"], pairs["b"]]).ravel()
        targets = np.column_stack([pairs["b"], pairs["a"]]).ravel()
        weights = np.repeat((_ranking_weights if for_ranking else _scores)(selection, pairs), 2)
        if regulators is not None:
            keep = regulators[sources]
            sources, targets, weights = sources[keep], targets[keep], weights[keep]
        if most is not None:
            # An edge that one gene chose need not be among the other's best.
            keep = taken[targets] + pd.Series(targets).groupby(targets).cumcount().to_numpy() < most
            taken += np.bincount(targets, minlength=len(taken))
            sources, targets, weights = sources[keep], targets[keep], weights[keep]
        columns = selection.named(sources), selection.named(targets), weights
        yield pd.DataFrame(dict(zip(headings, columns, strict=True)), copy=False)


def _log_gap(pairs: Pairs) -> np.ndarray:
    """ln(ceiling - score), continued by the statistic where even float64 cannot hold the gap."""
    gaps = -pairs["rank"]
    logs = np.log(np.maximum(gaps, _SMALLEST_GAP))
    beyond = gaps <= _SMALLEST_GAP
    logs[beyond] -= np.log1p(np.maximum(pairs["statistic"][beyond], 0), dtype=np.float64)
    return logs


def _ranking_weights(selection: Selection, pairs: Pairs) -> np.ndarray:
    """Weights of 0 or more, in the edges' order: BEELINE takes absolute values and rounds them."""
    if ceiling := _CEILINGS.get(selection.score):
        return np.maximum(np.log(ceiling) - _log_gap(pairs), 0) / np.log(10)
    values = selection.values(pairs)
    if selection.score in _SIGNED:
        return np.exp(np.arcsinh(values, dtype=np.float64)) / 2  # (x + sqrt(x² + 1)) / 2
    return values


def _scores(selection: Selection, pairs: Pairs) -> np.ndarray:
    """The score. Within 1e-7 of a ceiling it goes on rising, by 1e-7 for each factor of e."""
    if not (ceiling := _CEILINGS.get(selection.score)):
        return selection.values(pairs)
    stretched = _STRETCHED_GAP * (np.log(_STRETCHED_GAP) - _log_gap(pairs) - 1)
    return ceiling + np.where(-pairs["rank"] < _STRETCHED_GAP, stretched, pairs["rank"])
