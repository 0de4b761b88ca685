"""Each cell's depth: a weighted sum over all the input's genes, before any are selected."""

from functools import partial

import numpy as np
from scipy import sparse

from daskgrn.pipeline.reading import Reading
from daskgrn.pipeline.runner import Runner
from daskgrn.pipeline.values import Values
from daskgrn.scores.depth import depth_weights, share_depth

_MOST_GROUPS = 200


def measure_depth(values: Values, groups: np.ndarray, runner: Runner) -> tuple[np.ndarray, bool]:
    """Depths, and whether the genes share one. What differs between `groups` is not noise."""
    found, reading = values.survey, values.reading
    depth, weights = found.depth, None
    if found.counts:
        # The smallest groups are pooled, to bound the memory of their sums.
        by_size = np.argsort(np.argsort(-np.bincount(groups), kind="stable"))
        groups = np.minimum(by_size, _MOST_GROUPS)[groups]
        sizes, cells, squares = np.bincount(groups), len(groups), found.mean**2
        if len(sizes) > 1:
            members = sparse.csr_array((np.ones(cells), (np.arange(cells), groups)))
            squares = (
                _product(reading, members, runner, over_genes=False) ** 2 @ (1 / sizes) / cells
            )
        variances = found.variance + found.mean**2 - squares
        within = depth - (np.bincount(groups, depth) / sizes)[groups]
        weights = depth_weights(found.mean, variances, squares, within.var(), cells)
    if weights is None:
        return depth, share_depth(depth, found.variance)
    depth = _product(reading, weights, runner, over_genes=True)
    return depth, share_depth(depth, weights**2 * found.variance)


type Factor = np.ndarray | sparse.csr_array


def _product(reading: Reading, factor: Factor, runner: Runner, *, over_genes: bool) -> np.ndarray:
    """counts @ factor, summed over genes, or else counts.T @ factor, summed over cells."""
    total = np.zeros((reading.shape[0 if over_genes else 1], *factor.shape[1:]))
    over_lines = over_genes == reading.matrix.by_gene

    def add(lines: range, part: Factor) -> None:
        rows = slice(None) if over_lines else slice(lines.start, lines.stop)
        total[rows] += part if isinstance(part, np.ndarray) else part.toarray()

    task = partial(_block_product, reading, factor, over_lines)
    runner.for_input(reading.matrix.path).run("Measuring depth", task, reading.blocks, add)
    return total


def _block_product(reading: Reading, factor: Factor, over_lines: bool, lines: range) -> Factor:
    block = reading.read(lines)
    return block.T @ factor[lines.start : lines.stop] if over_lines else block @ factor
