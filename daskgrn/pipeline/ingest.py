"""Stage `ingest`: copy the kept genes' non-zero values into the store, gene by gene.

The store holds them in pieces of a strip by a block of cells. A task reads whichever of the two
the input gives cheaply, and writes that row or column of pieces.
"""

from functools import partial

import numpy as np
from scipy import sparse

from daskgrn.pipeline.job import Job
from daskgrn.pipeline.reading import Reading
from daskgrn.pipeline.runner import Runner
from daskgrn.store.grid import as_slice
from daskgrn.store.ledger import BlockWriter
from daskgrn.store.run import INPUT, Run, values_key

BY_GENES, BY_CELLS = "ingest-genes", "ingest-cells"


def save_input(run: Run, job: Job) -> None:
    layer = job.values.layer
    content = {
        "genes": layer.genes[job.genes],
        "gene_ids": None if layer.gene_ids is None else layer.gene_ids[job.genes],
        "cell_names": job.cell_names,
        "strata": job.strata,
        "counts": job.values.survey.counts,
        "notes": job.notes,
    }
    with run.ledger.block("input") as writer:
        writer.save(INPUT, content)


def stages_of(run: Run) -> dict[str, range]:
    return {BY_CELLS: run.grid.cell_blocks, BY_GENES: run.grid.strips}


def stage_of(run: Run, job: Job) -> tuple[str, range]:
    stage = BY_GENES if job.values.reading.matrix.by_gene else BY_CELLS
    return stage, stages_of(run)[stage]


def missing_blocks(run: Run, job: Job, runner: Runner) -> list[int]:
    """There are none if all the values were stored from a file that is read the other way."""
    (own, blocks), ways = stage_of(run, job), stages_of(run)
    other = BY_CELLS if own == BY_GENES else BY_GENES
    if run.ledger.recorded(other):
        if not runner.unfinished(run.ledger, other, ways[other]):
            return []
        run.ledger.forget(other)
    return runner.unfinished(run.ledger, own, blocks)


def ingest(run: Run, job: Job, runner: Runner, blocks: list[int]) -> None:
    reading, dtype = job.values.reading, job.counts_dtype
    task = partial(
        _by_genes if reading.matrix.by_gene else _by_cells, run, reading, job.genes, dtype
    )
    total = len(stage_of(run, job)[1])
    runner.for_input(reading.matrix.path).run("Storing values", task, blocks, total=total)


def _by_cells(
    run: Run, reading: Reading, genes: np.ndarray, dtype: np.dtype | None, cell_block: int
) -> None:
    by_gene = _narrow(reading.read(run.grid.cell_block(cell_block), genes), dtype).T.tocsr()
    with run.ledger.block(BY_CELLS, cell_block) as writer:
        for strip in run.grid.strips:
            _save(writer, strip, cell_block, by_gene[as_slice(run.grid.strip(strip))])


def _by_genes(
    run: Run, reading: Reading, genes: np.ndarray, dtype: np.dtype | None, strip: int
) -> None:
    values = _narrow(reading.read(genes[as_slice(run.grid.strip(strip))]), dtype)
    if len(run.grid.cell_blocks) > 1:
        values = values.tocsc()  # or every slice of cells would scan all the entries
    with run.ledger.block(BY_GENES, strip) as writer:
        for block in run.grid.cell_blocks:
            _save(writer, strip, block, values[:, as_slice(run.grid.cell_block(block))].tocsr())


def _narrow(block: sparse.csr_array, dtype: np.dtype | None) -> sparse.csr_array:
    if dtype is None:
        return block
    return sparse.csr_array((block.data.astype(dtype), block.indices, block.indptr), block.shape)


def _save(writer: BlockWriter, strip: int, cell_block: int, piece: sparse.csr_array) -> None:
    content = {
        "starts": piece.indptr.astype(np.int32),
        "cells": piece.indices.astype(np.uint16),
        "values": piece.data,
    }
    writer.save(values_key(strip, cell_block), content)
