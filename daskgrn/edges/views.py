"""Whole matrices of scores, as lazy arrays that read a square at a time."""

from functools import partial
from typing import Any

import dask.array
import numpy as np
import xarray

from daskgrn.edges.catalogue import Catalogue
from daskgrn.edges.scores import Score
from daskgrn.store.publish import DIMENSIONS


def score_matrix(score: Score, name: str, genes: np.ndarray) -> xarray.DataArray:
    grid, dtype = score.matrix.grid, score.matrix.dtype
    sizes = tuple(len(grid.panel(panel)) for panel in grid.panels)
    blocks = dask.array.map_blocks(
        partial(_square, score), chunks=(sizes, sizes), meta=np.empty((0, 0), dtype), dtype=dtype
    )
    return xarray.DataArray(blocks, dict.fromkeys(DIMENSIONS, genes), DIMENSIONS, name=name)


def all_scores(catalogue: Catalogue, genes: np.ndarray) -> xarray.Dataset:
    names = ["pidc", "puc", "mi", "clr", "z"] + ["posterior"] * (
        catalogue.posterior.fit is not None
    )
    scores = {name: catalogue.score(name) for name in names}
    scores["sign"] = Score(catalogue.run.matrix("sign"))
    dataset = xarray.Dataset({n: score_matrix(score, n, genes) for n, score in scores.items()})
    # For each third gene and each direction, redundancy and unique information add up to MI.
    return dataset.assign(redundancy=(2 * (len(genes) - 2) - dataset["puc"]) * dataset["mi"])


def _square(score: Score, block_id: Any = None) -> np.ndarray:
    rows, columns = map(score.matrix.grid.panel, block_id)
    return score.block(rows, columns, score.matrix.mirrored(*block_id))
