"""Which genes a run keeps, and the notes that say why the others were left out."""

from dataclasses import dataclass

import numpy as np

from daskgrn.errors import TooFewGenesError
from daskgrn.io.names import some
from daskgrn.options import Options
from daskgrn.pipeline.matching import match_names
from daskgrn.pipeline.runner import Runner
from daskgrn.pipeline.survey import survey
from daskgrn.pipeline.values import Values

FEWEST_GENES = 3


def select_genes(values: Values, options: Options, runner: Runner, notes: list[str]) -> np.ndarray:
    """The kept genes' positions, ascending."""
    found, layer = values.survey, values.layer
    keep, reasons = np.ones(len(layer.genes), bool), []

    def leave_out(genes: np.ndarray, reason: str) -> None:
        if count := np.count_nonzero(keep & genes):
            named = f" ({some(layer.genes[keep & genes])})" if count <= 5 else ""
            reasons.append(f"{count:,} {reason}{named}")
            keep[genes] = False

    def listed(option: str) -> np.ndarray:
        return match_names(getattr(options, option), layer.genes, layer.gene_ids, option, notes)

    if options.genes is not None:
        leave_out(~listed("genes"), "not in --genes")
    else:
        leave_out(~values.offered, "not in X")
    if options.min_cells:
        leave_out(
            found.detected < options.min_cells, f"seen in fewer than {options.min_cells} cells"
        )
        leave_out(found.constant, "constant")
    spared = listed("regulators") if options.regulators is not None else np.zeros_like(keep)
    if options.top_genes is not None and options.top_genes < keep.sum():
        variability = np.where(keep, _variability(values, runner), -np.inf)
        ranks = np.argsort(np.argsort(-variability, kind="stable"))
        reason = f"not among the {options.top_genes:,} most variable"
        leave_out((ranks >= options.top_genes) & ~spared, reason)

    left_out = f"; left out {', '.join(reasons)}" if reasons else ""
    if keep.sum() < FEWEST_GENES:
        raise TooFewGenesError(
            f"PIDC needs at least {FEWEST_GENES} usable genes, and the input has {keep.sum()} of "
            f"{len(keep):,}{left_out}. Give more genes or cells."
        )
    notes.append(f"Kept {keep.sum():,} genes{left_out}.")
    return np.flatnonzero(keep)


@dataclass(frozen=True)
class _LogNormalize:
    sizes: np.ndarray

    def __call__(self, values: np.ndarray, cells: np.ndarray) -> np.ndarray:
        return np.log1p(values / self.sizes[cells])


def _variability(values: Values, runner: Runner) -> np.ndarray:
    """The variance. Counts are log-normalised first, or it would only find the highest genes."""
    found = values.survey
    if found.counts:
        sizes = found.depth / np.median(found.depth[found.depth > 0])
        found = survey(values.reading.then(_LogNormalize(sizes)), runner, "Ranking genes")
    # Rounded, so that equal genes tie whatever the order of summation.
    return found.variance.astype(np.float32)
