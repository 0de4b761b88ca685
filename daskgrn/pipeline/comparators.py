"""Stages `aracne` and `mrnet`, over a finished run's MI. Each is computed when first asked for."""

from functools import partial

import numpy as np

from daskgrn.pipeline.runner import Runner
from daskgrn.scores import aracne, mrnet
from daskgrn.store.grid import as_slice
from daskgrn.store.ledger import Ledger
from daskgrn.store.pairs import PairMatrix
from daskgrn.store.run import Run


def finish_aracne(run: Run, runner: Runner, tolerance: float) -> Ledger:
    """Store one bit for each pair: whether it is kept."""
    aracne.check_tolerance(tolerance)
    ledger = run.workspace(f"aracne-{float(tolerance)!r}")
    task = partial(_prune_panel, run, ledger, tolerance)
    runner.finish("ARACNE", ledger, "aracne", task, run.grid.panels)
    return ledger


def _prune_panel(run: Run, ledger: Ledger, tolerance: float, panel: int) -> None:
    """A panel's pairs with itself and with later panels, holding two panels' rows at a time."""
    mi = run.matrix("mi")
    own = aracne.with_peaks(mi.rows(panel))
    with ledger.block("aracne", panel) as writer:
        for other in run.grid.panels[panel:]:
            theirs = own if other == panel else aracne.with_peaks(mi.rows(other))
            kept = aracne.aracne(own, theirs, run.grid.panel(other), tolerance)
            del theirs
            writer.seal(f"kept/{panel}/{other}", np.packbits(kept > 0))


def aracne_square(ledger: Ledger, row: int, column: int, mi: np.ndarray) -> np.ndarray:
    bits = np.unpackbits(ledger.objects.read_sealed(f"kept/{row}/{column}"), count=mi.size)
    return mi * bits.reshape(mi.shape)


def finish_mrnet(run: Run, runner: Runner) -> Ledger:
    """Store each target's scores for its sources."""
    mrnet.check_size(run.grid.genes)
    ledger = run.workspace("mrnet")
    runner.finish("MRNET", ledger, "mrnet", partial(_select_strip, run, ledger), run.grid.strips)
    return ledger


def _select_strip(run: Run, ledger: Ledger, strip: int) -> None:
    grid = run.grid
    mi = np.empty((grid.genes, grid.genes), np.float32)
    for panel in grid.panels:
        mi[as_slice(grid.panel(panel))] = run.matrix("mi").rows(panel)
    scores = mrnet.selection_scores(mi, grid.strip(strip))
    with ledger.block("mrnet", strip) as writer:
        for panel in grid.panels:
            columns = as_slice(grid.panel(panel))
            _selections(run, ledger).write_chunk(writer, strip, panel, scores[:, columns])


def mrnet_square(run: Run, ledger: Ledger, row: int, column: int, mi: np.ndarray) -> np.ndarray:
    selections = _selections(run, ledger)
    return np.maximum(selections.square(row, column), selections.square(column, row).T)


def _selections(run: Run, ledger: Ledger) -> PairMatrix:
    return PairMatrix(ledger.objects, run.grid, "selections")
