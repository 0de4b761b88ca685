import random

import networkx as nx
import pandas as pd
import pytest

from daskgrn.analysis import communities, hubs
from daskgrn.errors import InputError


def table(graph):
    return pd.DataFrame([(f"g{a}", f"g{b}") for a, b in graph.edges], columns=["gene_a", "gene_b"])


def test_planted_communities_are_found_and_numbered_by_size():
    found = communities(table(nx.random_partition_graph([10, 30, 20], 0.7, 0.02, seed=1)))
    assert [found[f"g{gene}"] for gene in range(60)] == [3] * 10 + [1] * 30 + [2] * 20


def test_karate_club_reaches_its_known_best_modularity():
    edges = table(nx.karate_club_graph())
    groups = communities(edges).pipe(lambda found: found.groupby(found).groups.values())
    graph = nx.from_pandas_edgelist(edges, "gene_a", "gene_b")
    assert nx.community.modularity(graph, map(set, groups)) == pytest.approx(0.4198, abs=1e-4)


def test_the_seed_alone_decides_and_the_callers_generator_is_untouched():
    edges = table(nx.gnm_random_graph(200, 600, seed=0))
    before = random.getstate()
    assert communities(edges, seed=1).equals(communities(edges, seed=1))
    assert not communities(edges, seed=1).equals(communities(edges, seed=2))
    reordered = communities(edges.sample(frac=1, random_state=0), seed=1)
    assert reordered.to_dict() == communities(edges, seed=1).to_dict()
    assert random.getstate() == before


def test_higher_resolution_gives_more_communities():
    edges = table(nx.karate_club_graph())
    assert communities(edges, resolution=3).max() > communities(edges).max()


def test_negative_edges_do_not_merge_programmes_but_place_a_gene_that_has_no_other():
    edges = table(nx.complete_graph(8))
    edges["sign"] = [1 if (a < 4) == (b < 4) else -1 for a, b in nx.complete_graph(8).edges]
    edges.loc[len(edges)] = ["g7", "repressor", -1]
    assert communities(edges).tolist() == [2] * 4 + [1] * 5
    assert communities(edges, negative_weight=1)[:7].nunique() == 1


def test_hubs_count_each_pair_once_and_show_edges_that_leave_the_community():
    edges = table(nx.barbell_graph(5, 0))
    both_ways = pd.concat([edges, edges.rename(columns={"gene_a": "gene_b", "gene_b": "gene_a"})])
    best = hubs(both_ways, top=3)
    assert best["gene"][:2].tolist() == ["g4", "g5"]
    assert best["degree"].tolist() == [5, 5, 4]
    assert best["share_outside"].tolist() == [0.2, 0.2, 0]


def test_no_edges_give_empty_results():
    assert communities(table(nx.Graph())).empty
    assert hubs(table(nx.Graph())).empty


def test_a_table_without_gene_columns_is_refused():
    with pytest.raises(InputError, match="gene_a and gene_b"):
        hubs(pd.DataFrame({"TF": ["a"], "target": ["b"]}))
