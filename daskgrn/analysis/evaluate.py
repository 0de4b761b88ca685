"""Score a network against a known one."""

import itertools
import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from daskgrn.analysis.accuracy import Evaluation, Tally
from daskgrn.analysis.candidates import Candidates
from daskgrn.analysis.predictions import EdgeList, Prediction, RunScores
from daskgrn.errors import InputError
from daskgrn.groups import one_network
from daskgrn.io.names import NameIndex, some
from daskgrn.io.tables import read_edge_list, read_names
from daskgrn.options import Names, Path

if TYPE_CHECKING:
    from daskgrn.network import Network

_LABELS = {"true": 1, "yes": 1, "false": 0, "no": 0}


def evaluate(
    prediction: "Network | Path | pd.DataFrame",
    truth: Path | pd.DataFrame,
    *,
    score: str | None = None,
    tolerance: float | None = None,
    group: str | None = None,
    directed: bool = False,
    regulators_only: bool = False,
    genes: Names | None = None,
    threshold: float | None = None,
) -> Evaluation:
    """AUPR, AUROC, and the ratios of BEELINE (Pratapa et al. 2020), with ties scored fairly.

    The candidates are the pairs of the truth's genes, without those that were not measured.

    Args:
        prediction: A run or its path, or an edge list. Pairs that a list omits tie for last.
        truth: Rows of regulator and target. A 0 or "false" in a third column marks a pair that
            is no edge. Repeated rows count once, and self-loops not at all.
        score: A run's score, or a list's column. Higher is better.
        tolerance: ARACNE's.
        group: Which network of a run made with `group_by`.
        directed: Count A to B and B to A as two candidates.
        regulators_only: Keep only candidates that start at one of the truth's regulators.
        genes: Evaluate only among these: for a partial list, the genes that were measured.
        threshold: Also give the precision and recall of the scores at or above this.

    >>> edges = pd.DataFrame({"a": list("AAB"), "b": list("BCC"), "score": [0.9, 0.5, 0.1]})
    >>> result = evaluate(edges, pd.DataFrame({"tf": ["a", "b"], "target": ["b", "c"]}))
    >>> round(result.aupr, 3), result.auroc, result.early_precision_ratio
    (0.833, 0.5, 0.75)
    """
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"--threshold is {threshold}; give a finite number.")
    rows = read_edge_list(truth, words=_LABELS)
    scored = _open(prediction, score, tolerance, group)
    pairs = "pairs of the truth's " + ("regulators and " if regulators_only else "") + "genes"
    notes = [f"Ranked the {'directed' if directed else 'undirected'} {pairs} by {scored.score}."]
    ends, is_edge = _match(rows, scored, genes, notes)
    candidates = Candidates.from_truth(
        ends,
        is_edge,
        max(len(scored.genes), ends.max() + 1),
        directed=directed,
        regulators_only=regulators_only,
    )
    if directed and scored.undirected:
        notes.append("The scores have no direction, so each counts for both.")

    blocks = scored.ranks(candidates)
    true = next(blocks)
    tally, reaching = Tally(true), []
    for ranks in itertools.chain([true], blocks):
        tally.add(ranks)
        if threshold is not None:
            reaching.append(int(np.count_nonzero(scored.values(ranks) >= threshold)))
    curves = tally.curves(candidates.count)
    curves["threshold"] = scored.values(curves["threshold"].to_numpy())
    listed = (
        curves["edges"].to_numpy().max(initial=0, where=curves["threshold"].to_numpy() > -np.inf)
    )
    if unlisted := candidates.count - listed:
        notes.append(f"{unlisted:,} candidates are not in the list, and tie for last.")
    at_threshold = (sum(reaching), reaching[0]) if reaching else None
    return Evaluation(scored.score, curves, int(candidates.evaluated.sum()), at_threshold, notes)


def _open(source: Any, score: str | None, tolerance: float | None, group: str | None) -> Prediction:
    if score is not None and score.lower() == "q_value":
        raise InputError("A higher score must be better; --score z ranks as q_value does.")
    is_path = isinstance(source, str | os.PathLike)
    if is_path and (
        os.path.isdir(os.path.expanduser(source)) or str(source).rstrip("/").endswith(".zarr")
    ):
        from daskgrn import api

        source = api.open(source)
    elif is_path or isinstance(source, pd.DataFrame):
        if tolerance is not None or group is not None:
            raise InputError("--tolerance and --group need a run, not an edge list.")
        return EdgeList(source, score)
    return RunScores(one_network(source, group), score, tolerance)


def _match(
    truth: pd.DataFrame, scored: Prediction, measured: Names | None, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The truth's usable rows as [regulator or target, row] of gene numbers, and which are edges.

    Genes that a partial list never names are numbered after its own.
    """
    is_edge = truth["value"].to_numpy() != 0 if "value" in truth else np.ones(len(truth), bool)
    if not is_edge.any():
        raise InputError("The truth holds no edge; give rows of regulator and target.")
    codes, names = pd.factorize(np.concatenate([truth["gene_a"], truth["gene_b"]]))
    index = NameIndex(scored.genes, scored.gene_ids)
    numbers = index.find(names)
    absent = numbers < 0
    if absent.all():
        raise InputError(
            f"No gene is shared: the network has {some(scored.genes)}, and the truth has "
            f"{some(names)}. Use the same kind of name in both."
        )
    if not scored.names_every_gene:
        folded = np.array([name.casefold() for name in names[absent]], object)
        numbers[absent] = len(scored.genes) + pd.factorize(folded)[0]
    if measured is not None:
        listed = read_names(measured)
        by_name = NameIndex(listed).find(names) >= 0
        numbers[~(by_name | np.isin(numbers, index.find(listed)))] = -1
    elif absent.any() and not scored.names_every_gene:
        notes.append(
            f"{absent.sum():,} of the truth's genes are in no listed pair, so their edges count as "
            f"missed: {some(names[absent], 3)}. If they were not measured, give --genes."
        )
    if (left_out := numbers < 0).any():
        notes.append(
            f"Left out {left_out.sum():,} of the truth's {len(names):,} genes, which are not in "
            f"{'the network' if measured is None else 'both the network and --genes'}: "
            f"{some(names[left_out], 3)}."
        )
    ends = numbers[codes].reshape(2, -1)
    usable = (ends >= 0).all(axis=0) & (ends[0] != ends[1])
    if not (usable & is_edge).any():
        raise InputError(
            "No true edge joins two evaluated genes, which are "
            f"{some(names[~left_out]) or 'none'}; use a truth that covers more of them."
        )
    return ends[:, usable], is_edge[usable]
