"""Stage `posterior`: the empirical Bayes fit, stored as one object that a refit replaces whole."""

from dataclasses import dataclass

import numpy as np

from daskgrn import bayes
from daskgrn.bayes import grid
from daskgrn.options import PosteriorOptions
from daskgrn.pipeline.runner import Runner
from daskgrn.store import bundle
from daskgrn.store.run import Run

POSTERIOR = "parts/posterior"


@dataclass(frozen=True)
class Posterior:
    statistic: str
    fit: bayes.Fit | None
    notes: list[str]
    """The summary's lines; where there is no fit, they say why."""
    has_priors: bool = False

    @classmethod
    def load(cls, run: Run) -> "Posterior":
        stored = run.ledger.load(POSTERIOR)
        fit = stored["fit"] and bayes.Fit.from_dict(stored["fit"])
        return cls(stored["statistic"], fit, stored["notes"])

    def local_fdr(self, a: np.ndarray, b: np.ndarray, statistic: np.ndarray) -> np.ndarray:
        """For the pairs a < b. It is constant within a cell of the grid, so counts are exact."""
        assert self.fit is not None
        return self.fit.local_fdr(grid.centre_of(grid.cell_of(statistic)))

    def lowest_statistic(self, genes: np.ndarray, local_fdr: np.ndarray) -> np.ndarray:
        """No pair of a gene reaches its `local_fdr` with a statistic below this."""
        assert self.fit is not None
        points = self.fit.ratio_points
        failing = np.searchsorted(-self.fit.local_fdr(points), -local_fdr)
        lowest = np.append(-np.inf, points)[failing]
        return lowest - np.abs(lowest) / 256

    def extra_columns(
        self, a: np.ndarray, b: np.ndarray, statistic: np.ndarray
    ) -> dict[str, np.ndarray]:
        return {}


def fit_posterior(run: Run, options: PosteriorOptions, runner: Runner) -> None:
    fits, fit = run.gene_fits(), None
    try:
        fit = bayes.fit_histogram(
            fits["z_values"],
            fits["z_common_counts"],
            null_bins=options.null_bins,
            null_fraction=options.null_fraction,
            pi0=options.pi0,
            min_width=1,
        )
    except bayes.FitError as error:
        notes = [f"No posterior: {error}."]
    else:
        posterior = fit.posterior(fits["z_values"])
        counts = (f"{fits['z_counts'][posterior >= q].sum():,} at {q}" for q in (0.9, 0.95, 0.99))
        notes = [f"Posterior from z: {fit.describe()}.", f"Edges: {', '.join(counts)}."]
    content = {"statistic": "z", "fit": fit and fit.to_dict(), "notes": notes}
    run.ledger.check_owner()
    run.objects.write_sealed(POSTERIOR, bundle.encode(content))
