"""Default options give no edges where there are none, and find those that there are."""

import numpy as np
import pytest
from scipy import sparse

import daskgrn
from benchmarks import bayes_paper
from benchmarks import known_truth as truth
from benchmarks.calibration import (
    H5AD,
    MARKERS,
    confident,
    pbmc3k_counts,
    recover_planted,
    with_batches,
)


@pytest.fixture(scope="module")
def pbmc3k(shared_data):
    return pbmc3k_counts()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def droplet_margins(rng, cells, scale=1):
    return scale * np.append(np.geomspace(60, 8, 30), rng.lognormal(-2, 1.5, 170)), rng.lognormal(
        0, 0.5, cells
    )


@pytest.mark.parametrize("kind", ["shuffled", "poisson", "log-normalised"])
def test_nulls_made_from_pbmc3k_have_no_edges(pbmc3k, rng, kind):
    counts = pbmc3k[:, ::7]
    if kind == "shuffled":
        null = truth.shuffled(counts, rng)
    else:
        null = truth.independent(*truth.margins(counts), rng)
    assert len(confident(truth.log_normalised(null) if kind == "log-normalised" else null)) <= 1


def test_the_highest_genes_of_50_000_cells_have_no_edges(pbmc3k, rng):
    means, depths = truth.margins(pbmc3k)
    means = truth.highest_and_random(means, 300, rng)
    assert len(confident(truth.independent(means, rng.choice(depths, 50_000), rng))) <= 1


def test_puc_of_droplet_counts_gets_no_posterior_rather_than_a_wrong_one(pbmc3k):
    network = daskgrn.infer(pbmc3k[:, ::50], statistic="puc")
    assert network.fit is None
    assert "pi0, is 1." in network.summary()


def test_real_pbmc3k_has_its_marker_pairs(shared_data):
    network = daskgrn.infer(H5AD, min_cells=250)
    assert len(network.edges(min_posterior=0.95)) > 2000
    assert (network.pairs(*MARKERS)["posterior"] >= 0.95).all()
    assert "consider --adjust with cell_type" in network.summary()


@pytest.mark.parametrize("seed", range(3))
def test_independent_normal_genes_have_no_edges(seed):
    assert confident(np.random.default_rng(seed).normal(size=(1000, 100))).empty


@pytest.mark.parametrize(("cells", "scale"), [(200, 5), (3000, 1), (3000, 20), (30_000, 1)])
def test_shallow_and_deep_counts_that_share_only_depth_have_no_edges(rng, cells, scale):
    assert len(confident(truth.independent(*droplet_margins(rng, cells, scale), rng))) <= 1


@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_matrix])
def test_a_gene_that_swamps_depth_gives_no_edges(rng, layout):
    counts = truth.independent(*droplet_margins(rng, 3000), rng)
    network = daskgrn.infer(layout(sparse.hstack([counts, rng.geometric(1e-3, (3000, 1))])))
    assert len(network.edges(min_posterior=0.95)) <= 1
    assert "adjusted for depth" in network.summary()


def test_overdispersed_counts_of_many_cells_have_no_edges(rng):
    counts = truth.independent(*droplet_margins(rng, 60_000), rng, dispersion=0.5)
    assert len(confident(counts)) <= 1


def test_a_null_is_found_where_most_pairs_are_dependent(rng):
    programme = rng.gamma(1, 1, (4000, 1)) ** np.append(rng.uniform(0, 1, 170), np.zeros(30))
    network = daskgrn.infer(rng.poisson(2 * programme), adjust="none")
    assert "only the lowest" in network.summary()
    edges = network.edges(min_posterior=0.95)
    assert len(edges) > 5000
    assert edges["gene_b"].isin(network.genes[170:]).mean() < 0.01


def test_counts_without_a_shared_depth_are_not_tied_together_by_their_sum(rng):
    counts = truth.independent(np.geomspace(200, 1, 30), np.ones(20_000), rng, dispersion=1)
    network = daskgrn.infer(counts)
    assert network.edges(min_posterior=0.95).empty
    assert "no shared depth" in network.summary()


def test_planted_pairs_are_found_and_little_else(rng):
    precision, recall = recover_planted(*droplet_margins(rng, 3000), 40, rng)
    assert precision >= 0.9
    assert recall == 1


@pytest.mark.parametrize(("batches", "unlabelled"), [(2, 0), (2, 0.15), (40, 0)])
def test_batches_give_no_edges_once_adjusted_for(rng, batches, unlabelled):
    labels = rng.integers(batches, size=3000)
    counts = truth.batched(*droplet_margins(rng, 3000), labels, rng)
    data = with_batches(counts, np.where(rng.random(3000) < unlabelled, None, labels.astype(str)))
    assert len(confident(data)) > 100
    assert len(confident(data, adjust="batch")) <= 1


@pytest.fixture(scope="module")
def simulated_sets(shared_data):
    return bayes_paper.cases()


@pytest.mark.parametrize("statistic", ["mi", "puc"])
def test_figure_4_better_priors_give_better_networks(simulated_sets, statistic, rng):
    aupr = bayes_paper.figure_4(simulated_sets, statistic, 1, 1, rng)
    assert aupr[0.0] < aupr["no prior"] < aupr[0.6] < aupr[1.0]
    assert aupr[0.0] < aupr[0.2] < aupr[0.6]


def test_figure_3_a_stricter_posterior_gives_more_precise_networks(simulated_sets):
    precision = bayes_paper.figure_3(simulated_sets)["mean"]
    assert precision.filter(like="posterior").is_monotonic_increasing
    assert precision["posterior >= 0.9"] > precision["top 10%"]
