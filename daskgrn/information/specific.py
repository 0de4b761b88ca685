"""Specific information from joint tables.

Both kernels fill specific[state, gene] with m p(z) I_spec(z; X) in nats, for target state z,
source gene X and m cells, and mi[target, gene] with I(X; Z) in bits.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from daskgrn.information.panel import sum_by_source
from daskgrn.jit import helper, kernel
from daskgrn.logarithm import log_ratio

MILLER_MADOW, DIRICHLET, SHRINKAGE = range(3)
CORRECTIONS = {"miller-madow": MILLER_MADOW, "dirichlet": DIRICHLET, "shrinkage": SHRINKAGE}
_LN2 = math.log(2)
_ROUNDING = 1e-13  # what is left of the MI of exactly independent genes


@lru_cache(maxsize=1)
def n_log_n(cells: int) -> np.ndarray:
    counts = np.arange(cells + 1)
    return special.xlogy(counts, counts)


@kernel
def plain_specific_information(
    entropies: np.ndarray,
    tables: np.ndarray,
    starts: np.ndarray,
    row_totals: np.ndarray,
    totals: np.ndarray,
    levels: np.ndarray,
    places: np.ndarray,
    cells: int,
    specific: np.ndarray,
    mi: np.ndarray,
    offset: int,
) -> None:
    """By maximum likelihood: the sum over x of n_zx ln(m n_zx / (n_z n_x)).

    `entropies` is `n_log_n(cells)`, which takes the place of logarithms.
    """
    sources = len(places)
    log_totals = np.empty(len(totals))
    for column in range(len(totals)):
        log_totals[column] = log_ratio(np.float64(totals[column]), 1.0)
    found, value, total = np.empty(sources), np.empty(sources), np.empty(sources)
    for target in range(len(starts) - 1):
        total[:] = 0
        for state in range(starts[target], starts[target + 1]):
            count = np.float64(row_totals[state])
            value[:] = count * log_ratio(np.float64(cells), count)
            for level in range(len(levels) - 1):
                span = slice(levels[level], levels[level + 1])
                row, logs = tables[state, span], log_totals[span]
                for source in range(len(row)):  # apart, so that the next loop vectorises
                    found[source] = entropies[np.uint32(row[source])]
                for source in range(len(row)):
                    value[source] += found[source] - row[source] * logs[source]
            for source in range(sources):
                total[source] += value[source]
            _by_gene(value, places, specific[state, offset:])
        _write_mi(total, cells, places, mi[target, offset:])


@kernel
def corrected_specific_information(
    correction: int,
    prior: float,
    tables: np.ndarray,
    starts: np.ndarray,
    row_totals: np.ndarray,
    totals: np.ndarray,
    levels: np.ndarray,
    places: np.ndarray,
    cells: int,
    specific: np.ndarray,
    mi: np.ndarray,
    offset: int,
) -> None:
    """With an estimator applied to each pair's table.

    The table gives p(x|z) and p(x), and so I_spec. The weight p(z) stays the target's observed
    frequency: an estimated one would change with the source, and redundancy needs one p(z).
    """
    sources = len(places)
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
                    joint = a * row[source] + b
                    term = joint * log_ratio(joint * cells if joint > 0 else expected, expected)
                    level_terms[source] = term - (bias if row[source] > 0 else 0.0)
            sum_by_source(terms, levels)
            for source in range(sources):
                # Summed over states, the bias is (occupied - rows - columns + 1) / 2.
                value = terms[source] + bias * (1 + count / cells * (sizes[source] - 1))
                total[source] += value
                estimated = scale[source] * count + shift[source] * sizes[source]
                terms[source] = value * count / estimated
            _by_gene(terms, places, specific[state, offset:])
        _write_mi(total, cells, places, mi[target, offset:])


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
        for column in range(len(squares)):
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
def _write_mi(total: np.ndarray, cells: int, places: np.ndarray, mi: np.ndarray) -> None:
    for source in range(len(places)):
        bits = total[source] * (1 / (cells * _LN2))
        total[source] = bits if bits > _ROUNDING else 0.0
    _by_gene(total, places, mi)


@helper
def _by_gene(by_source: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    for gene in range(len(places)):
        out[gene] = by_source[places[gene]]
