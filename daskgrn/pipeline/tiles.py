"""Stages `tiles`, `reduce` and `context`: from bins to MI, z, PUC and each gene's fits."""

from functools import partial

import numpy as np

from daskgrn.bayes import grid as histogram_grid
from daskgrn.pipeline import buffers
from daskgrn.pipeline.bins import bin_counts, read_sources
from daskgrn.scores.context import Context, clr_scale, merge_moments, no_moments
from daskgrn.scores.moments import puc_square, row_sums
from daskgrn.scores.tile import Tile, score_tile
from daskgrn.store.grid import as_slice
from daskgrn.store.ledger import block_name
from daskgrn.store.run import GENE_FITS, Run


def score_strip(run: Run, batch_states: int, strip: int) -> None:
    with buffers.recycled() as empty:
        tile = score_tile(
            run.binned(strip),
            run.grid.strip(strip).start,
            run.grid.genes,
            partial(read_sources, run, run.grid.panel_of(strip)),
            batch_states=batch_states,
            estimator=run.settings["estimator"],
            dirichlet_prior=run.settings["dirichlet_prior"] or 0.0,
            empty=empty,
        )
        _save_tile(run, strip, tile)


def _save_tile(run: Run, strip: int, tile: Tile) -> None:
    grid, own_panel = run.grid, run.grid.panel_of(strip)
    with run.ledger.block("tiles", strip) as writer:
        for panel in grid.panels:
            columns = as_slice(grid.panel(panel))
            run.shares.write_chunk(writer, strip, panel, tile.shares[:, columns])
            for name in ("mi", "z", "sign") if panel >= own_panel else ():
                run.matrix(name).write_upper(writer, strip, panel, getattr(tile, name)[:, columns])
        cells = np.flatnonzero(tile.z_histogram.view(np.uint64))
        sums = {"mi": row_sums(tile.mi), "z_cells": cells, "z_counts": tile.z_histogram[cells]}
        writer.save(f"parts/sums/tiles/{strip}", sums)


def reduce_square(run: Run, square: tuple[int, int]) -> None:
    buffers.release()  # every tile is done, and this may be a worker that outlives the run
    row, column = square
    shares = run.shares.square(row, column)
    back = shares if row == column else run.shares.square(column, row)
    puc, rows, columns = puc_square(shares, back)
    with run.ledger.block("reduce", square) as writer:
        for index, strip in enumerate(run.grid.strips_of(row)):
            chunk = puc[index * run.grid.strip_size :][: run.grid.strip_size]
            run.matrix("puc").write_upper(writer, strip, column, chunk)
        writer.save(f"parts/sums/reduce/{block_name(square)}", {"rows": rows, "columns": columns})


def fit_genes(run: Run, _: int = 0) -> None:
    """Add up the blocks' sums, in an order that depends on the grid alone."""
    grid = run.grid
    moments, mi_sums = no_moments(grid.genes), np.empty((2, grid.genes))
    for row, column in grid.squares:
        sums = run.ledger.load(f"parts/sums/reduce/{block_name((row, column))}")
        merge_moments(moments[:, as_slice(grid.panel(row))], sums["rows"])
        if column != row:
            merge_moments(moments[:, as_slice(grid.panel(column))], sums["columns"])
    histogram = np.zeros((histogram_grid.CELLS, 2), np.int64)
    for strip in grid.strips:
        sums = run.ledger.load(f"parts/sums/tiles/{strip}")
        mi_sums[:, as_slice(grid.strip(strip))] = sums["mi"]
        histogram[sums["z_cells"]] += sums["z_counts"]
    cells = np.flatnonzero(histogram.any(axis=1))
    cells = cells[np.argsort(histogram_grid.centre_of(cells))]
    context = Context.fit(run.settings["context"], moments)
    mi_mean, mi_spread = clr_scale(mi_sums)
    fits = {
        "context": context.parameters,
        "single_score": context.single_score,
        "mi_mean": mi_mean,
        "mi_spread": mi_spread,
        "bin_counts": bin_counts(run),
        "z_values": histogram_grid.centre_of(cells),
        "z_counts": histogram[cells].sum(axis=1),
        "z_common_counts": histogram[cells, 1],
    }
    with run.ledger.block("context") as writer:
        writer.save(GENE_FITS, fits)
