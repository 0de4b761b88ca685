"""`infer` under each discretiser and estimator, against the public measures."""

import math
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import daskgrn
from daskgrn import information as info
from daskgrn.discretize import METHODS, bin_edges, discretize
from daskgrn.errors import InputError

CELLS = 301
ESTIMATORS = [(name, 1.0) for name in info.ESTIMATORS] + [("dirichlet", 0.05)]


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    state = rng.gamma(1, 1, CELLS)
    genes = [rng.poisson(mean * state) for mean in (0.1, 1, 4, 15)]
    genes += [(state + rng.normal(size=CELLS)).round(1), rng.poisson(2, CELLS), state > 0.7]
    genes += [np.where(rng.random(CELLS) < 0.5, 0, np.log(state).round(1))]
    return pd.DataFrame(np.transpose(genes), columns=list("abcdefgh"))


def weighted_specific_information(x, z, estimator, prior):
    """The target's observed p(z), times the estimator's I_spec(z; X)."""
    p_z = np.bincount(z) / CELLS
    if estimator != "miller-madow":
        return p_z * info.specific_information(x, z, estimator=estimator, prior=prior)
    seen = np.array([len(set(x[z == state])) for state in range(len(p_z))])
    bias = (seen - 1 - p_z * x.max()) / (2 * CELLS * math.log(2))
    return np.maximum(p_z * info.specific_information(x, z) - bias, 0)


@pytest.mark.parametrize(("estimator", "prior"), ESTIMATORS)
@pytest.mark.parametrize("method", METHODS)
def test_scores_follow_from_the_public_measures(data, method, estimator, prior):
    network = daskgrn.infer(data, discretizer=method, estimator=estimator, dirichlet_prior=prior)
    bins = [discretize(data[gene], method=method) for gene in data]
    assert_array_equal([network.bins(gene) for gene in data], bins)
    genes = range(len(bins))
    mi, shares, specific = np.zeros((8, 8)), np.zeros((8, 8)), {}
    for x, z in permutations(genes, 2):
        mi[x, z] = info.mutual_information(bins[x], bins[z], estimator=estimator, prior=prior)
        specific[x, z] = weighted_specific_information(bins[x], bins[z], estimator, prior)
    for x, y, z in permutations(genes, 3):
        if (whole := specific[x, z].sum()) > 1e-12:
            shares[x, z] += 1 - np.minimum(specific[x, z], specific[y, z]).sum() / whole
    assert_allclose(network.scores["mi"], np.maximum(mi, 0), rtol=1e-6, atol=1e-12)
    assert_allclose(network.scores["puc"], shares + shares.T, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("method", ["uniform-width", "uniform-count"])
def test_the_number_of_bins_can_be_set(data, method):
    network = daskgrn.infer(data, discretizer=method, bins=4)
    assert network.bin_counts.max() == 4
    for gene in data:
        assert_array_equal(network.bin_edges(gene), bin_edges(data[gene], method=method, bins=4))


def test_a_pair_s_triplets_explain_its_puc(data):
    network = daskgrn.infer(data)
    pair = network.pairs(["b"], ["c"]).iloc[0]
    parts = [network.pid(x, y, z) for x, z in ("bc", "cb") for y in "adefgh"]
    assert [each.redundancy + each.unique_x for each in parts] == pytest.approx([pair.mi] * 12)
    assert sum(each.unique_x for each in parts) / pair.mi == pytest.approx(pair.puc)
    assert network.pid("b", "a", "c", base=4) == pytest.approx(np.divide(parts[0], 2))
    with pytest.raises(InputError, match="no gene"):
        network.pid("a", "b", "absent")
