import io

import numpy as np
import pandas as pd
import pytest

import daskgrn
from daskgrn.analysis import compare
from daskgrn.cli.main import main

GENES = ["=g0", *(f"g{number}" for number in range(1, 80))]


def counts(cells, programmes, seed, shape=2):
    """Genes 4k … 4k + 3 vary together for each k in `programmes`."""
    rng = np.random.default_rng(seed)
    rates = np.ones((cells, len(GENES)))
    for k in programmes:
        rates[:, 4 * k : 4 * k + 4] = rng.gamma(shape, 1 / shape, (cells, 1))
    return pd.DataFrame(rng.poisson(4 * rates), columns=GENES)


def infer(table, **options):
    return daskgrn.infer(table, adjust="none", **options)


def pairs(edges):
    return set(map(frozenset, edges[["gene_a", "gene_b"]].to_numpy()))


def within(k):
    genes = GENES[4 * k : 4 * k + 4]
    return {frozenset((one, other)) for one in genes for other in genes if one != other}


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    infer(counts(400, [0, 1, 3], 0), store=folder / "a.zarr")
    # Other gene order, and no programme 3.
    infer(counts(400, [0, 2], 1).drop(columns=GENES[12:16]).iloc[:, ::-1], store=folder / "b.zarr")
    return [str(folder / name) for name in ("a.zarr", "b.zarr")]


def test_planted_edges_are_shared_or_specific_and_untested_genes_are_neither(stores):
    result = compare(*map(daskgrn.open, stores), min_posterior=0.99)
    assert pairs(result.shared) == within(0)
    assert pairs(result.only_a) == within(1)
    assert pairs(result.only_b) == within(2)
    assert len(result.genes) == 76
    assert (result.only_a["z_A"] > result.only_a["z_B"] + 5).all()
    assert result.warnings == []


def test_a_share_is_taken_of_the_common_pairs_and_the_order_of_runs_only_swaps_sides(stores):
    a, b = map(daskgrn.open, stores)
    result, swapped = compare(a, b, top_percent=2), compare(b, a, top_percent=2)
    assert len(result.shared) + len(result.only_a) == len(result.shared) + len(result.only_b) == 57
    assert pairs(result.only_a) == pairs(swapped.only_b)


def test_a_gene_that_is_constant_in_one_run_is_not_compared(stores):
    silent = infer(counts(400, [0, 1], 2).assign(g4=0), min_cells=0)
    result = compare(daskgrn.open(stores[0]), silent)
    assert "g4" in silent.genes
    assert "g4" not in result.genes
    assert not any("g4" in pair for pair in pairs(result.edges))


def test_fewer_cells_explain_weak_edges_but_not_a_real_difference():
    weak = [4, 5, 6]
    many, few = counts(2400, weak, 0, shape=14), counts(300, weak, 1, shape=14)
    many[GENES[:8]], few[GENES[:4]] = (
        counts(2400, [0, 1], 2, 1)[GENES[:8]],
        counts(300, [0], 3, 1)[GENES[:4]],
    )
    result = compare(infer(many), infer(few), min_posterior=0.99)
    doubtful = result.only_a["may_be_cell_number"]
    assert doubtful.sum() >= 10
    assert pairs(result.only_a[~doubtful]) == within(1)
    assert "2,400 in A, 300 in B" in result.warnings[0]
    assert "only in B" in compare(infer(few), infer(many), top=20).warnings[0]


def test_other_settings_are_named_and_no_posterior_falls_back_to_ranks(stores):
    small = infer(counts(400, [0], 2).iloc[:, :12].rename(columns=str.upper), context="gaussian")
    result = compare(daskgrn.open(stores[0]), small)
    assert "12 genes that both could test, at top percent 5" in result.summary()
    assert "context (gamma and gaussian)" in result.warnings[0]


def test_runs_with_no_gene_in_common_are_refused(stores):
    other = infer(counts(100, [], 0).iloc[:, 1:6].add_prefix("other_"))
    with pytest.raises(daskgrn.InputError, match="other_g1"):
        compare(daskgrn.open(stores[0]), other)


def test_the_command_writes_a_table_in_which_a_formula_stays_text(stores, capsys):
    assert main(["compare", *stores, "--min-posterior", "0.99"]) == 0
    printed = capsys.readouterr()
    table = pd.read_csv(io.StringIO(printed.out), sep="\t")
    assert table["found_in"].tolist() == ["both"] * 6 + ["A"] * 6 + ["B"] * 6
    assert "'=g0" in set(table["gene_a"])
    assert "6 edges are shared, 6 only in A and 6 only in B" in printed.err


def test_the_command_compares_two_groups_of_one_run(tmp_path, capsys):
    table = pd.concat([counts(400, [0, 1], 0), counts(400, [0, 2], 1)], ignore_index=True)
    table.index = [f"cell{number}" for number in table.index]
    stage = pd.DataFrame({"stage": ["early"] * 400 + ["late"] * 400}, table.index)
    store, output = str(tmp_path / "run.zarr"), tmp_path / "edges.csv"
    infer(table, store=store, cell_metadata=stage, group_by="stage")
    assert main(["compare", store, "--groups", "early", "mid"]) == 2
    assert "early, late" in capsys.readouterr().err
    assert main(["compare", store, "--groups", "early", "late", "--top=12", f"-o{output}"]) == 0
    assert pairs(pd.read_csv(output).query("found_in == 'B'")) == within(2)


def test_halves_of_one_population_differ_by_near_misses():
    values = np.random.default_rng(0).poisson(2, (800, 30))
    result = compare(daskgrn.infer(values[:400]), daskgrn.infer(values[400:]), top=100)
    assert "have about as high a z in the other" in result.warnings[0]
