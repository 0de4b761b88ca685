"""Default options give the scores that the method's authors published."""

import numpy as np
import pandas as pd
import pytest

import daskgrn

NETWORKS = ["50_ecoli1", "50_yeast1", "50_yeast2", "100_ecoli1", "100_ecoli2", "100_yeast1"]
# CLR divides a float32 MI by a gene's spread, which magnifies its rounding.
TOLERANCES = {"mi": (1e-7, 1e-10), "puc": (2e-7, 1e-8), "pidc": (0, 1e-5), "clr": (1e-6, 1e-6)}


def at(network, score, gene_a, gene_b):
    genes = pd.Index(network.genes)
    assert set(gene_a) <= set(genes)
    return network.scores[score].to_numpy()[genes.get_indexer(gene_a), genes.get_indexer(gene_b)]


@pytest.mark.parametrize("size", ["medium", "large"])
@pytest.mark.parametrize("name", NETWORKS)
def test_simulated_sets(shared_data, name, size):
    network = daskgrn.infer(shared_data / f"gnw/expression/{name}_{size}.txt")
    for score, (relative, absolute) in TOLERANCES.items():
        path = shared_data / f"gnw/published/{name}_{size}_{score}.txt.gz"
        published = pd.read_csv(path, sep="\t", header=None)
        assert len(published) == len(network.genes) * (len(network.genes) - 1)
        found = at(network, score, published[0], published[1])
        np.testing.assert_allclose(found, published[2], relative, absolute, err_msg=score)


def test_stumpf_scores_with_a_gaussian_context(shared_data):
    folder = shared_data / "stumpf2017"
    network = daskgrn.infer(folder / "expression_74genes.tsv", context="gaussian")
    pairs = pd.read_csv(folder / "pid_networks_pairs.csv")
    published = pd.read_csv(folder / "pid_networks.csv")["pid_ALL_ESC-EPI-NPC"]
    np.testing.assert_allclose(at(network, "pidc", pairs.V1, pairs.V2), published, 0, 1e-5)
