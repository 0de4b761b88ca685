import networkx as nx
import numpy as np
import pandas as pd
import pytest

from daskgrn import simulate
from daskgrn.errors import InputError
from daskgrn.simulate.circuit import TOPOLOGIES

CHAIN = simulate.three_gene_circuit("chain")


def graph(circuit):
    result = nx.from_pandas_edgelist(circuit.edges, "regulator", create_using=nx.DiGraph)
    result.add_nodes_from(circuit.genes)
    return result


def test_the_six_topologies_are_the_six_acyclic_triads():
    types = [nx.triad_type(graph(simulate.three_gene_circuit(name))) for name in TOPOLOGIES]
    assert types == ["003", "012", "021C", "021D", "021U", "030T"]


def test_a_random_circuit_is_modular_and_acyclic_with_hubs():
    circuit = simulate.modular_circuit(600, inhibiting=0.4, seed=3)
    network = graph(circuit)
    assert nx.is_directed_acyclic_graph(network)
    assert sum(degree == 0 for _, degree in network.in_degree) == 50
    assert 1.35 < len(circuit.signs) / 550 <= 1.7
    assert max(degree for _, degree in network.out_degree) >= 10
    assert (circuit.signs < 0).mean() == pytest.approx(0.4, abs=0.05)
    assert (circuit.regulators < circuit.targets).mean() == pytest.approx(0.5, abs=0.08)
    modules = nx.community.louvain_communities(network.to_undirected(), seed=0)
    assert nx.community.modularity(network.to_undirected(), modules) > 0.75


def test_a_circuit_s_rows_count_once_and_give_their_sign(tmp_path):
    (tmp_path / "n.csv").write_text("tf,target,weight\nA,B,0.5\nA,B,2\nB,C,-3\nC,C,1\nC,D,0\n")
    circuit = simulate.read_circuit(tmp_path / "n.csv")
    assert circuit.genes == list("ABCD")
    assert circuit.edges.to_numpy().tolist() == [["A", "B", 1], ["B", "C", -1], ["C", "C", 1]]


@pytest.mark.parametrize("signs", [("+", "-"), ("Activation", "Repression")])
def test_signs_may_be_words(signs, tmp_path):
    (tmp_path / "n.csv").write_text("Gene1,Gene2,Type\nA,B,{}\nB,C,{}\n".format(*signs))
    assert simulate.read_circuit(tmp_path / "n.csv").signs.tolist() == [1, -1]


def test_a_population_depends_on_its_seed_and_not_on_threads():
    circuit = simulate.modular_circuit(60)
    first, same, other = (
        simulate.population(circuit, cells=150, seed=seed, threads=threads).expression
        for seed, threads in [(1, 1), (1, 3), (2, 1)]
    )
    assert first.equals(same)
    assert not first.equals(other)
    assert not first.duplicated().any()


def test_a_population_s_genes_covary_by_their_edges_alone():
    rows = pd.DataFrame({"tf": list("AAD"), "target": list("BCE"), "sign": [1, -1, 0]})
    expression = simulate.population(simulate.read_circuit(rows), cells=3000).expression
    correlation = expression.corr(method="spearman")
    assert correlation.loc["A", "B"] > 0.3
    assert correlation.loc["A", "C"] < -0.15
    assert correlation.loc[list("ABCD"), "E"].abs().max() < 0.07
    assert abs(expression["A"].autocorr()) < 0.07


@pytest.mark.parametrize(
    ("model", "cells", "end", "highest_start", "basal"),
    [("thermodynamic", 1025, 1000, 5, 10), ("mass-action", 1050, 400, 50, 40)],
)
def test_a_time_course_follows_the_paper_s_protocol(model, cells, end, highest_start, basal):
    circuit = simulate.three_gene_circuit("no-edge")
    course = simulate.time_course(circuit, model=model, stimulate="y", seed=4)
    assert course.expression.shape == (cells, 3)
    start = course.expression[course.cells["time"] == 0].drop_duplicates()
    assert len(start) == 1
    assert start.max().max() <= highest_start
    means = course.expression.groupby(course.cells["time"]).mean()
    assert means.index[-1] == end
    assert means.loc[end // 2].tolist() == pytest.approx([basal] * 3, rel=0.2)
    assert means.loc[end // 2 + means.index[1], "Y"] > 3 * basal
    assert means.loc[end, ["X", "Z"]].tolist() == pytest.approx([basal] * 2, rel=0.2)
    again = simulate.time_course(circuit, model=model, stimulate="Y", seed=4)
    assert again.expression.equals(course.expression)


@pytest.mark.parametrize("lowest", [0, 0.2, 0.5])
def test_dropout_zeroes_half_of_each_gene_s_lowest_values(lowest):
    values = pd.DataFrame(np.random.default_rng(0).random((4000, 3)) + np.arange(3))
    before = values.copy()
    dropped = simulate.dropout(values, lowest=lowest)
    assert values.equals(before)
    assert (dropped == 0).mean().tolist() == pytest.approx([lowest / 2] * 3, abs=0.02)
    assert ((dropped == values) | ((dropped == 0) & (values.rank() <= lowest * 4000))).all().all()


def test_dropout_ties_do_not_link_genes_through_cell_order():
    dropped = simulate.dropout(pd.DataFrame(np.ones((4000, 2))))
    assert abs(dropped.corr().iloc[0, 1]) < 0.06


def test_droplets_capture_the_share_asked_for_and_vary_in_depth():
    counts = pd.DataFrame(np.full((400, 2000), 20))
    seen = simulate.droplets(counts, capture=0.02)
    assert seen.to_numpy().mean() == pytest.approx(0.4, rel=0.12)
    assert (seen == 0).to_numpy().mean() > 0.6
    assert np.log(seen.sum(axis=1)).std() == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simulate.three_gene_circuit("ring"), "no topology 'ring'.*fan-in"),
        (lambda: simulate.modular_circuit(10, modules=6), "modules must be 1 to 5, not 6"),
        (lambda: simulate.modular_circuit(seed=-1), "seed must be 0 or more"),
        (lambda: simulate.population(CHAIN, cells=0), "cells must be 1 or more"),
        (lambda: simulate.population(CHAIN, variability=np.nan), "variability must be"),
        (lambda: simulate.population(CHAIN, cells=10**9), "past the simulator's limit"),
        (lambda: simulate.time_course(CHAIN, stimulate="W"), "no gene 'W'.*X"),
        (lambda: simulate.time_course(CHAIN, model="ode"), "no model 'ode'"),
        (lambda: simulate.time_course(simulate.modular_circuit(), model="mass-action"), "up to 50"),
        (lambda: simulate.droplets(pd.DataFrame([[0.5]])), "needs counts"),
        (
            lambda: simulate.read_circuit(pd.DataFrame([["A", "B", 1], ["A", "B", -1]])),
            "A both activates and inhibits B",
        ),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
