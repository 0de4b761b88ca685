import anndata
import numpy as np
import pandas as pd
import pytest

import daskgrn
from daskgrn import InputError
from daskgrn.cli.main import main
from tests.runs import assert_identical, counts

CELLS = pd.Index([f"cell_{number}" for number in range(400)], name="cell")
VALUES = pd.DataFrame(counts(30), CELLS).add_prefix("gene_")
KINDS = np.repeat(["T, naive", "B/plasma", "rare", ""], [200, 170, 10, 20])
LABELS = pd.DataFrame({"kind": KINDS, "day": np.arange(400) % 2}, CELLS)


@pytest.mark.parametrize(
    "cells", ["kind=T, naive", "KIND = t, NAIVE", KINDS == "T, naive", list(CELLS[199::-1])]
)
def test_choosing_cells_equals_giving_only_those(cells):
    chosen = daskgrn.infer(VALUES, cells=cells, cell_metadata=LABELS.iloc[::-1])
    assert_identical(chosen, daskgrn.infer(VALUES[:200]))


def test_several_labels_select_their_union():
    assert daskgrn.infer(VALUES, cells="kind=rare,B/plasma", cell_metadata=LABELS).cells == 180


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("kind=NK", "No cell has kind NK; choose from .*B/plasma"),
        ("donor=1", "column 'donor'.* choose from kind, day"),
        (["AAAC-1"], "it has AAAC-1, and the data has cell_0"),
    ],
)
def test_a_choice_that_matches_no_cell_shows_what_there_is(cells, message):
    with pytest.raises(InputError, match=message):
        daskgrn.infer(VALUES, cells=cells, cell_metadata=LABELS)


def test_each_group_is_the_run_of_its_cells_and_small_ones_are_named():
    groups = daskgrn.infer(VALUES, cell_metadata=LABELS, group_by="kind")
    assert list(groups) == ["B/plasma", "T, naive"]
    assert_identical(groups["B/plasma"], daskgrn.infer(VALUES[200:370]))
    assert "Skipped rare (10 cells)" in groups.summary()
    assert "20 cells with no kind" in groups.summary()
    assert groups.edges(top=2)["group"].tolist() == ["B/plasma"] * 2 + ["T, naive"] * 2


def test_another_grouping_is_refused_and_leaves_the_store_whole(tmp_path):
    store, options = tmp_path / "run.zarr", {"cell_metadata": LABELS}
    daskgrn.infer(VALUES, store, group_by="kind", **options)
    with pytest.raises(InputError, match="--group-by was kind and is now day"):
        daskgrn.infer(VALUES, store, group_by="day", **options)
    with pytest.raises(InputError, match="--context was gamma"):
        daskgrn.infer(VALUES, store, group_by="kind", context="gaussian", **options)
    assert len(daskgrn.open(store)) == 2
    assert list(daskgrn.infer(VALUES, store, group_by="day", overwrite=True, **options)) == [
        "0",
        "1",
    ]
    assert len(list(store.glob("*.zarr"))) == 2


def test_the_commands_give_one_table_for_all_groups(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    VALUES.to_csv("values.csv")
    LABELS.to_csv("cells.csv")
    infer = "infer values.csv -o run.zarr --cell-metadata cells.csv --group-by day"
    assert main(infer.split()) == 0
    assert main(["edges", "run.zarr", "--top", "3", "-o", "edges.csv"]) == 0
    assert pd.read_csv("edges.csv")["group"].tolist() == [0, 0, 0, 1, 1, 1]


def test_a_mask_with_the_cells_names_goes_by_name():
    mask = (LABELS["kind"] == "T, naive").iloc[::-1]
    assert list(daskgrn.infer(VALUES, cells=mask).cell_names) == list(CELLS[:200])


def test_labels_with_gaps_as_r_and_pandas_leave_them():
    labels = pd.DataFrame({"kind": ["B", "NA"] * 200}, CELLS)
    assert list(daskgrn.infer(VALUES, cell_metadata=labels, group_by="kind")) == ["B"]
    days = pd.DataFrame({"day": [3, np.nan] * 200}, CELLS)
    assert daskgrn.infer(anndata.AnnData(VALUES, obs=days), cells="day=3").cells == 200


@pytest.fixture(scope="module")
def one_day_only():
    """gene_0 is off on day 1."""
    values = VALUES.copy()
    values["gene_0"] = np.where(LABELS["day"] == 0, values["gene_0"] + values["gene_1"], 0)
    return values


def test_a_list_or_a_prior_need_match_in_only_one_group(one_day_only, tmp_path, capsys):
    prior, store = tmp_path / "prior.tsv", str(tmp_path / "run.zarr")
    prior.write_text("gene_0\tgene_1\n")
    groups = daskgrn.infer(one_day_only, store, cell_metadata=LABELS, group_by="day", prior=prior)
    assert "1 edges matched" in groups["0"].summary()
    assert "joins no two of this group's genes" in groups["1"].summary()
    assert groups.edges(around="gene_0", top=2)["group"].tolist() == ["0", "0"]
    assert main(["edges", store, "--around", "gene_0", "--top", "2"]) == 0
    assert "The group 1 has none of the listed genes" in capsys.readouterr().err
    assert main(["posterior", store, "--prior", str(prior)]) == 0

    prior.write_text("Sox2\tNanog\n")
    assert main(["posterior", store, "--prior", str(prior)]) == 2
    assert main(["edges", store, "--around", "Sox2"]) == 2


def test_what_needs_one_network_refuses_groups(one_day_only, tmp_path):
    groups = daskgrn.infer(one_day_only, cell_metadata=LABELS, group_by="day")
    with pytest.raises(InputError, match=r"groups\[label\]"):
        daskgrn.analysis.hubs(groups)
    with pytest.raises(InputError, match=r"groups\[label\]"):
        daskgrn.report.write_report(groups, tmp_path / "report.html")
