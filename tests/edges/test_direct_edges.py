import numpy as np
import pandas as pd
import pytest

import daskgrn
from benchmarks import known_networks
from daskgrn.cli.main import main
from daskgrn.pipeline import direct as stage
from daskgrn.scores import direct
from daskgrn.store import grid
from tests import literal_direct


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(grid, "_WIDEST_STRIP", 8)
    monkeypatch.setattr(grid, "_WIDEST_PANEL", 16)
    monkeypatch.setattr(grid, "BLOCK_ENTRIES", 3000)


def counts(genes=41, cells=300):
    rng = np.random.default_rng(0)
    rates = np.exp(rng.normal(size=(cells, 4)) @ rng.normal(size=(4, genes)) / 2)
    return pd.DataFrame(rng.poisson(rates)).add_prefix("G").rename(index=str)


def ranked(network, **query):
    edges = network.edges(score="direct", **(query or {"all": True}))
    return edges.set_index(edges.gene_a + edges.gene_b)["direct"]


@pytest.mark.usefixtures("small_blocks")
def test_every_pair_has_its_literal_score_across_blocks(monkeypatch):
    monkeypatch.setattr(direct, "PARTNERS", 12)
    monkeypatch.setattr(direct, "BACKGROUND", 35)
    data = counts()
    data *= np.random.default_rng(1).uniform(0.5, 2, data.shape)  # counts would add depth strata
    labels = pd.DataFrame({"batch": np.repeat(list("abc"), 100)}, data.index)
    network = daskgrn.infer(data, cell_metadata=labels, adjust="batch")
    z = network.scores["z"].to_numpy()
    listed = literal_direct.direct(
        data.to_numpy(float).T, z, np.repeat(range(3), 100), partners=12, background=35
    )
    expected = z / (1 + abs(z)) - 1
    for (a, b), score in listed.items():
        if score > 0:
            expected[a, b] = expected[b, a] = score
    np.fill_diagonal(expected, 0)
    assert network.matrix("direct").to_numpy() == pytest.approx(expected, abs=1e-3)
    everything = ranked(network)
    descending = np.sort(expected[np.triu_indices(41, 1)])[::-1]
    assert everything.to_numpy() == pytest.approx(descending, abs=1e-3)
    assert ranked(network, top=30).equals(everything[:30])


def test_a_weak_direct_edge_outranks_a_stronger_indirect_one():
    noise = np.random.default_rng(0).normal(size=(30, 2000))
    data = pd.DataFrame(noise.T).add_prefix("G")
    data["G1"] += 2 * data["G0"]
    data["G2"] += data["G1"]
    data["G4"] += 0.6 * data["G3"]
    network = daskgrn.infer(np.exp(data))
    by_mi = network.edges(score="mi", top=3)
    assert "G0G2" in set(by_mi.gene_a + by_mi.gene_b)
    assert set(ranked(network, top=3).index) == {"G0G1", "G1G2", "G3G4"}


def test_adjusting_removes_what_a_label_explains():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.gamma(5, size=(600, 20))).add_prefix("G").rename(index=str)
    labels = pd.DataFrame({"kind": np.tile(["a", "b"], 300)}, data.index)
    data.loc[labels.kind == "a", ["G0", "G1"]] += 20
    data["G3"] += 0.5 * data["G2"]
    assert ranked(daskgrn.infer(data)).index[0] == "G0G1"
    adjusted = ranked(daskgrn.infer(data, cell_metadata=labels, adjust="kind"))
    assert adjusted.index[0] == "G2G3"
    assert adjusted["G0G1"] < adjusted["G2G3"] / 3


def test_the_order_of_cells_and_genes_does_not_matter():
    data = counts()
    shuffled = data.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    one, other = (daskgrn.infer(table).matrix("direct").compute() for table in (data, shuffled))
    assert other.reindex_like(one).to_numpy() == pytest.approx(one.to_numpy(), abs=1e-3)


def test_constant_empty_and_repeated_genes_get_finite_scores():
    data = counts(genes=6).assign(empty=0, constant=4, twin=lambda table: table["G0"])
    scores = ranked(daskgrn.infer(data, min_cells=0, adjust="none"))
    assert len(scores) == 36
    assert np.isfinite(scores).all()
    assert scores.index[0] == "G0twin"
    assert (scores.filter(regex="empty|constant") < 0).all()


@pytest.mark.usefixtures("small_blocks")
def test_only_lost_or_damaged_blocks_are_computed_again(tmp_path, monkeypatch):
    store = tmp_path / "run.zarr"
    first = ranked(daskgrn.infer(counts(), store=store, threads=3))
    folder = store / "parts" / "derived" / stage.WORKSPACE
    (folder / "evidence" / "0").unlink()
    (folder / "evidence" / "2").write_bytes(b"cut short")
    (folder / "terms" / "1").unlink()
    redone, weigh = [], stage._weigh_panel
    monkeypatch.setattr(stage, "_weigh_panel", lambda *a: (redone.append(a[-1]), weigh(*a)))
    assert ranked(daskgrn.open(store)).equals(first)
    assert ranked(daskgrn.open(store)).equals(first)
    assert sorted(redone) == [0, 2]


def test_the_command_on_worker_processes_gives_the_same_edges(tmp_path):
    expected = ranked(daskgrn.infer(counts()), top=20)
    daskgrn.infer(counts(), store=tmp_path / "run.zarr")
    options = ["--score", "direct", "--top", "20", "--workers", "1", "-o", tmp_path / "edges.tsv"]
    assert main([str(word) for word in ("edges", tmp_path / "run.zarr", *options)]) == 0
    edges = pd.read_csv(tmp_path / "edges.tsv", sep="\t", dtype={"direct": np.float32})
    assert edges["direct"].tolist() == expected.tolist()


@pytest.mark.usefixtures("shared_data")
def test_it_is_more_precise_than_pidc_on_a_held_out_network():
    known = next(k for k in known_networks.simulated() if k.name == "100_ecoli1_medium")
    network = daskgrn.infer(known.expression())
    pidc, found = (daskgrn.evaluate(network, known.edges, score=s).aupr for s in ("pidc", "direct"))
    assert found > 1.2 * pidc
