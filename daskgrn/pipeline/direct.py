"""Stages `terms` and `evidence`: from values and z to the direct score of shortlisted pairs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from daskgrn.pipeline.runner import Runner
from daskgrn.scores.direct import Evidence, Shortlist, background_genes, weigh_partners
from daskgrn.scores.terms import CURVE, Terms, fit_terms, terms_of
from daskgrn.store.ledger import Ledger
from daskgrn.store.run import Run, values_key

WORKSPACE = "direct-1"
"""The number goes up with the score's definition, so that no stale result is reused."""


def find_evidence(run: Run, runner: Runner) -> Evidence:
    """Every gene's evidence. Only what the store lacks is computed."""
    ledger, panels = run.workspace(WORKSPACE), run.grid.panels
    if unfinished := runner.unfinished(ledger, "evidence", panels):
        runner.finish("Terms", ledger, "terms", partial(_fit_panel, run, ledger), panels)
        runner.run(
            "Direct edges", partial(_weigh_panel, run, ledger), unfinished, total=len(panels)
        )
    found = [ledger.load(f"evidence/{panel}") for panel in panels]
    return Evidence(*(np.concatenate([part[name] for part in found]) for name in Evidence._fields))


def _fit_panel(run: Run, ledger: Ledger, panel: int) -> None:
    strata = run.input()["strata"]
    curves, means = zip(
        *(fit_terms(run.values(strip), strata) for strip in run.grid.strips_of(panel)), strict=True
    )
    stacked = sparse.vstack(means, format="csr")
    arrays = {"values": stacked.data, "places": stacked.indices, "starts": stacked.indptr}
    with ledger.block("terms", panel) as writer:
        writer.save(f"terms/{panel}", arrays | {"curves": np.concatenate(curves).view(float)})


def _weigh_panel(run: Run, ledger: Ledger, panel: int) -> None:
    strata = run.input()["strata"]
    fits = [ledger.load(f"terms/{index}") for index in run.grid.panels]
    curves = np.concatenate([fit["curves"] for fit in fits]).view(CURVE)
    means = _stack(fits, "places", 2 * (strata.max() + 1))

    def blocks() -> Iterator[Terms]:
        for block in run.grid.cell_blocks:
            cells = run.grid.cell_block(block)
            pieces = [run.ledger.load(values_key(strip, block)) for strip in run.grid.strips]
            yield terms_of(_stack(pieces, "cells", len(cells)), strata[cells], curves, means)

    targets, background = np.asarray(run.grid.panel(panel)), background_genes(curves["variance"])
    evidence = weigh_partners(targets, _best_partners(run, panel), background, blocks())
    with ledger.block("evidence", panel) as writer:
        writer.save(f"evidence/{panel}", evidence._asdict())


def _best_partners(run: Run, panel: int) -> np.ndarray:
    grid, z = run.grid, run.matrix("z")
    shortlist = Shortlist(len(grid.panel(panel)), grid.genes)
    for earlier in grid.panels[: panel + 1]:
        shortlist.offer(z.square(earlier, panel), grid.panel(earlier).start, transposed=True)
    for later in grid.panels[panel:]:
        shortlist.offer(z.square(panel, later), grid.panel(later).start)
    return shortlist.partners


def _stack(pieces: list[dict[str, np.ndarray]], columns: str, width: int) -> sparse.csr_array:
    """Stored runs of genes as one matrix."""
    values, places = (np.concatenate([p[name] for p in pieces]) for name in ("values", columns))
    starts = np.concatenate([[0], *(np.diff(piece["starts"]) for piece in pieces)]).cumsum()
    return sparse.csr_array((values, places, starts), (len(starts) - 1, width))
