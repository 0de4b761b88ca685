import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import daskgrn
from daskgrn.analysis import assortativity, assortativity_curve, match_labels
from daskgrn.analysis.mixing import configuration_model
from daskgrn.errors import InputError


def table(pairs, **columns):
    names = [(f"g{a}", f"g{b}") for a, b in pairs]
    return pd.DataFrame(names, columns=["gene_a", "gene_b"]).assign(**columns)


def by_networkx(edges, labels):
    graph = nx.from_pandas_edgelist(edges, "gene_a", "gene_b")
    nx.set_node_attributes(graph, labels, "label")
    return nx.attribute_assortativity_coefficient(graph, "label")


@given(seed=st.integers(0, 10_000), groups=st.integers(2, 6))
def test_overall_and_by_group_equal_networkx(seed, groups):
    edges = table(nx.gnm_random_graph(24, 90, seed=seed).edges)
    labels = {f"g{gene}": f"group {gene % groups}" for gene in range(24)}
    result = assortativity(edges, labels, random_graphs=2)
    assert result.value == pytest.approx(by_networkx(edges, labels))
    against_rest = {gene: label == "group 1" for gene, label in labels.items()}
    assert result.by_group.loc["group 1", "assortativity"] == pytest.approx(
        by_networkx(edges, against_rest)
    )
    assert np.triu(result.edge_counts).sum() == result.edges == 90


def test_random_graphs_are_distributed_as_a_literal_shuffle_of_edge_ends():
    halves, graphs = np.array([11, 6, 2, 1]), 4000
    rng = np.random.default_rng(1)
    shuffled = [rng.permutation(np.repeat(range(4), halves)).reshape(-1, 2) for _ in range(graphs)]
    literal = [np.bincount(ends[ends[:, 0] == ends[:, 1], 0], minlength=4) for ends in shuffled]
    drawn = configuration_model(halves, graphs, seed=0)
    shares = [pd.DataFrame(each).value_counts(normalize=True) for each in (literal, drawn)]
    assert shares[0].sub(shares[1], fill_value=0).abs().sum() / 2 < 0.04
    expected = halves * (halves - 1) / (2 * (halves.sum() - 1))
    np.testing.assert_allclose(drawn.mean(axis=0), expected, atol=0.04)


def test_planted_groups_beat_all_100_random_graphs():
    edges = table(nx.random_partition_graph([15, 15, 15], 0.5, 0.05, seed=0).edges)
    labels = {f"g{gene}": gene // 15 for gene in range(45)}
    result = assortativity(edges, labels)
    assert len(result.random) == 100
    assert abs(result.random.mean()) < 0.03
    assert result.p_value == 1 / 101
    assert (result.by_group["p_value"] == 1 / 101).all()
    assert np.array_equal(result.random, assortativity(edges, labels).random)


def test_meaningless_labels_are_seldom_significant():
    edges = table(nx.barabasi_albert_graph(60, 2, seed=0).edges)
    rng = np.random.default_rng(0)
    genes = [f"g{gene}" for gene in range(60)]
    p_values = np.array(
        [
            assortativity(edges, pd.Series(rng.integers(3, size=60), genes)).p_value
            for _ in range(60)
        ]
    )
    assert np.mean(p_values <= 0.05) <= 0.1
    assert 0.4 < p_values.mean() < 0.7


def test_genes_without_a_label_take_no_part():
    edges = table([(0, 1), (2, 3), (0, 4), (2, 5)])
    result = assortativity(edges, {"g0": "x", "g1": "x", "g2": "y", "g3": "y", "g4": ""})
    assert (result.value, result.edges) == (1, 2)


@pytest.mark.parametrize("pairs", [[], [(0, 1)]])
def test_fewer_than_two_labels_are_undefined(pairs):
    result = assortativity(table(pairs), {"g0": "x", "g1": "x"})
    assert np.isnan(result.value)
    assert np.isnan(result.p_value)
    assert "undefined" in repr(result)


def test_the_curve_measures_the_edges_at_or_above_each_threshold():
    edges = table([(0, 1), (2, 3), (0, 2), (1, 3)], posterior=[0.99, 0.9, 0.6, 0.5])
    labels = {"g0": "x", "g1": "x", "g2": "y", "g3": "y"}
    curve = assortativity_curve(edges, labels, thresholds=[0.5, 0.9, 1])
    assert curve["edges"].tolist() == [4, 2, 0]
    np.testing.assert_allclose(curve["assortativity"], [0, 1, np.nan])
    by_other_score = assortativity_curve(edges.assign(mi=[4, 3, 2, 1]), labels, score="mi")
    assert by_other_score["edges"].tolist() == [4, 3, 2]
    with pytest.raises(InputError, match="no pidc"):
        assortativity_curve(edges, labels, score="pidc")


@pytest.mark.parametrize(
    "text",
    [
        "g0\tstem\tprobe1\rg1\tstem\tprobe2\rg2\tglia\tprobe3",
        "gene,label\r\nG0,stem\r\nG1,stem\r\n\r\nG2,glia\r\n",
    ],
)
def test_label_files_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.txt").write_bytes(text.encode())
    matched = match_labels(tmp_path / "labels.txt", table([(0, 1), (1, 2)]))
    assert matched.by_gene.to_dict() == {"g0": "stem", "g1": "stem", "g2": "glia"}
    assert matched.unmatched == []


def test_labels_that_match_nothing_or_disagree_are_refused():
    edges = table([(0, 1)])
    with pytest.raises(InputError, match="Sox2"):
        assortativity(edges, {"Sox2": "stem"})
    with pytest.raises(InputError, match="more than one label is given to g0"):
        assortativity(edges, {"g0": "stem", "G0": "glia"})


def test_on_stem_cells_it_rises_with_the_threshold_as_in_figure_5(shared_data):
    folder = shared_data / "stumpf2017"
    network = daskgrn.infer(folder / "expression_74genes.tsv")
    mi, puc = (
        assortativity_curve(
            network.refit(statistic=name),
            folder / "GeneClass.txt",
            thresholds=[0.5, 0.8, 0.9, 0.95],
        )
        for name in ("mi", "puc")
    )
    assert puc["assortativity"].is_monotonic_increasing
    assert (puc["p_value"] < 0.03).all()
    assert (puc["assortativity"] > mi["assortativity"]).all()
