from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import daskgrn
from daskgrn import evaluate, simulate
from daskgrn.errors import InputError

MODES = pytest.mark.parametrize(
    ("directed", "regulators_only"), [(False, False), (False, True), (True, False), (True, True)]
)


def table(*rows):
    """Rows such as "A B 0.5"."""
    split = [row.split() for row in rows]
    return pd.DataFrame([[a, b, *map(float, rest)] for a, b, *rest in split])


def literal(scores, true, directed, regulators_only):
    """Each candidate's label and score, from a dict of ordered pairs. Unscored pairs get -1e9."""
    true = {(a, b) for a, b in true if a != b}
    genes, regulators = {gene for pair in true for gene in pair}, {a for a, _ in true}
    labels, values = [], []
    for pair in (permutations if directed else combinations)(sorted(genes), 2):
        ways = [pair] if directed else [pair, pair[::-1]]
        if not regulators_only or any(a in regulators for a, _ in ways):
            labels.append(any(way in true for way in ways))
            values.append(max(scores.get(way, -1e9) for way in ways))
    return np.array(labels), np.array(values)


def assert_agrees_with_scikit_learn(result, labels, values):
    assert (result.candidates, result.true_edges) == (len(labels), labels.sum())
    assert result.aupr == pytest.approx(metrics.average_precision_score(labels, values), abs=1e-12)
    assert result.auroc == pytest.approx(metrics.roc_auc_score(labels, values), abs=1e-12)
    last = np.sort(values)[-labels.sum()]
    above, tied = labels[values > last], labels[values == last]
    expected = (above.sum() + (labels.sum() - len(above)) * tied.mean()) / labels.sum()
    assert result.early_precision_ratio == pytest.approx(expected / labels.mean())
    assert result.auprc_ratio == pytest.approx(result.aupr / labels.mean())


@MODES
@pytest.mark.parametrize("seed", range(6))
def test_lists_with_ties_repeats_and_gaps_agree_with_scikit_learn(seed, directed, regulators_only):
    rng = np.random.default_rng(seed)
    names = np.array([f"g{number}" for number in range(20)])
    true = names[rng.integers(0, [6, 20], (25, 2))]
    edges = pd.DataFrame(names[rng.integers(0, 18, (30 * (seed + 1), 2))])
    edges[2] = rng.normal(size=len(edges)).round(seed % 3)
    options = {"directed": directed, "regulators_only": regulators_only}
    result = evaluate(edges, pd.DataFrame(np.char.upper(true)), threshold=0.0, **options)
    labels, values = literal(edges.groupby([0, 1])[2].max().to_dict(), true, **options)
    assert_agrees_with_scikit_learn(result, labels, values)
    assert result.at_threshold == ((values >= 0).sum(), labels[values >= 0].sum())
    for corner in result.curves.itertuples():
        chosen = values >= corner.threshold
        assert corner.precision == pytest.approx(labels[chosen].mean())
        assert corner.recall == pytest.approx(chosen[labels].mean())
        assert corner.false_positive_rate == pytest.approx(chosen[~labels].mean())


def test_equal_scores_are_no_better_than_chance_in_any_order():
    truth = table("A B", "C D")
    edges = table("A B 1", "C D 1", "A C 1", "A D 1", "B C 1", "B D 1")
    for rows in (edges, edges[::-1], edges[[0, 1]]):
        result = evaluate(rows, truth)
        assert (result.auroc, result.auprc_ratio, result.early_precision_ratio) == (0.5, 1, 1)


@pytest.mark.parametrize(
    "text",
    [
        "A\tB\t1\nB\tC\t1\nC\tD\t1\nA\tC\t0\nB\tA\t0\n",
        "tf,target,sign\nA,B,-1\nB,C,1\nC,D,-1\nD,D,1\nE,E,1\n",
        "Gene1,Gene2,Type\na,b,+\nA,B,+\nb,a,-\nB,c,-\nC,D,+\n",
        "tf,target,edge\r\nA,B,TRUE\r\nB,C,TRUE\r\nC,D,TRUE\r\nA,D,FALSE\r\n",
    ],
)
def test_truths_as_people_write_them_mean_the_same(text, tmp_path):
    (tmp_path / "truth.txt").write_bytes(text.encode())
    edges = table("A B 5", "A C 4", "B C 3", "A D 2")
    expected = evaluate(edges, table("A B", "B C", "C D")).metrics()
    assert evaluate(edges, tmp_path / "truth.txt").metrics() == expected


def test_rows_of_zero_add_their_genes_as_candidates():
    assert evaluate(table("A B 1"), table("A B 1", "C D 0")).candidates == 6


def test_a_short_list_misses_the_edges_of_genes_that_it_omits():
    truth = table("A B", "C D", "d E")
    result = evaluate(table("A B 1"), truth)
    assert (result.candidates, result.true_edges) == (10, 3)
    assert result.aupr == pytest.approx(1 / 3 + 2 / 3 * 0.3)
    assert "--genes" in " ".join(result.notes)
    measured = evaluate(table("A B 1"), truth, genes=list("abcd"))
    assert (measured.candidates, measured.true_edges) == (6, 2)


@pytest.fixture(scope="module")
def example():
    simulation = simulate.population(simulate.modular_circuit(30), cells=400)
    return daskgrn.infer(simulation.expression), simulation.truth


@MODES
def test_a_run_and_its_whole_list_leave_out_unmeasured_genes(example, directed, regulators_only):
    network, truth = example
    options = {"score": "puc", "directed": directed, "regulators_only": regulators_only}
    wider = pd.concat([truth, pd.DataFrame([["gene_1", "Sox2", 1]], columns=truth.columns)])
    result = evaluate(network, wider, threshold=30, **options)
    assert result.metrics() == evaluate(network, truth, threshold=30, **options).metrics()
    assert "Left out 1 of the truth's 31 genes" in " ".join(result.notes)
    listed = evaluate(network.edges(all=True), wider, threshold=30, **options)
    assert listed.metrics() == result.metrics()


def test_a_run_s_threshold_and_curves_are_in_the_score_s_units(example):
    network, truth = example
    result, pidc = evaluate(network, truth, threshold=1.5), network.edges(all=True)["pidc"]
    assert result.metrics()["edges_at_threshold"] == (pidc >= 1.5).sum() > 0
    assert result.curves["threshold"].iloc[[0, -1]].tolist() == pytest.approx(
        [pidc.iloc[result.curves["edges"][0] - 1], pidc.min()], abs=1e-6
    )
    assert np.isnan(evaluate(network, truth, threshold=3).metrics()["precision_at_threshold"])


@MODES
def test_a_run_of_several_stored_squares_agrees_with_scikit_learn(wide, directed, regulators_only):
    rng = np.random.default_rng(0)
    genes = rng.choice(wide.genes, 150, replace=False)
    true = genes[rng.integers(0, [30, 150], (600, 2))]
    true = np.concatenate([true, true[:20, ::-1]])
    options = {"directed": directed, "regulators_only": regulators_only}
    scores = wide.matrix("mi").sel(gene_a=genes, gene_b=genes).to_series().to_dict()
    result = evaluate(wide, pd.DataFrame(true), score="mi", **options)
    assert_agrees_with_scikit_learn(result, *literal(scores, true, **options))


def test_a_run_of_groups_needs_one_named(tmp_path):
    simulation = simulate.population(simulate.modular_circuit(10), cells=200)
    cells = simulation.cells.assign(half=["a", "b"] * 100)
    store, truth = tmp_path / "run", simulation.truth
    daskgrn.infer(simulation.expression, store, cell_metadata=cells, group_by="half")
    with pytest.raises(InputError, match="groups a, b; choose with --group"):
        evaluate(store, truth)
    alone = daskgrn.infer(simulation.expression[1::2])
    assert evaluate(store, truth, group="b").metrics() == evaluate(alone, truth).metrics()


@pytest.fixture(scope="module")
def wide():
    network = daskgrn.infer(np.random.default_rng(0).poisson(0.7, (60, 1200)))
    assert len(network.matrix("mi").chunks[0]) > 1
    return network


@pytest.mark.parametrize(
    ("truth", "options", "message"),
    [
        (table("Sox2 Nanog"), {}, "network has A, B, C.*truth has Sox2, Nanog"),
        (table("A B 0"), {}, "no edge"),
        (table("A A"), {}, "No true edge joins"),
        (table("A B"), {}, "any ranking is perfect"),
        (table("A B", "B C"), {"score": "weight"}, "no column weight"),
        (table("A B", "B C"), {"score": "q_value"}, "higher score"),
        (table("A B", "B C"), {"tolerance": 0.1}, "need a run"),
        (table("A B", "B C"), {"threshold": np.nan}, "finite"),
    ],
)
def test_mistakes_are_named(truth, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(table("A B 2", "B C 1"), truth, **options)
