"""Specific information from joint tables.

Both kernels fill specific[state, gene] with m p(z) I_spec(z; X) in nats, for target state z,
source gene X and m cells, and mi[target, gene] with I(X; Z) in bits.
"""

import math

import numpy as np

from daskgrn.information.panel import sum_by_source
from daskgrn.jit import helper, kernel
from daskgrn.logarithm import log_ratio

MILLER_MADOW, DIRICHLET, SHRINKAGE = range(3)
CORRECTIONS = {"miller-madow": MILLER_MADOW, "dirichlet": DIRICHLET, "shrinkage": SHRINKAGE}
_LN2 = math.log(2)


@helper
def _term(observed: float, expected: float) -> float:
    return observed * log_ratio(observed if observed > 0 else expected, expected)


@kernel
def plain_specific_information(
    tables: np.ndarray,
    starts: np.ndarray,
    row_totals: np.ndarray,
    totals: np.ndarray,
    levels: np.ndarray,
    order: np.ndarray,
    cells: int,
    specific: np.ndarray,
    mi: np.ndarray,
    offset: int,
) -> None:
    """By maximum likelihood: the sum over x of n_zx ln(m n_zx / (n_z n_x))."""
    terms, total = np.empty(len(totals)), np.empty(len(order))
    for target in range(len(starts) - 1):
        total[:] = 0
        for state in range(starts[target], starts[target + 1]):
            row, fraction = tables[state], row_totals[state] / cells
            for column in range(len(terms)):
                terms[column] = _term(np.float64(row[column]), fraction * totals[column])
            sum_by_source(terms, levels)
            for source in range(len(order)):
                total[source] += terms[source]
            out = specific[state, offset:]
            for source in range(len(order)):
                out[order[source]] = terms[source]
        _write_mi(total, cells, order, mi[target, offset:])


@kernel
def corrected_specific_information(
    correction: int,
    prior: float,
    tables: np.ndarray,
    starts: np.ndarray,
    row_totals: np.ndarray,
    totals: np.ndarray,
    levels: np.ndarray,
    order: np.ndarray,
    cells: int,
    specific: np.ndarray,
    mi: np.ndarray,
    offset: int,
) -> None:
    """With an estimator applied to each pair's table.

    The table gives p(x|z) and p(x), and so I_spec. The weight p(z) stays the target's observed
    frequency: an estimated one would change with the source, and redundancy needs one p(z).
    """
    sources = len(order)
    terms, total = np.empty(len(totals)), np.empty(sources)
    scale, shift, sizes = np.ones(sources), np.zeros(sources), np.ones(len(totals))
    sum_by_source(sizes, levels)
    for target in range(len(starts) - 1):
        first, states = starts[target], starts[target + 1] - starts[target]
        if correction != MILLER_MADOW:
            table = tables[first : first + states]
            _smoothing(correction, prior, table, cells, sizes, levels, terms, scale, shift)
        total[:] = 0
        for state in range(first, first + states):
            count = row_totals[state]
            bias = 0.5 if correction == MILLER_MADOW else 0.0
            for level in range(len(levels) - 1):
                span = slice(levels[level], levels[level + 1])
                row, margin, level_terms = tables[state, span], totals[span], terms[span]
                for source in range(len(row)):
                    a, b = scale[source], shift[source]
                    expected = (a * count + b * sizes[source]) * (a * margin[source] + b * states)
                    term = _term(a * row[source] + b, expected * (1 / cells))
                    level_terms[source] = term - (bias if row[source] > 0 else 0.0)
            sum_by_source(terms, levels)
            out = specific[state, offset:]
            for source in range(sources):
                # Summed over states, the bias is (occupied - rows - columns + 1) / 2.
                value = terms[source] + bias * (1 + count / cells * (sizes[source] - 1))
                total[source] += value
                estimated = scale[source] * count + shift[source] * sizes[source]
                out[order[source]] = value * count / estimated
        _write_mi(total, cells, order, mi[target, offset:])


@helper
def _smoothing(
    correction: int,
    prior: float,
    table: np.ndarray,
    cells: int,
    sizes: np.ndarray,
    levels: np.ndarray,
    squares: np.ndarray,
    scale: np.ndarray,
    shift: np.ndarray,
) -> None:
    """Each source's estimated table is scale * counts + shift: a mix with the uniform table."""
    squares[:] = 0
    for state in range(len(table)):
        row = table[state]
        for column in range(len(row)):
            squares[column] += np.float64(row[column]) * row[column]
    sum_by_source(squares, levels)
    for source in range(len(scale)):
        size = len(table) * sizes[source]
        if correction == DIRICHLET:
            uniform = prior * size / (cells + prior * size)
        else:
            purity = squares[source] / cells / cells
            distance = (cells - 1) * (purity - 1 / size)
            uniform = min((1 - purity) / distance, 1.0) if distance > 0 else 1.0
        scale[source], shift[source] = 1 - uniform, uniform * cells / size


@helper
def _write_mi(total: np.ndarray, cells: int, order: np.ndarray, mi: np.ndarray) -> None:
    for source in range(len(order)):
        total[source] = max(total[source], 0.0) * (1 / (cells * _LN2))
    for source in range(len(order)):
        mi[order[source]] = total[source]
