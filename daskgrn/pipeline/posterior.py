"""Stage `posterior`: the empirical Bayes fit, stored as one object that a refit replaces whole."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import special

from daskgrn import bayes
from daskgrn.bayes import grid
from daskgrn.bayes.model import check_options
from daskgrn.bayes.priors import W0, PairTable, edge_pi0, weighted_sum
from daskgrn.errors import NoMatchError
from daskgrn.io.names import NameIndex
from daskgrn.options import DEFAULT_POSTERIOR, PosteriorOptions
from daskgrn.pipeline import posterior_notes
from daskgrn.pipeline.priors import match
from daskgrn.pipeline.runner import Runner
from daskgrn.store.pairs import PairMatrix
from daskgrn.store.run import Run

POSTERIOR = "parts/posterior"
_THRESHOLDS = (DEFAULT_POSTERIOR, 0.95, 0.99)
_SMALLER_FRACTIONS = (0.8, 0.7, 0.6, 0.5, 0.4, 0.3)
_BEYOND_DOUBT = 10
_LARGEST_ESTIMATE_WITH_PRIORS = 0.99  # no weight could move a pi0 of 1


@dataclass(frozen=True)
class Posterior:
    statistic: str
    fit: bayes.Fit | None
    notes: list[str]
    """The summary's lines; where there is no fit, they say why."""
    weights: PairTable | None = None
    """The priors' summed weights."""
    unsaved: str | None = None
    """Why a refit lives only in memory."""

    @classmethod
    def load(cls, run: Run) -> Posterior:
        stored = run.ledger.load(POSTERIOR)
        fit = stored["fit"] and bayes.Fit.from_dict(stored["fit"])
        weights = None
        if "prior_keys" in stored:
            weights = PairTable(run.grid.genes, stored["prior_keys"], stored["prior_weights"])
        return cls(stored["statistic"], fit, stored["notes"], weights)

    def save(self, run: Run) -> None:
        fit = self.fit and self.fit.to_dict()
        content: dict[str, Any] = {"statistic": self.statistic, "fit": fit, "notes": self.notes}
        if self.weights is not None:
            content |= {"prior_keys": self.weights.keys, "prior_weights": self.weights.values}
        run.ledger.save(POSTERIOR, content)

    @property
    def has_priors(self) -> bool:
        return self.weights is not None

    def pi0(self, weights: np.ndarray) -> np.ndarray:
        """Given summed weights. A pair that no prior knows keeps the fit's pi0."""
        assert self.fit is not None
        w0 = W0 if self.fit.pi0 == PosteriorOptions.pi0 else special.logit(self.fit.pi0)
        return np.where(weights == 0, self.fit.pi0, edge_pi0(weights, w0))

    def local_fdr(self, a: np.ndarray, b: np.ndarray, statistic: np.ndarray) -> np.ndarray:
        """For the pairs a < b. It is constant within a cell of the grid, so counts are exact."""
        assert self.fit is not None
        pi0 = self.fit.pi0 if self.weights is None else self.pi0(self.weights.lookup(a, b))
        return np.minimum(pi0 * self._ratios[grid.cell_of(statistic)], 1)

    @cached_property
    def _ratios(self) -> np.ndarray:
        """f0 / f for each cell of the grid."""
        assert self.fit is not None
        with np.errstate(invalid="ignore"):  # some cells stand for NaN
            return self.fit.density_ratio(grid.centre_of(np.arange(grid.CELLS)))

    def lowest_statistic(self, genes: np.ndarray, local_fdr: np.ndarray) -> np.ndarray:
        """No pair of a gene reaches its `local_fdr` with a statistic below this."""
        assert self.fit is not None
        pi0 = self.fit.pi0 if self.weights is None else self._least_pi0[genes]
        ratio = np.where(local_fdr < 1, local_fdr / np.maximum(pi0, 1e-300) * (1 + 1e-9), np.inf)
        failing = np.searchsorted(-np.exp(self.fit.log_ratio), -ratio)
        lowest = np.append(-np.inf, self.fit.ratio_points)[failing]
        return lowest - np.abs(lowest) / 256

    @cached_property
    def _least_pi0(self) -> np.ndarray:
        assert self.weights is not None
        least, own = self.pi0(np.zeros(self.weights.genes)), self.pi0(self.weights.values)
        for genes in self.weights.pairs():
            np.minimum.at(least, genes, own)
        return least

    def extra_columns(
        self, a: np.ndarray, b: np.ndarray, statistic: np.ndarray
    ) -> dict[str, np.ndarray]:
        if self.fit is None or self.weights is None:
            return {}
        weights = self.weights.lookup(a, b)
        columns = {
            "prior": 1 - self.pi0(weights),
            "prior_weight": weights,
            "posterior_without_priors": self.fit.posterior(_on_grid(statistic)),
        }
        return {name: column.astype(np.float32) for name, column in columns.items()}


def fit_posterior(run: Run, options: PosteriorOptions, runner: Runner) -> None:
    compute_posterior(run, options, runner).save(run)


def refit_posterior(run: Run, options: PosteriorOptions, runner: Runner) -> Posterior:
    """Replace a finished run's fit, but never with none. A read-only run keeps its own."""
    check_options(null_bins=options.null_bins, null_fraction=options.null_fraction, pi0=options.pi0)
    run.check_finished()
    posterior = compute_posterior(run, options, runner)
    if posterior.fit is None and Posterior.load(run).fit is not None:
        raise bayes.FitError(f"{posterior.notes[0]} The earlier fit is kept.")
    run.check_finished()
    try:
        posterior.save(run)
    except OSError as error:
        return replace(posterior, unsaved=str(error))
    return posterior


def compute_posterior(run: Run, options: PosteriorOptions, runner: Runner) -> Posterior:
    """`options.prior` holds sources that have been read."""
    statistic, about = options.statistic, run.input()
    index = NameIndex(about["genes"], about["gene_ids"])
    matched, strengths, unmatched = [], [], []
    for source in options.prior:
        try:
            matched.append(match(source, about["genes"], index))
            strengths.append(source.weight)
        except NoMatchError:
            if not source.optional:
                raise
            unmatched.append(f"The prior {source.label} joins no two of this group's genes.")
    values, counts, fitted_counts = _histogram(run, statistic, runner)
    try:
        fit, fraction = _fit(values, fitted_counts, options)
    except bayes.FitError as error:
        unused = ["The priors are unused: they only act on a posterior."] if matched else []
        return Posterior(statistic, None, [f"No posterior from {statistic}: {error}.", *unused])
    if matched and options.pi0 == "estimate":
        fit = replace(fit, pi0=min(fit.pi0, _LARGEST_ESTIMATE_WITH_PRIORS))
    notes = posterior_notes.describe_fit(fit, statistic, adjusted=bool(about["strata"].any()))
    notes += unmatched
    if fraction != options.null_fraction:
        notes.append(f"So many pairs are dependent that only the lowest {fraction:.0%} fit a null.")
    edges = _passing(fit.posterior(values), counts)
    if not matched:
        return Posterior(statistic, fit, [*notes, f"Edges: {_listed(edges)}."])

    weights = weighted_sum([table for table, _ in matched], strengths)
    posterior = Posterior(statistic, fit, notes, weights)
    listed = _on_grid(_statistics_of(weights, run.matrix(statistic), runner))
    top = posterior_notes.TopEdges.of(fit, statistic, values, counts)
    for table, note in matched:
        supported = weights.keys.searchsorted(table.keys[table.values > 0])
        notes += [note, *top.enrichment(listed[supported])]
    pi0 = posterior.pi0(weights.values)
    ratio = fit.density_ratio(listed)
    fused = edges + _passing(1 - pi0 * ratio) - _passing(1 - fit.pi0 * ratio)
    notes += posterior_notes.overpowering(pi0[weights.values > 0])
    notes.append(f"Edges: {_listed(fused)}. Without priors: {_listed(edges)}.")
    return posterior


def _fit(
    values: np.ndarray, counts: np.ndarray, options: PosteriorOptions
) -> tuple[bayes.Fit, float]:
    """The fit, and the share of scores that it takes as null."""
    fit_to = partial(
        bayes.fit_histogram,
        values,
        counts,
        family="gamma" if options.statistic == "mi" else "normal",
        null_bins=options.null_bins,
        pi0=options.pi0,
        min_width=1 if options.statistic == "z" else None,
    )
    automatic = options.statistic == "z" and options.null_fraction == PosteriorOptions.null_fraction

    def checked(fraction: float) -> bayes.Fit:
        fit, highest = fit_to(null_fraction=fraction), values[counts > 0][-1]
        if automatic and highest > _BEYOND_DOUBT and fit.density_ratio(highest) > 0.1:
            raise bayes.FitError(
                f"so many of these pairs are dependent that the null takes in even z = "
                f"{highest:.0f}; use more genes, or judge by q_value"
            )
        return fit

    try:
        return checked(options.null_fraction), options.null_fraction
    except bayes.FitError:
        # With very many cells, far more than a tenth of the pairs show some dependence.
        if automatic:
            for fraction in _SMALLER_FRACTIONS:
                with suppress(bayes.FitError):
                    fit = checked(fraction)
                    if fit.estimated_pi0 < min(1, 1.5 * fraction):  # the peak is well inside
                        return fit, fraction
        raise


def _on_grid(statistic: np.ndarray) -> np.ndarray:
    return grid.centre_of(grid.cell_of(statistic))


def _passing(posterior: np.ndarray, counts: np.ndarray | int = 1) -> np.ndarray:
    return np.array([np.sum(counts * (posterior >= threshold)) for threshold in _THRESHOLDS])


def _listed(edges: np.ndarray) -> str:
    return ", ".join(f"{n:,} at {q}" for n, q in zip(edges, _THRESHOLDS, strict=True))


def _histogram(
    run: Run, statistic: str, runner: Runner
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ascending values, with the counts of all pairs and of those that the model is fitted to."""
    if statistic == "z":
        fits = run.gene_fits()
        return fits["z_values"], fits["z_counts"], fits["z_common_counts"]
    counts = np.zeros(grid.CELLS, np.int64)
    task = partial(_count_square, run.matrix(statistic))
    runner.run("Histogram", task, run.grid.squares, lambda _, part: np.add.at(counts, *part))
    cells = np.flatnonzero(counts)
    cells = cells[np.argsort(grid.centre_of(cells))]
    return grid.centre_of(cells), counts[cells], counts[cells]


def _count_square(matrix: PairMatrix, square: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    block = matrix.square(*square)
    if square[0] == square[1]:
        block = block[~np.isnan(block)]
    counts = np.bincount(grid.cell_of(block).ravel())
    cells = np.flatnonzero(counts)
    return cells, counts[cells]


def _statistics_of(pairs: PairTable, matrix: PairMatrix, runner: Runner) -> np.ndarray:
    (a, b), found = pairs.pairs(), np.empty(len(pairs), np.float32)

    def read(strip: int) -> None:
        genes = matrix.grid.strip(strip)
        rows = slice(*a.searchsorted([genes.start, genes.stop]))
        found[rows] = matrix.at(a[rows], b[rows])

    runner.for_input(None).run("Priors", read, matrix.grid.strips)
    return found
