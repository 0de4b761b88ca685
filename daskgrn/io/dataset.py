"""What every reader returns: named cells, and one or more layers of values read in blocks."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pandas as pd
from scipy import sparse


class Matrix(Protocol):
    """Cells x genes numbers, read a range of lines at a time.

    A line is a gene if `by_gene`, and otherwise a cell: whichever the source reads cheaply.
    """

    @property
    def shape(self) -> tuple[int, int]:
        """Cells, genes."""

    @property
    def by_gene(self) -> bool: ...

    @property
    def entries(self) -> int:
        """How many numbers the source stores: every one if it is dense."""

    @property
    def path(self) -> str | None:
        """The file that `read` opens, in which case the matrix pickles small; None in memory."""

    def read(self, start: int, stop: int) -> sparse.csr_array:
        """Lines start to stop as rows: float32 or float64, with sorted indices and no repeats.

        It is safe to call from several threads, and never changes the caller's data.
        """


@dataclass(frozen=True)
class Layer:
    """One matrix with its genes. An AnnData's raw has other genes than its X."""

    matrix: Matrix
    genes: np.ndarray
    """Unique names to show: symbols where there are any."""
    gene_ids: np.ndarray | None = None
    """Each gene's other name, such as its Ensembl id."""


@dataclass(frozen=True)
class Dataset:
    description: str
    """What was read, for the summary: "10x folder hg19". It holds no folder path or credential."""
    layers: dict[str, Layer]
    """"X" first where there is one, then named layers, then "raw"."""
    obs: pd.DataFrame
    """One row per cell, indexed by the cells' names, which may repeat."""
    annotated: bool = False
    """Whether the source is an AnnData, whose X is often scaled."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the summary: the orientation chosen, names made unique, rows left out."""
