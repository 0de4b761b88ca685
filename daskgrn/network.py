"""A finished run, and the ways to look at it."""

import html
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd

from daskgrn.bayes import Fit
from daskgrn.edges.catalogue import Catalogue
from daskgrn.edges.prior_sources import read_priors
from daskgrn.edges.scores import Pidc
from daskgrn.edges.selection import Selection
from daskgrn.errors import InputError
from daskgrn.information import PID, pid
from daskgrn.io.names import NameIndex, as_names, some
from daskgrn.options import PosteriorOptions, Query
from daskgrn.pipeline.posterior import refit_posterior
from daskgrn.pipeline.runner import Runner
from daskgrn.store.run import Run, bins_key

if TYPE_CHECKING:
    import networkx
    import xarray
    from scipy import sparse


class Network:
    """Every gene pair's scores, read from the store as they are needed.

    `daskgrn.infer` and `daskgrn.open` return one.

    Attributes:
        genes: The genes' names, in the input's order.
        gene_ids: Their other names, such as Ensembl ids, or None.
        cell_names: The names of the cells that were used.
    """

    def __init__(self, run: Run, runner: Runner) -> None:
        run.check_finished()
        self._run, self._catalogue = run, Catalogue(run, runner)
        about = run.input()
        self.genes: np.ndarray = about["genes"]
        self.gene_ids: np.ndarray | None = about["gene_ids"]
        self.cell_names: np.ndarray = about["cell_names"]
        self._notes: list[str] = about["notes"]
        self._binned = lru_cache(maxsize=3)(run.binned)

    def __reduce__(self) -> NoReturn:
        raise InputError(
            "A Network is a view of its store, so a pickle would hold no result. Keep it with "
            "infer(..., store=PATH), and load it with daskgrn.open(PATH)."
        )

    @property
    def cells(self) -> int:
        """How many cells were used."""
        return self._run.grid.cells

    @property
    def settings(self) -> dict[str, Any]:
        """The input's fingerprints, and the options that affect the scores."""
        return dict(self._run.settings)

    @property
    def fit(self) -> Fit | None:
        """The empirical Bayes model, or None where none could be fitted."""
        return self._catalogue.posterior.fit

    @property
    def statistic(self) -> str:
        """The score that `fit` describes: "z", "mi" or "puc"."""
        return self._catalogue.posterior.statistic

    @property
    def unsaved(self) -> str | None:
        """Why the last `refit` could not be stored, or None if it was."""
        return self._catalogue.posterior.unsaved

    def summary(self) -> str:
        """What was read, what was left out and why, and how the posterior was fitted."""
        return "\n".join(self._notes + self._catalogue.posterior.notes)

    def edges(self, **query: Any) -> pd.DataFrame:
        """Edges, best first and each pair once. The keywords are those of `daskgrn.Query`.

        With no selection: those at posterior 0.9 or more, or the top 5% if there is no posterior.
        """
        return self.select(**query).frame()

    def edge_batches(self, **query: Any) -> Iterator[pd.DataFrame]:
        """The same as `edges`, in tables that fit in memory."""
        return self.select(**query).batches()

    def select(self, **query: Any) -> Selection:
        return Selection(self._catalogue, self.genes, self.gene_ids, Query(**query))

    def pairs(self, gene_a: Iterable[str], gene_b: Iterable[str]) -> pd.DataFrame:
        """The scores of the given pairs, in their order."""
        first, second = self._find(gene_a), self._find(gene_b)
        if len(first) != len(second) or (first == second).any():
            raise InputError("Give two equally long lists, and no gene paired with itself.")
        pairs = {"a": np.minimum(first, second), "b": np.maximum(first, second)}
        columns = self._catalogue.columns(self._catalogue.with_stored(pairs), {})
        return pd.DataFrame({"gene_a": self.genes[first], "gene_b": self.genes[second], **columns})

    @cached_property
    def scores(self) -> "xarray.Dataset":
        """Lazy, symmetric matrices over `gene_a` and `gene_b`, with diagonals of zeros.

        They are `pidc`, `puc`, `mi`, `clr`, `z`, `sign`, `redundancy` (summed over third genes and
        both directions), and `posterior` where there is one.
        """
        from daskgrn.edges.views import all_scores

        self._run.check_finished()
        return all_scores(self._catalogue, self.genes)

    def matrix(self, score: str = "pidc", *, tolerance: float | None = None) -> "xarray.DataArray":
        """One lazy matrix. Unlike `scores`, it also offers "direct", "aracne" and "mrnet"."""
        from daskgrn.edges.views import score_matrix

        self._run.check_finished()
        return score_matrix(self._catalogue.score(score, tolerance), score, self.genes)

    def row(self, score: str, gene: str) -> np.ndarray:
        """One gene's score with every gene, and 0 with itself."""
        (index,), view, grid = self._find([gene]), self._catalogue.score(score), self._run.grid
        panel, offset = divmod(index, grid.panel_size)
        stored = np.concatenate(
            [view.matrix.mirrored(panel, other)[offset] for other in grid.panels]
        )
        return view.block(range(index, index + 1), range(grid.genes), stored[None])[0]

    def context(self, gene: str) -> dict[str, float]:
        """The distribution fitted to a gene's PUC scores. It is empty if they are all alike."""
        (index,), context = self._find([gene]), Pidc(self._run).context
        names = ("shape", "scale") if context.family == "gamma" else ("mean", "sd")
        fitted = dict(zip(names, context.parameters[:, index].tolist(), strict=True))
        return fitted if np.isnan(context.single_score[index]) else {}

    @property
    def bin_counts(self) -> np.ndarray:
        """Each gene's number of bins."""
        return self._run.gene_fits()["bin_counts"]

    def bins(self, gene: str) -> np.ndarray:
        """Each cell's bin, numbered in order of value."""
        strip, offset = self._place(gene)
        return self._binned(strip).bins(offset)

    def bin_edges(self, gene: str) -> np.ndarray:
        strip, offset = self._place(gene)
        stored = self._run.ledger.load(bins_key(strip))
        first, last = stored["starts"][offset : offset + 2] + offset
        return stored["edges"][first : last + 1]

    def values(self, gene: str) -> np.ndarray:
        """Each cell's value, as it was discretised."""
        strip, offset = self._place(gene)
        pieces = [block[[offset]].toarray()[0] for block in self._run.value_blocks(strip)]
        return np.concatenate(pieces, dtype=np.float64)

    def pid(self, x: str, y: str, target: str, **options: Any) -> PID:
        """Decompose what genes x and y say about a target, from the run's bins.

        The result is in bits and by maximum likelihood, unless `base` or `estimator` is given, as
        for `daskgrn.information.pid`.
        """
        return pid(self.bins(x), self.bins(y), self.bins(target), **options)

    def refit(self, **options: Any) -> "Network":
        """Fit and store another posterior, without recomputing any score, and return this network.

        The keywords are those of `daskgrn.PosteriorOptions`; those left out take their defaults,
        not the earlier fit's. If the run is read-only, only this object gets the new fit.
        """
        runner = self._catalogue.runner
        options["prior"] = read_priors(options.get("prior"), runner)
        posterior = refit_posterior(self._run, PosteriorOptions(**options), runner)
        self._catalogue = Catalogue(self._run, runner)
        self._catalogue.posterior = posterior
        self.__dict__.pop("scores", None)
        return self

    def to_networkx(self, **query: Any) -> "networkx.Graph":
        """The selected edges as an undirected graph, with their scores as attributes."""
        from daskgrn.edges.convert import to_networkx

        return to_networkx(self.select(**query))

    def to_sparse(self, **query: Any) -> "sparse.csr_array":
        """The selected edges' scores as a symmetric matrix over `genes`."""
        from daskgrn.edges.convert import to_sparse

        return to_sparse(self.select(**query))

    def to_anndata(self, adata: Any, *, key: str = "daskgrn", **query: Any) -> None:
        """Put `to_sparse` into `adata.varp[key]`, matched to its genes by name."""
        from daskgrn.edges.convert import to_varp

        to_varp(self.select(**query), adata, key)

    def __repr__(self) -> str:
        return f"<Network of {len(self.genes):,} genes x {self.cells:,} cells>"

    def _repr_html_(self) -> str:
        lines = "<br>".join(map(html.escape, self.summary().splitlines()))
        table = self.edges(top=5).to_html(index=False, float_format="{:.4g}".format)
        return f"<p><b>{html.escape(repr(self)[1:-1])}</b><br>{lines}</p>{table}"

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self.genes, self.gene_ids)

    def _find(self, genes: Iterable[str]) -> np.ndarray:
        names = as_names([genes] if isinstance(genes, str) else genes)
        found = self._index.find(names)
        if (found < 0).any():
            raise InputError(f"This run has no gene {some(names[found < 0])}; see `.genes`.")
        return found

    def _place(self, gene: str) -> tuple[int, int]:
        return divmod(int(self._find([gene])[0]), self._run.grid.strip_size)
