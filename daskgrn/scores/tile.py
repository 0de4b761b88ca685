"""A tile: a block of targets scored against every gene, which covers all their triplets."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from daskgrn.information import specific as estimators
from daskgrn.information.binned import Binned
from daskgrn.information.counting import JointCounts
from daskgrn.information.panel import Panel
from daskgrn.information.unique import unique_shares
from daskgrn.scores.standardize import Margins, Standardizer

_CACHE_BYTES = 3 << 19
"""How much one kernel hands to the next: it stays in cache, and still dwarfs a Python call."""


class Sources(NamedTuple):
    first_gene: int
    panel: Panel
    planes: Iterable[np.ndarray]
    """One array for each segment of cells."""
    margins: Margins | None
    """None where z is not wanted: it is symmetric, so half the pairs need none."""


class Tile(NamedTuple):
    """Each array is [target, gene]."""

    shares: np.ndarray
    mi: np.ndarray
    z: np.ndarray
    sign: np.ndarray
    z_histogram: np.ndarray


def score_tile(
    targets: Binned,
    first_gene: int,
    genes: int,
    sources: Callable[[], Iterable[Sources]],
    *,
    batch_states: int,
    estimator: str = "ml",
    dirichlet_prior: float = 1.0,
    empty: Callable[..., np.ndarray] = np.empty,
) -> Tile:
    """Score `targets`, the genes from `first_gene` on. Batching never changes a result.

    `sources` is streamed once for each batch of targets with up to `batch_states` states.
    `empty` allocates the large arrays.
    """
    estimate = partial(estimators.plain_specific_information, estimators.n_log_n(targets.cells))
    if estimator != "ml":
        correction = estimators.CORRECTIONS[estimator]
        estimate = partial(estimators.corrected_specific_information, correction, dirichlet_prior)
    starts, cells, everyone = targets.starts, targets.cells, range(len(targets.modes))
    shares, mi, z = (empty((len(everyone), genes), np.float32) for _ in range(3))
    standardizer = Standardizer(targets, first_gene, z, empty(z.shape, np.int8))
    batches = list(_split(starts, everyone, batch_states))
    space = empty((max(starts[b.stop] - starts[b.start] for b in batches), genes))

    def parts(batch: range, most: int) -> Iterator[tuple[range, np.ndarray, slice, np.ndarray]]:
        for part in _split(starts, batch, most):
            bounds, base = starts[part.start : part.stop + 1], starts[batch.start]
            specific = space[bounds[0] - base : bounds[-1] - base]
            yield part, bounds - bounds[0], slice(bounds[0], bounds[-1]), specific

    for batch in batches:
        for offset, panel, planes, margins in sources():
            counts = JointCounts(targets, batch, panel, planes)
            layout = (panel.totals, panel.levels, panel.sources, cells)
            for part, bounds, states, specific in parts(batch, _CACHE_BYTES // panel.totals.nbytes):
                tables, totals = counts.tables(part), targets.totals[states]
                estimate(tables, bounds, totals, *layout, specific, mi[part.start :], offset)
                if margins is not None:
                    standardizer.add(part, tables, panel, margins, offset)
        for part, bounds, _, specific in parts(batch, _CACHE_BYTES // (8 * genes)):
            out = shares[part.start : part.stop]
            unique_shares(specific, bounds, first_gene + part.start, cells, out)
    mi[everyone, np.add(everyone, first_gene)] = 0
    return Tile(shares, mi, standardizer.z, standardizer.sign, standardizer.histogram)


def _split(starts: np.ndarray, genes: range, most_states: int) -> Iterator[range]:
    """Runs of genes with at most so many states each, or of one gene where it has more."""
    start = genes.start
    while start < genes.stop:
        fits = int(starts.searchsorted(starts[start] + most_states, side="right")) - 1
        stop = min(max(fits, start + 1), genes.stop)
        yield range(start, stop)
        start = stop
