"""Every selection against a plain sort of the whole matrix."""

import numpy as np
import pandas as pd
import pytest

import daskgrn
from daskgrn import InputError
from daskgrn.edges import ranking, search
from tests.runs import counts, use_small_blocks

SCORES = ["pidc", "puc", "mi", "z", "clr", "posterior"]
REGULATORS = [f"g{number}" for number in range(3, 90, 7)]


@pytest.fixture(scope="module", params=["gamma", "gaussian"])
def network(request):
    values = counts(90)
    values[:, 80:] = values[:, :10]  # copies tie on every score
    with pytest.MonkeyPatch.context() as monkeypatch:
        use_small_blocks(monkeypatch, strip=16, panel=32)
        names = [f"g{number}" for number in range(90)]
        return daskgrn.infer(values, gene_names=names, context=request.param)


@pytest.fixture(autouse=True)
def spill_early(monkeypatch):
    monkeypatch.setattr(ranking, "_IN_MEMORY", 700)
    monkeypatch.setattr(search, "_PROBES", 2)


def pairs(edges):
    return [frozenset(pair) for pair in zip(edges.gene_a, edges.gene_b, strict=True)]


def touching(edges, genes):
    return edges[edges.gene_a.isin(genes) | edges.gene_b.isin(genes)]


@pytest.mark.parametrize("score", SCORES)
def test_all_lists_each_pair_once_best_first_with_the_matrices_values(network, score):
    edges = network.edges(score=score, all=True)
    assert len(set(pairs(edges))) == len(edges) == 90 * 89 // 2
    assert edges[score].is_monotonic_decreasing
    assert list(edges.columns[:7]) == ["gene_a", "gene_b", "pidc", "puc", "mi", "z", "posterior"]
    a, b = (pd.Index(network.genes).get_indexer(edges[name]) for name in ("gene_a", "gene_b"))
    for name in {"pidc", "puc", "mi", "z", "posterior", "sign", score}:
        np.testing.assert_array_equal(edges[name], network.scores[name].to_numpy()[a, b])


def test_ties_are_broken_by_the_statistic_and_then_by_gene_order(network):
    edges = network.edges(score="mi", all=True)
    a, b = (edges[name].str[1:].astype(int) for name in ("gene_a", "gene_b"))
    assert edges.mi.duplicated().any()
    np.testing.assert_array_equal(np.lexsort((b, a, -edges.mi)), np.arange(len(edges)))
    assert network.edges(score="posterior", all=True).z.is_monotonic_decreasing


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("top", [1, 17, 300, 1500, 10**6])
def test_top_is_the_head_of_all(network, score, top):
    expected = network.edges(score=score, all=True)[:top]
    pd.testing.assert_frame_equal(network.edges(score=score, top=top), expected)


def test_the_default_is_posterior_ninety_percent_by_pidc_and_says_so(network):
    everything, edges = network.edges(all=True), network.edges()
    assert 0 < len(edges) < len(everything)
    assert pairs(edges) == pairs(everything[everything.posterior >= 0.9])
    assert "posterior >= 0.9, ranked by pidc" in edges.attrs["notes"][0]


def test_without_a_posterior_the_default_is_the_top_five_percent():
    edges = daskgrn.infer(counts(16)).edges()
    assert len(edges) == 6
    assert edges.posterior.isna().all()
    assert "top 5%" in edges.attrs["notes"][0]


def test_regulators_come_first_and_percentages_count_their_pairs(network):
    expected = touching(network.edges(all=True), REGULATORS)
    edges = network.edges(regulators=[name.upper() for name in REGULATORS], top_percent=10)
    assert pairs(edges) == pairs(expected)[: round(len(expected) / 10)]
    assert edges.gene_a.isin(REGULATORS).all()


def test_around_and_among_narrow_the_pairs(network):
    everything, among = network.edges(all=True), list(network.genes[::2])
    expected = touching(everything, ["g4", "g70"])
    expected = expected[expected.gene_a.isin(among) & expected.gene_b.isin(among)]
    assert pairs(network.edges(around="g4, G70", among=among, all=True)) == pairs(expected)


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("regulators", [None, REGULATORS])
@pytest.mark.parametrize("threshold", [None, 0.5])
def test_per_gene_is_the_union_of_each_genes_best(network, score, regulators, threshold):
    everything = network.edges(score=score, all=True)
    ordered = pairs(everything[everything.posterior >= (threshold or 0)])
    partners = set(regulators or network.genes)
    best = set()
    for gene in network.genes:
        best.update([pair for pair in ordered if gene in pair and pair - {gene} <= partners][:2])
    edges = network.edges(score=score, per_gene=2, regulators=regulators, min_posterior=threshold)
    assert pairs(edges) == [pair for pair in ordered if pair in best]


def test_the_sign_follows_the_association():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(500, 4))
    values[:, 1:3] += np.outer(values[:, 0], [2, -2])
    network = daskgrn.infer(values, gene_names=list("abcd"))
    assert network.pairs(["b", "a", "b"], ["a", "c", "c"])["sign"].tolist() == [1, -1, -1]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"top": 0}, "--top is 0"),
        ({"top": 5, "all": True}, "exclude each other"),
        ({"min_posterior": 95}, "from 0 to 1"),
        ({"score": "best"}, "choose pidc"),
        ({"around": "Sox2"}, "it has Sox2, and the data has g0"),
    ],
)
def test_a_bad_query_is_refused(network, query, message):
    with pytest.raises(InputError, match=message):
        network.edges(**query)


def test_a_threshold_leaves_out_what_aracne_removed(network):
    everything = network.edges(score="aracne", all=True)
    expected = everything[(everything.aracne > 0) & (everything.posterior >= 0.9)]
    assert 0 < len(expected) < len(network.edges())
    assert pairs(network.edges(score="aracne")) == pairs(expected)
