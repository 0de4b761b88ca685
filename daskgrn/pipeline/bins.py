"""Stages `bins` and `planes`: discretise each strip, then pack each panel's bins into bits."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from daskgrn.discretize import GeneBins, bin_genes
from daskgrn.errors import InputError
from daskgrn.information.binned import list_members
from daskgrn.information.panel import Panel, lay_out, pack, planes_shape, segments
from daskgrn.io.names import printable
from daskgrn.scores.standardize import Margins, margins_of
from daskgrn.scores.tile import Sources
from daskgrn.store.ledger import SCRATCH
from daskgrn.store.run import Run, bins_key

MOST_BINS = 4096
_ENTRIES_AT_ONCE = 1 << 21


def discretize_strip(run: Run, strip: int) -> None:
    values, about = run.values(strip), run.input()
    indptr, genes = values.indptr.astype(np.int64), values.shape[0]
    # A few genes at a time, so that the values are never all held as float64.
    cuts = np.unique([0, *indptr.searchsorted(range(0, values.nnz, _ENTRIES_AT_ONCE)), genes])
    parts = [
        bin_genes(
            indptr[start : stop + 1] - indptr[start],
            values.data[indptr[start] : indptr[stop]].astype(np.float64),
            run.grid.cells,
            method=run.settings["discretizer"],
            bins=run.settings["bins"],
        )
        for start, stop in pairwise(cuts)
    ]
    bins = GeneBins(*map(np.concatenate, zip(*parts, strict=True)))
    del parts
    if bins.sizes.max() > MOST_BINS:
        gene = about["genes"][run.grid.strip(strip)[bins.sizes.argmax()]]
        raise InputError(
            f"Gene {printable(gene)} has {bins.sizes.max():,} bins, past the limit of "
            f"{MOST_BINS:,}. Use --discretizer uniform-count with fewer --bins."
        )
    binned = list_members(
        indptr, values.indices.astype(np.int32, copy=False), bins, about["strata"]
    )
    with run.ledger.block("bins", strip) as writer:
        writer.save(bins_key(strip), {**binned._asdict(), "edges": bins.edges})
        writer.save(sizes_key(strip), {"sizes": bins.sizes})


def sizes_key(strip: int) -> str:
    return f"parts/bin-counts/{strip}"


def bin_counts(run: Run) -> np.ndarray:
    return np.concatenate([run.ledger.load(sizes_key(strip))["sizes"] for strip in run.grid.strips])


def pack_panel(run: Run, index: int) -> None:
    blocks = [run.binned(strip) for strip in run.grid.strips_of(index)]
    panel = lay_out(blocks)
    per_state = (np.concatenate(parts, -1) for parts in zip(*map(margins_of, blocks), strict=True))
    margins = Margins(*map(panel.arrange, per_state))
    with run.ledger.block("planes", index) as writer:
        writer.save(_panel_key(index, "layout"), panel._asdict())
        writer.save(_panel_key(index, "margins"), margins._asdict())
        for segment in segments(run.grid.cells):
            writer.seal(_panel_key(index, segment), pack(panel, blocks, segment))


def read_sources(run: Run, first_with_z: int) -> Iterator[Sources]:
    """Stream the panels from the store, so that a task holds one segment of one at a time."""
    for index in run.grid.panels:
        panel = Panel(**run.ledger.load(_panel_key(index, "layout")))
        margins = None
        if index >= first_with_z:
            margins = Margins(**run.ledger.load(_panel_key(index, "margins")))
        yield Sources(run.grid.panel(index).start, panel, _read_planes(run, index, panel), margins)


def _read_planes(run: Run, index: int, panel: Panel) -> Iterator[np.ndarray]:
    for segment in segments(run.grid.cells):
        stored = run.objects.read_sealed(_panel_key(index, segment))
        yield stored.view(np.uint64).reshape(planes_shape(panel, run.grid.cells))


def _panel_key(index: int, part: str | int) -> str:
    return f"{SCRATCH}/planes/{index}/{part}"
