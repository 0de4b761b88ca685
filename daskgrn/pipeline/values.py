"""Which values to use: counts wherever the input has them, or gives them back exactly.

Normalised values encode each cell's depth, which ties all genes together and gives false edges.
"""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from daskgrn.errors import InputError
from daskgrn.io.dataset import Dataset, Layer
from daskgrn.io.names import NameIndex, some
from daskgrn.options import Options
from daskgrn.pipeline.reading import Reading
from daskgrn.pipeline.recovery import recover_counts
from daskgrn.pipeline.runner import Runner
from daskgrn.pipeline.survey import Survey, survey

_PART_OF_COUNTS = re.compile("spliced|ambiguous|nascent|mature|intron|velocity|mask", re.I)
_NAMED_COUNTS = re.compile("count|umi|raw", re.I)
_TRIAL_LINES = 64
_DEEPEST_MOLECULE_COUNT = 50  # the mean of the non-zero counts


@dataclass(frozen=True)
class Values:
    layer_name: str
    layer: Layer
    reading: Reading
    survey: Survey
    offered: np.ndarray
    """[gene]: whether it may be selected. Counts taken from raw keep to the genes of X."""
    note: str


def choose_values(
    dataset: Dataset, cells: np.ndarray | None, options: Options, runner: Runner
) -> Values:
    layers, names = dataset.layers, list(dataset.layers)
    main = _named(options.layer, names) if options.layer else names[0]
    readings = {name: Reading(layer.matrix, cells) for name, layer in layers.items()}
    surveyed = cache(lambda name: survey(readings[name], runner))

    def chosen(name: str, reading: Reading, found: Survey, what: str) -> Values:
        cell_names = dataset.obs.index.to_numpy()[slice(None) if cells is None else cells]
        found.refuse_bad_values(layers[name].genes, cell_names.astype(str))
        where = f" ({_describe(name)})" if dataset.annotated or len(names) > 1 else ""
        offered = _genes_of(layers[main], layers[name])
        return Values(name, layers[name], reading, found, offered, f"Values: {what}{where}.")

    if options.layer or options.discretizer == "discrete":
        what = "counts" if surveyed(main).counts else "used as given"
        return chosen(main, readings[main], surveyed(main), what)

    likely = [main, *sorted(filter(_NAMED_COUNTS.search, names[1:]), key="counts".__ne__)]
    others = [name for name in names if name not in likely]
    for group in (likely, others):
        group = [name for name in group if name == main or not _PART_OF_COUNTS.search(name)]
        for name in group:
            if (name == main or _starts_with_counts(readings[name])) and surveyed(name).counts:
                return chosen(name, readings[name], surveyed(name), "counts")
        for name in group if options.adjustments != ["none"] else ():
            if recovered := recover_counts(readings[name], surveyed(name), runner):
                to_counts, found = recovered
                reading = readings[name].then(to_counts)
                source = "log-normalised" if to_counts.log_base else "normalised"
                what = f"counts, recovered exactly from {source} values"
                if to_counts.log_base in (None, np.e) or _are_molecules(found):
                    return chosen(name, reading, found, what)

    values = chosen(main, readings[main], surveyed(main), "not counts, so used as given")
    if dataset.annotated and _is_scaled(values.survey):
        fix = "Use a file with counts"
        if options.adjustments == ["none"] and len(names) > 1:
            fix = "Leave out --adjust none, which recovers no counts, name another --layer"
        raise InputError(
            f"{_describe(main)} is scaled or regressed, which creates false edges, and no counts "
            f"were found in {some(names)}. {fix}, or give --layer {main} to take it as it is."
        )
    return values


def _named(asked: str, names: list[str]) -> str:
    (at,) = NameIndex(names).find([asked])
    if at < 0:
        raise InputError(f"There is no layer {asked!r}; choose from {some(names, 12)}.")
    return names[at]


def _describe(name: str) -> str:
    return name if name in ("X", "raw") else f"layer {name}"


def _starts_with_counts(reading: Reading) -> bool:
    values = reading.read(reading.blocks[0][:_TRIAL_LINES]).data
    return bool(((values > 0) & (values == np.floor(values))).all())


def _are_molecules(found: Survey) -> bool:
    """Full-length protocols publish log2 or log10 of amplified reads, which stay as given."""
    return bool(found.depth.sum() < _DEEPEST_MOLECULE_COUNT * found.detected.sum())


def _is_scaled(found: Survey) -> bool:
    """Whether genes are centred, or have unit variance."""
    varying = found.variance > 0
    if not varying.any():
        return False
    mean, spread = found.mean[varying], np.sqrt(found.variance[varying])
    centred = found.negative and np.median(np.abs(mean) / spread) < 0.5
    return bool(centred or np.median(np.abs(spread - 1)) < 0.005)


def _genes_of(main: Layer, used: Layer) -> np.ndarray:
    if used is not main:
        found = NameIndex(used.genes, used.gene_ids).find(main.genes)
        if len(found) and np.min(found) >= 0:
            return np.isin(np.arange(len(used.genes)), found)
    return np.ones(len(used.genes), bool)
