"""z: each pair's G statistic, as a normal quantile of that pair's own null.

With strata s and a bin a, b of each gene: E_ab = sum_s n_as n_bs / n_s, and
G = sum_ab 2 (O ln(O / E) - O + E). G's null mean and variance are sum_ab V_ab / E_ab times those
of one term for O ~ Poisson(E_ab). z is the normal quantile of G under the gamma with those moments.

V_ab = sum_s u_as u_bs is O's variance when cells are shuffled within strata, where
u_as = n_as (1 - n_as / n_s) / sqrt(n_s - 1). Unless both genes follow the strata, V_ab / E_ab is
close to r_a r_b, which spares a sum over strata.
In large strata, r_a = 1 - sum_s n_as^2 / n_s / n_a.
"""

import math
from typing import NamedTuple

import numpy as np

from daskgrn.bayes import grid
from daskgrn.information.binned import Binned
from daskgrn.information.panel import Panel, complete_row, sum_by_source
from daskgrn.information.simd import widest_vectors
from daskgrn.jit import helper, kernel
from daskgrn.logarithm import log_ratio32
from daskgrn.scores.null_tables import (
    DROPPED_BITS,
    FIRST_SLOT,
    HIGHEST_LOG_RATIO,
    HIGHEST_LOG_SHAPE,
    LARGEST_EXPECTED,
    LOWEST_LOG,
    SMALLEST_EXPECTED,
    STEPS,
    deviance_moments,
    quantile_corrections,
)

f32 = np.float32
_LOWEST_RATIO = f32(math.exp(LOWEST_LOG))
_GRID_SHIFT = grid.DROPPED_BITS
_NO_TREND = f32(1e-5)
_STRETCH = 1024  # columns that pass through L1 cache together
_FOLLOWS_STRATA = 0.25
"""Chi-squared per cell, beyond chance, between a gene's bins and the strata."""


class Margins(NamedTuple):
    """What z needs of each state, along the last axis."""

    by_stratum: np.ndarray
    freedom: np.ndarray
    """r_a: the share of a state's variation that the strata leave."""
    ranks: np.ndarray
    """The state's middle rank among the cells, from -0.5 to 0.5."""
    follows: np.ndarray
    """Whether the state's gene follows the strata."""


def margins_of(genes: Binned) -> Margins:
    counts = genes.by_stratum.astype(float)
    sizes = counts[: genes.starts[1]].sum(axis=0)
    freedom = (_spreads(counts, sizes) * np.sqrt(sizes)).sum(axis=1) / genes.totals
    # Small strata take the same share from both genes, which a product would count twice.
    left = 1 - 1 / sizes
    freedom *= np.sqrt(sizes @ left * genes.cells) / max(sizes @ np.sqrt(left), 1e-9)
    bins = np.diff(genes.starts)
    gene = np.repeat(np.arange(len(bins)), bins)
    chi_squared = np.bincount(gene, (counts**2 / sizes).sum(axis=1) / genes.totals) - 1
    follows = chi_squared - (bins - 1) * (len(sizes) - 1) / genes.cells > _FOLLOWS_STRATA
    ranks = (np.cumsum(genes.totals) - genes.totals / 2) / genes.cells - gene - 0.5
    return Margins(counts.T.astype(f32), freedom.astype(f32), ranks.astype(f32), follows[gene])


def _spreads(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """u_as, from n_as and n_s."""
    return counts * (1 - counts / sizes) / np.sqrt(np.maximum(sizes - 1, 1))


class Standardizer:
    """Fills z and the sign of association for a block of targets, and counts z on the grid."""

    def __init__(self, targets: Binned, first_gene: int, z: np.ndarray, sign: np.ndarray) -> None:
        self._targets, self._first_gene = targets, first_gene
        self._margins = margins_of(targets)
        self._sizes = targets.by_stratum[: targets.starts[1]].sum(axis=0)
        self._fractions = targets.by_stratum / self._sizes
        self._spreads = _spreads(targets.by_stratum, self._sizes)
        self._offset = -1
        self.z, self.sign = z, sign
        self.histogram = np.zeros((grid.CELLS, 2), np.uint32)
        """[grid cell, common]: pairs whose source is the later gene. A pair is common if it is
        expected to be off both genes' commonest bins in one cell or more."""

    def add(
        self, genes: range, tables: np.ndarray, panel: Panel, sources: Margins, offset: int
    ) -> None:
        targets, rows = self._targets, slice(genes.start, genes.stop)
        starts = targets.starts[genes.start : genes.stop + 1]
        states = slice(starts[0], starts[-1])
        if offset != self._offset:
            self._offset, self._followers = offset, np.flatnonzero(sources.follows)
            counts = sources.by_stratum.take(self._followers, axis=1)
            self._follower_spreads = _spreads(counts, self._sizes[:, None]).astype(f32)
        _standardize(
            tables,
            starts - starts[0],
            targets.modes[rows] - starts[0],
            targets.totals[states],
            self._fractions[states],
            self._margins.freedom[states],
            self._margins.ranks[states],
            self._margins.follows[states],
            self._spreads[states],
            panel.totals,
            panel.levels,
            panel.sources,
            sources.by_stratum,
            sources.freedom,
            sources.ranks,
            self._followers,
            self._follower_spreads,
            deviance_moments().view(np.uint64).ravel(),
            quantile_corrections(),
            self._first_gene + genes.start - offset,
            offset,
            self.z[rows],
            self.sign[rows],
            self.histogram,
        )


@kernel
def _standardize(
    tables: np.ndarray,
    starts: np.ndarray,
    modes: np.ndarray,
    row_totals: np.ndarray,
    fractions: np.ndarray,
    row_freedom: np.ndarray,
    row_ranks: np.ndarray,
    row_follows: np.ndarray,
    row_spreads: np.ndarray,
    totals: np.ndarray,
    levels: np.ndarray,
    places: np.ndarray,
    by_stratum: np.ndarray,
    freedom: np.ndarray,
    ranks: np.ndarray,
    followers: np.ndarray,
    spreads: np.ndarray,
    moments: np.ndarray,
    corrections: np.ndarray,
    first_target: int,
    offset: int,
    z: np.ndarray,
    sign: np.ndarray,
    histogram: np.ndarray,
) -> None:
    widest_vectors()
    columns, sources = len(totals), len(places)
    expected, rest, sums = np.empty(columns), np.empty(columns), np.empty((4, columns), f32)
    slots, found = np.empty(_STRETCH, np.uint32), np.empty(_STRETCH, np.uint64)
    present, common = np.empty(len(by_stratum), np.int64), np.empty(sources, np.uint32)
    exact, shares = np.empty(len(followers)), np.empty(columns, f32)
    narrow = np.empty(_STRETCH, f32)
    g, mean, variance, trend = sums[0], sums[1], sums[2], sums[3]
    for target in range(len(modes)):
        first, last, mode = starts[target], starts[target + 1], modes[target]
        for column in range(columns):
            rest[column] = totals[column]
        for row in range(4):
            sums[row][:] = 0
        off_mode = 0
        for step in range(first + 1, last + 1):
            # The commonest state comes last, since it is what the others leave.
            state = mode if step == last else step - (step <= mode)
            row_expected = rest if state == mode else expected
            off_mode += 0 if state == mode else row_totals[state]
            if len(by_stratum) == 1:
                fraction = fractions[state, 0]
                for column in range(columns):
                    row_expected[column] = fraction * totals[column]
            elif state != mode:
                _expect(fractions[state], by_stratum, sources, present, expected)
                complete_row(expected, row_totals[state], levels, rest)
            scale, factors = row_freedom[state], freedom
            if row_follows[state]:
                for column in range(columns):
                    shares[column] = scale * freedom[column]
                _expect(row_spreads[state], spreads, np.int64(0), present, exact)
                for at, column in enumerate(followers):
                    shares[column] = exact[at] / max(row_expected[column], SMALLEST_EXPECTED)
                scale, factors = f32(1), shares
            for start in range(0, columns, _STRETCH):
                part = slice(start, min(start + _STRETCH, columns))
                _round_expected(row_expected[part], narrow, slots)
                _add_deviance(tables[state, part], narrow, row_ranks[state], g[part], trend[part])
                _add_moments(
                    moments, slots, scale, factors[part], found, mean[part], variance[part]
                )
        for column in range(columns):
            trend[column] *= ranks[column]
        for row in range(4):
            sum_by_source(sums[row], levels)
        _to_quantiles(g[:sources], mean, variance, corrections)

        for source in range(sources):
            common[source] = rest[source] - totals[source] + off_mode > 1 - 1e-7
            trend[source] = (trend[source] > _NO_TREND) - (trend[source] < -_NO_TREND)
        z_row, sign_row = z[target, offset:], sign[target, offset:]
        for gene in range(sources):
            z_row[gene], sign_row[gene] = g[places[gene]], trend[places[gene]]
        for gene in range(max(0, first_target + target + 1), sources):
            cell = np.uint32(f32(z_row[gene]).view(np.uint32) >> _GRID_SHIFT)
            histogram[cell, common[places[gene]]] += 1


@helper
def _expect(
    fractions: np.ndarray, by_stratum: np.ndarray, start: int, present: np.ndarray, row: np.ndarray
) -> None:
    """row[start:] = fractions @ by_stratum[:, start:], skipping the strata without this state.

    BLAS would be no faster, and its order of summation changes with the batch's shape.
    """
    widest_vectors()
    count = 0
    for stratum in range(len(fractions)):
        present[count] = stratum
        count += fractions[stratum] > 0
    out = row[start:]
    out[:] = 0
    for at in range(count % 4):
        f0, n0 = fractions[present[at]], by_stratum[present[at], start:]
        for i in range(len(out)):
            out[i] += f0 * n0[i]
    for at in range(count % 4, count, 4):
        s0, s1, s2, s3 = present[at], present[at + 1], present[at + 2], present[at + 3]
        f0, f1, f2, f3 = fractions[s0], fractions[s1], fractions[s2], fractions[s3]
        n0, n1 = by_stratum[s0, start:], by_stratum[s1, start:]
        n2, n3 = by_stratum[s2, start:], by_stratum[s3, start:]
        for i in range(len(out)):
            out[i] = out[i] + f0 * n0[i] + f1 * n1[i] + f2 * n2[i] + f3 * n3[i]


@helper
def _round_expected(expected: np.ndarray, narrow: np.ndarray, slots: np.ndarray) -> None:
    # A loop that touches a float64 has half the lanes, so the long loop that follows has none.
    widest_vectors()
    for column in range(len(expected)):
        narrow[column] = e = max(f32(expected[column]), SMALLEST_EXPECTED)
        slots[column] = (f32(min(e, LARGEST_EXPECTED)).view(np.int32) >> DROPPED_BITS) - FIRST_SLOT


@helper
def _add_deviance(
    observed: np.ndarray, expected: np.ndarray, rank: float, g: np.ndarray, trend: np.ndarray
) -> None:
    widest_vectors()
    for column in range(len(observed)):
        o, e = f32(observed[column]), expected[column]
        g[column] += f32(2) * (o * log_ratio32(o if o > 0 else e, e) - (o - e))
        trend[column] += rank * (o - e)


@helper
def _add_moments(
    moments: np.ndarray,
    slots: np.ndarray,
    scale: float,
    factors: np.ndarray,
    found: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
) -> None:
    widest_vectors()
    # One lookup fetches both moments; it has a loop of its own so that the other vectorises.
    for column in range(len(mean)):
        found[column] = moments[slots[column]]
    both = found.view(f32)
    for column in range(len(mean)):
        share = scale * factors[column]
        mean[column] += share * both[2 * column]
        variance[column] += share * both[2 * column + 1]


@helper
def _to_quantiles(
    g: np.ndarray, mean: np.ndarray, variance: np.ndarray, corrections: np.ndarray
) -> None:
    """Turn G into z. The two moments' arrays are reused for the place in the table."""
    widest_vectors()
    low, width = f32(LOWEST_LOG), corrections.shape[1]
    for pair in range(len(g)):
        mu = max(mean[pair], f32(1e-15))
        shape = mu * mu / max(variance[pair], f32(1e-15))
        # G's far tail falls as e^(-G / 2). A sparse table's gamma falls faster, so G is slowed.
        excess = max(g[pair] - mu - variance[pair] - f32(1), f32(0))
        value = g[pair] - excess * max(f32(1) - variance[pair] / (mu + mu), f32(0))
        value = max(value, mu * _LOWEST_RATIO)
        log_ratio = log_ratio32(value, mu)
        root = np.sqrt(f32(2) * shape * max((value - mu) / mu - log_ratio, f32(0)))
        g[pair] = root if log_ratio > 0 else -root
        row = min(max(log_ratio32(shape, f32(1)), low), f32(HIGHEST_LOG_SHAPE)) - low
        variance[pair] = (min(max(log_ratio, low), f32(HIGHEST_LOG_RATIO)) - low) * f32(STEPS)
        # A gene that the strata explain fully, or that has one bin, can show nothing.
        mean[pair] = row * f32(STEPS) if mean[pair] > f32(1e-15) else f32(-1)
    table = corrections.ravel()
    for pair in range(len(g)):
        if mean[pair] < 0:
            g[pair] = 0
            continue
        i, j = np.int32(mean[pair]), np.int32(variance[pair])
        u, v, at = mean[pair] - f32(i), variance[pair] - f32(j), np.int64(i) * width + j
        a, b = table[np.uint64(at)], table[np.uint64(at + 1)]
        c, d = table[np.uint64(at + width)], table[np.uint64(at + width + 1)]
        near, far = a + v * (b - a), c + v * (d - c)
        g[pair] += near + u * (far - near)
