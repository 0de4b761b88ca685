"""What z is adjusted for: each cell's depth and labels, crossed into strata."""

import re

import numpy as np
import pandas as pd

from daskgrn.errors import InputError
from daskgrn.io.names import some
from daskgrn.options import Options
from daskgrn.pipeline.cells import NO_LABEL, column
from daskgrn.pipeline.depth import measure_depth
from daskgrn.pipeline.runner import Runner
from daskgrn.pipeline.values import Values
from daskgrn.scores.strata import cross, depth_strata

_CONFOUNDER = re.compile(
    "batch|donor|sample|patient|individual|subject|librar|lane|plate|replicate|orig.ident|dataset"
    "|cell.?type|cluster|leiden|louvain|annotation",
    re.I,
)
_FEWEST_PER_LABEL = 4
_MOST_SET_APART = 1000  # each stratum costs time and memory


def stratify(
    labels: pd.DataFrame, values: Values, options: Options, runner: Runner, notes: list[str]
) -> np.ndarray:
    """Each cell's stratum. `labels` and `values` cover the chosen cells."""
    asked = options.adjustments
    names = [name for name in asked if name not in ("auto", "none", "depth")]
    groupings = [_grouping(labels, name) for name in names]
    if groupings:
        groupings.append(_set_apart(np.any([codes < 0 for codes in groupings], axis=0), notes))
    counts = values.survey.counts and options.discretizer != "discrete"
    if "depth" in asked or (counts and asked != ["none"]):
        depth, shared = measure_depth(values, cross(len(labels), groupings), runner)
        if "depth" in asked or shared:
            groupings, names = [depth_strata(depth, counts=counts), *groupings], ["depth", *names]
        else:
            notes.append("The genes show no shared depth, so there is none to adjust for.")
    strata = cross(len(labels), groupings)
    if names:
        notes.append(f"z is adjusted for {', '.join(names)}, in {strata.max() + 1:,} strata.")
    else:
        notes.append("z is not adjusted.")
    if (alone := np.count_nonzero(np.bincount(strata) == 1)) > len(strata) / 10:
        notes.append(f"{alone:,} cells are alone in their strata, so z learns nothing from them.")
    _suggest_columns(labels, names, notes)
    return strata


def _grouping(labels: pd.DataFrame, name: str) -> np.ndarray:
    """Each cell's group, or -1 where it has no label."""
    text = column(labels, name, "--adjust")
    codes, levels = pd.factorize(text, sort=True)
    if np.mean(np.bincount(codes)[codes] < _FEWEST_PER_LABEL) > 0.5:
        raise InputError(
            f"--adjust {name}: it has {len(levels):,} different values for {len(codes):,} cells, "
            "which leaves nothing to compare. Use a column of groups, or cut this one into bins."
        )
    if len(levels) == 1:
        return codes
    return np.where(np.isin(levels, NO_LABEL)[codes], -1, codes)


def _set_apart(unlabelled: np.ndarray, notes: list[str]) -> np.ndarray:
    """Unlabelled cells may be any mixture of the groups, so each gets a stratum of its own."""
    count = np.count_nonzero(unlabelled)
    if count > min(_MOST_SET_APART, len(unlabelled) / 4):
        notes.append(
            f"{count:,} cells have no label, and are adjusted as one group. If they mix several, "
            "label them or leave them out with --cells."
        )
        return unlabelled
    if count:
        notes.append(f"{count:,} cells have no label, so they add nothing to z.")
    return np.cumsum(unlabelled) * unlabelled


def _suggest_columns(labels: pd.DataFrame, used: list[str], notes: list[str]) -> None:
    unused = [
        name
        for name in labels.columns
        if _CONFOUNDER.search(str(name))
        and name.casefold() not in map(str.casefold, used)
        and 1 < labels[name].nunique() <= len(labels) / _FEWEST_PER_LABEL
    ]
    if unused:
        notes.append(
            f"Edges may only reflect differences between groups of cells: consider --adjust with "
            f"{some(unused)}."
        )
