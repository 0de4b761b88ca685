import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import daskgrn
from benchmarks import known_truth
from daskgrn.scores.depth import depth_weights, share_depth
from daskgrn.scores.strata import cross, depth_strata
from tests import runs


def term(observed, expected):
    return 2 * (special.xlogy(observed, observed / expected) - observed + expected)


def literal_z(x, y, strata):
    """z with the exact variance of each count, and whether the tail was slowed."""
    sizes = np.bincount(strata)
    g = mean = variance = 0
    for a in np.unique(x):
        for b in np.unique(y):
            n_a, n_b = np.bincount(strata, x == a), np.bincount(strata, y == b)
            expected = (n_a * n_b / sizes).sum()
            if expected:
                hypergeometric = n_a * n_b * (sizes - n_a) * (sizes - n_b) / sizes**2 / (sizes - 1)
                share = hypergeometric.sum() / expected
                counts = np.arange(3 * expected + 50)
                chance, terms = stats.poisson.pmf(counts, expected), term(counts, expected)
                g += term(np.sum((x == a) & (y == b)), expected)
                mean += share * (chance @ terms)
                variance += share * (chance @ terms**2 - (chance @ terms) ** 2)
    scale, knee = variance / mean, mean + variance + 1
    slowed = g > knee and scale < 2
    g = knee + (g - knee) * scale / 2 if slowed else g
    return stats.norm.isf(stats.gamma.sf(g, mean / scale, scale=scale)), slowed


def compare_with_literal(network):
    strata, z = network._run.input()["strata"], network.scores["z"].to_numpy()
    bins = [network.bins(gene) for gene in network.genes]
    pairs = list(zip(*np.triu_indices(len(bins), 1), strict=True))
    expected, slowed = np.array([literal_z(bins[a], bins[b], strata) for a, b in pairs]).T
    return np.array([z[pair] for pair in pairs]), expected, slowed


def test_z_follows_its_formula_with_one_stratum_for_common_and_rare_genes():
    rare = np.random.default_rng(0).random((400, 4)) < 0.02
    rare[:5] = True
    data = np.column_stack([runs.counts(8), rare])
    z, expected, slowed = compare_with_literal(daskgrn.infer(data, adjust="none"))
    np.testing.assert_allclose(z, expected, rtol=0.005, atol=0.02)
    assert slowed.any()


def test_z_follows_its_formula_for_genes_that_follow_the_strata(monkeypatch):
    runs.use_small_blocks(monkeypatch, strip=2, panel=4)
    rng = np.random.default_rng(1)
    data = known_truth.independent(np.full(7, 30), rng.lognormal(0, 0.6, 600), rng)
    z, expected, _ = compare_with_literal(daskgrn.infer(data))
    np.testing.assert_allclose(z, expected, atol=0.02)


def test_z_is_close_to_its_formula_for_genes_that_barely_follow_the_strata():
    rng = np.random.default_rng(2)
    data = known_truth.independent(np.geomspace(0.05, 5, 9), rng.lognormal(0, 0.4, 1500), rng)
    z, expected, _ = compare_with_literal(daskgrn.infer(data))
    np.testing.assert_allclose(z, expected, atol=0.15)


def test_z_does_not_depend_on_the_order_of_genes_or_cells():
    data = pd.DataFrame(runs.counts(40) * 3).add_prefix("g")
    one, other = (daskgrn.infer(d).scores["z"].to_numpy() for d in (data, data.iloc[::-1, ::-1]))
    np.testing.assert_allclose(one, other[::-1, ::-1], atol=2e-3)


@pytest.mark.parametrize("typical", [200, 2000])
def test_depth_varies_within_a_stratum_as_much_as_a_poisson_count(typical):
    depth = np.random.default_rng(3).lognormal(np.log(typical), 0.4, 50_000).round()
    by_stratum = pd.Series(depth).groupby(depth_strata(depth)).agg(["mean", "var", "size", "min"])
    assert np.average(by_stratum["var"] / by_stratum["mean"], weights=by_stratum["size"]) == (
        pytest.approx(1, abs=0.05)
    )
    assert by_stratum["size"].min() >= 5
    assert by_stratum["min"].is_monotonic_increasing


@pytest.mark.parametrize("depth", [[7], [0, 0, 3], [5] * 100, [0] * 50 + [900]])
def test_few_or_equal_depths_make_one_stratum(depth):
    assert not depth_strata(np.array(depth, float)).any()


def test_crossing_numbers_the_combinations_that_occur():
    assert cross(4, [np.array([5, 5, 9, 9]), np.array([1, 2, 1, 1])]).tolist() == [0, 1, 2, 2]


@pytest.mark.parametrize(("spread", "shared"), [(0, False), (0.1, True)])
def test_depth_is_shared_only_where_cells_differ_in_it(spread, shared):
    rng = np.random.default_rng(4)
    counts = rng.poisson(rng.lognormal(0, spread, (1000, 1)) * rng.lognormal(0, 1, 100))
    assert share_depth(counts.sum(axis=1), counts.var(axis=0)) == shared


def weights_for(dispersions):
    means = np.geomspace(60, 0.1, 300)
    variances = means + (0.2 + 1.2 * dispersions) * means**2
    shared = 0.2 * (means.sum() ** 2 - means @ means)
    return means, depth_weights(means, variances, means**2, variances.sum() + shared, 10**6)


def test_depth_weighs_a_gene_by_its_mean_over_its_own_variance():
    assert weights_for(np.zeros(300))[1] is None
    dispersions = np.where(np.arange(300) % 10, 0, 2)
    means, weights = weights_for(dispersions)
    np.testing.assert_allclose(weights, 1 / (1 + 1.2 * dispersions * means), rtol=0.03)
    means, weights = weights_for(np.ones(300))
    np.testing.assert_allclose(weights, 1 / (1 + 1.2 * means), rtol=0.12)
