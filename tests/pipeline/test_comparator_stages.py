import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import daskgrn
from daskgrn.cli.main import main
from daskgrn.errors import InputError
from daskgrn.scores import mrnet
from daskgrn.scores.mrnet import selection_scores
from daskgrn.store import grid
from tests.discretize.published_mi import SETS, published
from tests.scores.literal_comparators import literal_aracne, literal_mrnet

GENES = 75


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A run of three panels, whose last strip is short."""
    rng, store = np.random.default_rng(0), tmp_path_factory.mktemp("run") / "run.zarr"
    counts = rng.poisson(rng.gamma(1, 2, (200, 5))[:, rng.integers(0, 5, GENES)])
    counts[:, 40], counts[:, 70] = counts[:, 3], 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grid, "_WIDEST_STRIP", 8)
        patch.setattr(grid, "_WIDEST_PANEL", 32)
        network = daskgrn.infer(counts, store, min_cells=0)
    assert len(network.scores["mi"].chunks[0]) == 3
    return store


@pytest.fixture
def store(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run.zarr")


@pytest.mark.parametrize(
    ("score", "tolerance"), [("aracne", None), ("aracne", 0.02), ("mrnet", None)]
)
def test_matrices_and_edges_follow_the_definitions(store, score, tolerance):
    network = daskgrn.open(store)
    mi = network.scores["mi"].to_numpy()
    expected = literal_mrnet(mi) if score == "mrnet" else literal_aracne(mi, tolerance or 0)
    assert_allclose(network.matrix(score, tolerance=tolerance), expected, rtol=1e-6)

    edges = network.edges(score=score, tolerance=tolerance, all=True)
    place = {gene: at for at, gene in enumerate(network.genes)}
    assert len(edges) == GENES * (GENES - 1) // 2
    assert_allclose(edges[score], expected[edges.gene_a.map(place), edges.gene_b.map(place)], 1e-6)
    assert edges[score].is_monotonic_decreasing
    assert edges.mi[edges[score] == 0].round(6).is_monotonic_decreasing
    for top in (10, 2000):
        assert network.edges(score=score, tolerance=tolerance, top=top).equals(edges[:top])
    best = network.edges(score=score, tolerance=tolerance, per_gene=1, around=[network.genes[50]])
    assert best[score].item() == pytest.approx(expected[50].max())


def test_each_tolerance_has_its_own_result(store):
    def kept(tolerance):
        return np.count_nonzero(daskgrn.open(store).matrix("aracne", tolerance=tolerance))

    assert kept(0) < kept(0.01) < kept(0.1)


@pytest.mark.parametrize(("score", "part"), [("aracne", "kept/1/2"), ("mrnet", "selections/c/4/1")])
def test_only_a_damaged_block_is_computed_again(store, score, part):
    first = daskgrn.open(store).matrix(score).to_numpy()
    (folder,) = store.glob(f"parts/derived/{score}*")
    (folder / part).write_bytes((folder / part).read_bytes()[:-9])
    before = {path: path.stat().st_ino for path in folder.glob("parts/done/*/*")}
    assert_array_equal(daskgrn.open(store).matrix(score), first)
    redone = [path.name for path, inode in before.items() if path.stat().st_ino != inode]
    assert len(before) > 1
    assert redone == [part.split("/")[-2]]


def test_mrnet_scores_do_not_depend_on_the_blocks(store):
    network = daskgrn.open(store)
    whole = selection_scores(network.scores["mi"].to_numpy(), range(GENES))
    assert_array_equal(network.row("mrnet", network.genes[74]), np.maximum(whole, whole.T)[74])


def test_refusals_leave_nothing_in_the_store(store, monkeypatch):
    monkeypatch.setattr(mrnet, "MOST_GENES", GENES - 1)
    network = daskgrn.open(store)
    with pytest.raises(InputError, match="limited to 74 genes, but there are 75"):
        network.edges(score="mrnet")
    with pytest.raises(InputError, match="0 or more"):
        network.edges(score="aracne", tolerance=-1)
    assert not [*store.glob("parts/derived/aracne*"), *store.glob("parts/derived/mrnet*")]


def test_the_command_writes_the_score_asked_for(store, capfd):
    main(["edges", str(store), "--score", "aracne", "--tolerance", "0.1", "--top", "1"])
    header, edge = (line.split("\t") for line in capfd.readouterr().out.splitlines())
    assert edge[header.index("aracne")] == edge[header.index("mi")]


@pytest.mark.parametrize("name", SETS)
def test_stored_runs_give_the_published_networks(shared_data, name):
    network = daskgrn.infer(shared_data / "gnw" / "expression" / f"{name}.txt")
    for score, tolerance in (("aracne", 0.1), ("mrnet", None)):
        expected = published(shared_data, name, score, network.genes)
        assert_allclose(network.matrix(score, tolerance=tolerance), expected, atol=1e-7)
