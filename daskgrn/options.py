"""The options of the commands. Each default stands here once, for the API and the command line."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from daskgrn.errors import InputError

Path = str | os.PathLike[str]
Names = Path | Iterable[str]

CHOICES = {
    "genes_in": ("rows", "columns"),
    "context": ("gamma", "gaussian"),
    "discretizer": ("bayesian-blocks", "uniform-width", "uniform-count", "zero", "discrete"),
    "estimator": ("ml", "miller-madow", "dirichlet", "shrinkage"),
    "statistic": ("z", "mi", "puc"),
}
SCORES = ("pidc", "puc", "mi", "z", "posterior", "direct", "clr", "aracne", "mrnet")
FORMATS = ("tsv", "csv", "parquet", "graphml", "pyscenic", "beeline", "networkinference", "matrix")
DEFAULT_POSTERIOR, DEFAULT_TOP_PERCENT = 0.9, 5
_LEAST = {"top_genes": 3, "min_cells": 0, "bins": 2, "threads": 1, "workers": 1}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_count(name: str, value: Any, least: int) -> None:
    if value is not None and not (isinstance(value, Integral) and int(value) >= least):
        raise InputError(f"{flag(name)} is {value!r}; give a whole number, {least} or more.")


def split_commas(names: str | Iterable[str]) -> list[str]:
    parts = names.split(",") if isinstance(names, str) else names
    return [str(part).strip() for part in parts if str(part).strip()]


@dataclass(frozen=True, kw_only=True)
class PosteriorOptions:
    """What a refit can change without recomputing a score."""

    statistic: str = "z"
    """What the empirical Bayes model is fitted to: "z", "mi" or "puc"."""
    prior: Any = ()
    """Sources of prior knowledge: edge lists or runs, each with an optional weight."""
    pi0: float | str = 0.9
    """The prior probability that a pair is no edge, or "estimate"."""
    null_bins: int | None = None
    """Bins in the histogram that the null is fitted to."""
    null_fraction: float = 0.9
    """The lowest share of scores that the null is fitted to."""

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name, None)
            if value is not None and str(value).lower() not in choices:
                raise InputError(f"{flag(name)} is {value!r}; choose {', '.join(choices)}.")
            if value is not None:
                object.__setattr__(self, name, value.lower())


@dataclass(frozen=True, kw_only=True)
class Options(PosteriorOptions):
    """The keywords of `daskgrn.infer`. Each is also a flag of the command."""

    genes_in: str | None = None
    """Either "rows" or "columns". A file's labels decide by default; in memory, cells are rows."""
    layer: str | None = None
    """Take this layer as it is: "X", "raw" or a name. By default, counts are looked for."""
    gene_names: str | Sequence[str] | None = None
    """The column that holds the genes' names or, for an array, the names."""
    genome: str | None = None
    """Which genome of a 10x matrix that holds several."""
    drop_columns: Sequence[str] = ()
    """Columns of a table that hold no expression."""

    genes: Names | None = None
    """Keep only these genes: a file or a list."""
    top_genes: int | None = None
    """Keep only so many of the most variable genes."""
    min_cells: int = 3
    """Leave out genes seen in fewer cells, and constant genes. 0 keeps every gene."""
    regulators: Names | None = None
    """Genes to keep whatever `top_genes` says."""
    cells: Any = None
    """Keep only these cells: a file, a list, a boolean mask, or "COLUMN=VALUE[,VALUE...]"."""
    cell_metadata: Any = None
    """A file or DataFrame of labels for the cells, used beside an AnnData's `obs`."""
    group_by: str | None = None
    """Infer one network for each value of this column."""
    adjust: str | Sequence[str] = "auto"
    """What z is adjusted for: "auto" (depth, for counts), "none", "depth", or columns."""

    context: str = "gamma"
    """The distribution fitted to each gene's PUC scores: "gamma" or "gaussian"."""
    discretizer: str = "bayesian-blocks"
    """Also "uniform-width", "uniform-count", "zero" or "discrete"."""
    bins: int | None = None
    """Bins of the uniform discretisers. The default is the root of the number of cells."""
    estimator: str = "ml"
    """Also "miller-madow", "dirichlet" or "shrinkage"."""
    dirichlet_prior: float = 1.0
    """The count that the Dirichlet estimator adds to each cell of a joint table."""

    threads: int | None = None
    """Local threads. The default is one for each core that this process may use."""
    workers: int | None = None
    """Start so many local worker processes instead of threads."""
    scheduler: Path | None = None
    """A Dask scheduler's address, or its scheduler file."""
    memory_limit: int | str | None = None
    """Such as "8GB": for this process or, on a cluster, for each worker."""
    storage_options: Mapping[str, Any] | None = field(default=None, repr=False)
    """Passed to fsspec for a store behind a URL."""
    dry_run: bool = False
    """Return an estimate of time, memory and disk instead, and write nothing."""
    overwrite: bool = False
    """Replace a stored run instead of resuming it."""
    progress: bool | None = None
    """Show a bar for each stage. By default, only for those that last."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, least in _LEAST.items():
            check_count(name, getattr(self, name), least)
        if self.bins is not None and not self.discretizer.startswith("uniform"):
            raise InputError("--bins needs --discretizer uniform-width or uniform-count.")
        if not (isinstance(self.dirichlet_prior, Real) and 1e-9 <= self.dirichlet_prior <= 1e9):
            raise InputError("--dirichlet-prior must be a positive number.")
        where = [flag(name) for name in ("threads", "workers", "scheduler") if getattr(self, name)]
        if len(where) > 1:
            raise InputError(f"{' and '.join(where)} exclude each other; give one.")
        if hasattr(self.adjust, "shape"):
            raise InputError("adjust takes the names of columns; give labels as cell_metadata.")
        if "none" in self.adjustments and len(self.adjustments) > 1:
            raise InputError("--adjust none cannot be combined with anything else.")

    @property
    def adjustments(self) -> list[str]:
        words = ("auto", "none", "depth")
        asked = split_commas("auto" if self.adjust is True else self.adjust or "none")
        return [name.lower() if name.lower() in words else name for name in asked]


@dataclass(frozen=True, kw_only=True)
class Query:
    """The keywords of `Network.edges`. Each is also a flag of `daskgrn edges`."""

    score: str | None = None
    """What edges are ranked by. The default is "pidc" or, with priors, "posterior"."""
    tolerance: float | None = None
    """ARACNE's tolerance, 0 by default."""
    top: int | None = None
    """The best so many edges."""
    top_percent: float | None = None
    """The best so many percent of the pairs that the lists of genes allow."""
    min_posterior: float | None = None
    """Edges with at least this posterior."""
    fdr: float | None = None
    """The longest list whose mean local false discovery rate is at most this."""
    all: bool = False
    """Every pair."""
    per_gene: int | None = None
    """Each gene's best so many edges; with `regulators`, its best regulators."""
    regulators: Names | None = None
    """Only edges that touch one of these genes, which is put first."""
    around: Names | None = None
    """Only edges that touch one of these genes: a list, a file, or names with commas between."""
    among: Names | None = None
    """Only edges between these genes."""

    def __post_init__(self) -> None:
        check_count("top", self.top, 1)
        check_count("per_gene", self.per_gene, 1)
        for name, most in (("top_percent", 100), ("min_posterior", 1), ("fdr", 1)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= most):
                raise InputError(f"{flag(name)} is {value!r}; give a number from 0 to {most}.")
        for group in (("top", "top_percent", "all"), ("min_posterior", "fdr", "all")):
            if len(given := [flag(name) for name in group if getattr(self, name)]) > 1:
                raise InputError(f"{' and '.join(given)} exclude each other; give one.")
        if isinstance(self.around, str) and not os.path.isfile(self.around):
            object.__setattr__(self, "around", split_commas(self.around))

    @property
    def selects(self) -> bool:
        """Whether it says how many edges are wanted."""
        limits = (self.top, self.top_percent, self.min_posterior, self.fdr, self.per_gene)
        return self.all or any(limit is not None for limit in limits)
