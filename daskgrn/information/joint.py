"""One estimated joint distribution, of which every term of a measure is a margin."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from daskgrn.errors import InputError
from daskgrn.information.estimators import miller_madow_bias, uniform_weight
from daskgrn.information.tables import Axes, count_samples, given_table


class Joint:
    """The distribution of some variables, given as samples or as a table."""

    def __init__(
        self,
        variables: Sequence[ArrayLike | None],
        *,
        table: ArrayLike | None = None,
        base: float = 2,
        estimator: str = "ml",
        prior: float = 1.0,
        discretizer: str | None = None,
        bins: int | None = None,
        states: int | Sequence[int] | None = None,
    ) -> None:
        """`variables` has a place for each that the measure needs; it is empty if any will do."""
        if not 1 < base < math.inf:
            raise InputError(f"The base must be a number above 1, such as 2, not {base}.")
        if not 0 < prior < math.inf:
            raise InputError(f"The Dirichlet prior must be a positive number, not {prior}.")
        samples = [variable for variable in variables if variable is not None]
        if table is None:
            if len(samples) < max(len(variables), 1):
                raise InputError("Give samples of every variable, or their joint table as table=.")
            self._table = count_samples(samples, discretizer, bins, states)
        elif samples or any(option is not None for option in (discretizer, bins, states)):
            raise InputError("With table=, leave out samples, discretizer, bins and states.")
        else:
            self._table = given_table(table)
        self.axes = tuple(range(len(self._table.shape)))
        if not self.axes or len(variables) not in (0, len(self.axes)):
            raise InputError(
                f"The table needs an axis for each of {len(variables) or 'the'} variables, "
                f"but its shape is {self._table.shape}."
            )

        counts = self._table.occupied(self.axes)
        self._weight = uniform_weight(estimator, counts, math.prod(self._table.shape), prior)
        if table is not None and estimator != "ml" and (counts != np.rint(counts)).any():
            raise InputError(f"The {estimator} estimator needs counts, not probabilities.")
        self._scale = (1 - self._weight) / float(counts.sum())
        self._corrected = estimator == "miller-madow"
        self._unit = math.log(base)

    def entropy(self, axes: Axes) -> float:
        """The entropy of the margin on `axes`, which ascend."""
        counts = self._table.occupied(axes)
        size = math.prod(self._table.shape[axis] for axis in axes)
        p = counts * self._scale + self._weight * (1 / size)
        nats = 0.0 - float(p @ _log(p))
        if self._weight:  # the empty cells, all at once
            unseen = self._weight * (1 - len(counts) / size)
            nats += unseen * (math.log(size) - math.log(self._weight))
        if self._corrected:
            nats += miller_madow_bias(counts)
        return nats / self._unit

    def at_least_zero(self, information: float) -> float:
        """Remove rounding below zero. A bias correction may truly overshoot, so that is kept."""
        return information if self._corrected else max(information, 0.0)

    def weighted_specific_information(self, source: int) -> tuple[np.ndarray, np.ndarray]:
        """p(z) I_spec(z; source), and p(z), for each state z of the last variable."""
        if self._corrected:
            raise InputError(
                "Miller-Madow corrects entropies and gives no probabilities to decompose; "
                "use the ml, dirichlet or shrinkage estimator."
            )
        rows, columns = self._table.shape[source], self._table.shape[-1]
        (x, z), counts = self._table.located((source, self.axes[-1]))
        seen, floor = counts * self._scale, self._weight / (rows * columns)
        log_x = _log(np.bincount(x, seen, rows) + floor * columns)
        p_z = np.bincount(z, seen, columns) + floor * rows
        log_z = _log(p_z)
        p = seen + floor
        nats = np.bincount(z, p * (_log(p) - log_x[x] - log_z[z]), columns)
        if floor:  # each column's empty cells
            empty = rows - np.bincount(z, minlength=columns)
            empty_log_x = log_x.sum() - np.bincount(z, log_x[x], columns)
            nats += floor * (empty * (math.log(floor) - log_z) - empty_log_x)
        return np.maximum(nats, 0) / self._unit, p_z


def _log(p: np.ndarray) -> np.ndarray:
    """Finite at 0, so that 0 log 0 = 0."""
    return np.log(np.maximum(p, 5e-324))
