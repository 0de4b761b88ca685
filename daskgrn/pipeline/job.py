"""Everything that is settled before the store is touched: values, cells, genes and strata."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from daskgrn.errors import InputError
from daskgrn.io.dataset import Dataset
from daskgrn.io.names import as_names
from daskgrn.options import Options
from daskgrn.pipeline.adjust import stratify
from daskgrn.pipeline.genes import select_genes
from daskgrn.pipeline.runner import Runner
from daskgrn.pipeline.values import Values, choose_values
from daskgrn.store.claim import digest
from daskgrn.store.grid import Grid

MOST_GENES, MOST_CELLS = 100_000, 16_000_000
"""Beyond these, sort keys and float32 counts of cells would lose digits."""


@dataclass(frozen=True)
class Job:
    values: Values
    genes: np.ndarray
    """The kept genes' positions in the layer."""
    cell_names: np.ndarray
    strata: np.ndarray
    grid: Grid
    settings: dict[str, Any]
    notes: list[str]

    @property
    def names_and_ids(self) -> tuple[np.ndarray, np.ndarray | None]:
        layer = self.values.layer
        return layer.genes[self.genes], None if layer.gene_ids is None else layer.gene_ids[
            self.genes
        ]

    @property
    def counts_dtype(self) -> np.dtype | None:
        """The smallest type that holds the kept values, if they are counts."""
        highest = self.values.survey.highest[self.genes].max(initial=0)
        fits = self.values.survey.counts and highest < 2**32
        return np.min_scalar_type(int(highest)) if fits else None


def prepare(
    dataset: Dataset,
    labels: pd.DataFrame,
    cells: np.ndarray | None,
    options: Options,
    runner: Runner,
    notes: list[str],
) -> Job:
    """`labels` covers all of the dataset's cells, and `notes` says how `cells` were chosen."""
    all_cells, labels = len(labels), labels if cells is None else labels.iloc[cells]
    if not 2 <= len(labels) <= MOST_CELLS:
        raise InputError(
            f"The input has {len(labels):,} cells, and daskgrn takes 2 to {MOST_CELLS:,}. "
            "Check --genes-in and --cells."
        )
    values = choose_values(dataset, cells, options, runner)
    layer, found = values.layer, values.survey
    read = f"Read {dataset.description}: {len(layer.genes):,} genes x {all_cells:,} cells."
    notes = [read, *dataset.notes, *notes, values.note]
    genes = select_genes(values, options, runner, notes)
    if len(genes) > MOST_GENES:
        raise InputError(
            f"{len(genes):,} genes is past the limit of {MOST_GENES:,}. Keep fewer with "
            "--top-genes or --min-cells or, if they are cells, set --genes-in."
        )
    strata = stratify(labels, values, options, runner, notes)
    uses_prior = options.estimator == "dirichlet"
    settings = {
        "layer": values.layer_name,
        "min_cells": int(options.min_cells),
        "top_genes": options.top_genes and int(options.top_genes),
        "adjust": ",".join(options.adjustments),
        "context": options.context,
        "discretizer": options.discretizer,
        "bins": options.bins and int(options.bins),
        "estimator": options.estimator,
        "dirichlet_prior": float(options.dirichlet_prior) if uses_prior else None,
        "input_values_fingerprint": digest([found.fingerprint, values.reading.shape]),
        "selected_genes_fingerprint": digest([genes.tolist(), layer.genes[genes].tolist()]),
        "cell_strata_fingerprint": hashlib.sha256(strata.data).hexdigest()[:16],
    }
    grid = Grid.fit(found.detected[genes], len(labels))
    return Job(values, genes, as_names(labels.index), strata, grid, settings, notes)
