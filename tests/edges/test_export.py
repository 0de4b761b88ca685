import io
import subprocess
import sys

import anndata
import networkx
import numpy as np
import pandas as pd
import pytest

import daskgrn
from daskgrn.cli.main import main
from daskgrn.edges import ranking
from daskgrn.io import writers
from daskgrn.io.tables import read_edge_list

GENES = ["=HYPERLINK(1)", "<b>", "NA", *(f"gene{number}" for number in range(3, 120))]
PAIRS = 120 * 119 // 2
REGULATORS = ["gene4", "gene5", "NA", "gene77"]


@pytest.fixture(scope="module")
def data():
    """Noise, with a few pairs so close that their PIDC rounds to 2."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(2, (400, len(GENES)))
    for gene in range(0, 12, 2):
        counts[:, gene + 1] = counts[:, gene] + (rng.random(400) < 0.02 * gene)
    return pd.DataFrame(counts, [f"cell{number}" for number in range(400)], GENES)


@pytest.fixture(scope="module")
def store(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("export") / "run.zarr"
    daskgrn.infer(data, path, context="gaussian", discretizer="discrete", adjust="none")
    return path


@pytest.fixture(scope="module")
def network(store):
    return daskgrn.open(store)


@pytest.fixture
def edges(store, capsys):
    def run(*arguments, status=0, store=store):
        capsys.readouterr()
        assert main(["edges", str(store), *map(str, arguments)]) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def regulators(tmp_path):
    (path := tmp_path / "tfs.txt").write_text("\n".join(REGULATORS))
    return path


def table(text, sep="\t", **options):
    return pd.read_csv(io.StringIO(text), sep=sep, keep_default_na=False, **options)


def pairs(frame):
    return frame.iloc[:, :2].to_numpy().tolist()


@pytest.mark.parametrize("name", ["e.tsv", "e.txt", "e.CSV", "e.csv.gz", "e.parquet"])
def test_a_table_reads_back_as_the_python_api_gives_it(edges, network, tmp_path, name):
    assert "Wrote 300 rows" in edges("--top", 300, "-o", tmp_path / name).err
    expected, found = network.edges(top=300), read_edge_list(tmp_path / name, column="puc")
    assert pairs(found) == pairs(expected)
    np.testing.assert_array_equal(found["value"].astype(np.float32), expected["puc"])


def test_the_suffix_chooses_the_format_and_formulas_stay_text(edges, tmp_path):
    edges("--top", 20, "-o", tmp_path / "e.csv")
    text = (tmp_path / "e.csv").read_text()
    assert text.startswith("gene_a,gene_b,pidc,puc,mi,z,posterior,")
    assert "\n'=HYPERLINK(1),<b>," in text
    assert edges("--top", 20).out == text.replace(",", "\t")


def test_parquet_carries_the_settings_but_no_folder(edges, regulators, tmp_path):
    edges("--top", 5, "--regulators", regulators, "-o", tmp_path / "e.parquet")
    about = pd.read_parquet(tmp_path / "e.parquet").attrs["daskgrn"]
    assert (about["settings"]["context"], about["cells"]) == ("gaussian", 400)
    assert about["selection"] == {"top": 5, "all": False, "regulators": "tfs.txt", "score": "pidc"}


def test_graphml_equals_the_networkx_graph(edges, network, tmp_path):
    edges("--top", 40, "-o", tmp_path / "e.graphml")
    read, made = networkx.read_graphml(tmp_path / "e.graphml"), network.to_networkx(top=40)
    assert (set(read), len(read.edges), len(made.edges)) == (set(made), 40, 40)
    for a, b, mi in made.edges(data="mi"):
        assert read.edges[a, b]["mi"] == pytest.approx(mi)


@pytest.mark.parametrize("score", ["pidc", "z", "mi"])
def test_beeline_gets_every_pair_both_ways_with_positive_weights_in_order(edges, network, score):
    found = table(edges("--format", "beeline", "--score", score).out)
    expected = pairs(network.edges(all=True, score=score))
    assert list(found.columns) == ["Gene1", "Gene2", "EdgeWeight"]
    assert pairs(found[::2]) == expected == [pair[::-1] for pair in pairs(found[1::2])]
    assert found["EdgeWeight"].is_monotonic_decreasing
    assert found["EdgeWeight"].min() >= 0


def test_weights_do_not_tie_where_pidc_does(edges, network):
    pidc = network.edges(all=True)["pidc"]
    assert (pidc[:4] == 2).all()
    beeline = table(edges("--format", "beeline").out)["EdgeWeight"][::2]
    julia = table(edges("--format", "networkinference").out, header=None)[2][::2]
    assert beeline[:50].round(6).is_unique
    assert julia[:50].is_unique
    assert julia.is_monotonic_decreasing
    np.testing.assert_allclose(2 - 2 * 10.0**-beeline, pidc, atol=1e-6)
    np.testing.assert_allclose(julia, pidc, atol=1e-4)


@pytest.mark.parametrize("listed", [True, False])
def test_pyscenic_gets_exactly_each_targets_best_regulators(edges, regulators, listed):
    option = ["--regulators", regulators] * listed
    every = table(edges("--format", "beeline", *option).out)
    found = table(edges("--format", "pyscenic", "--per-gene", 2, *option).out, ",")
    assert list(found.columns) == ["TF", "target", "importance"]
    assert set(every["Gene1"]) == set(REGULATORS if listed else GENES)
    assert pairs(found) == pairs(every.groupby("Gene2").head(2))


def test_pyscenic_gets_fifty_regulators_by_default_and_the_suffixs_separator(edges, tmp_path):
    said = edges("--format", "pyscenic", "-o", tmp_path / "adj.tsv").err
    assert "best 50 regulators" in said
    assert set(table((tmp_path / "adj.tsv").read_text())["target"].value_counts()) == {50}


def test_the_matrix_equals_the_lazy_one(edges, network, regulators):
    whole = table(edges("--format", "matrix").out, index_col=0)
    assert list(whole.index) == list(whole.columns) == ["'=HYPERLINK(1)", *GENES[1:]]
    np.testing.assert_array_equal(whole.to_numpy(np.float32), network.scores["pidc"])
    part = table(edges("--format", "matrix", "--among", regulators).out, index_col=0)
    assert set(part.index) == set(REGULATORS)
    np.testing.assert_array_equal(part, whole.loc[part.index, part.index])


@pytest.mark.parametrize("format", ["tsv", "pyscenic"])
def test_sorting_on_disk_changes_nothing(edges, monkeypatch, format):
    in_memory = edges("--per-gene", 100, "--format", format).out, edges("--all").out
    monkeypatch.setattr(ranking, "_IN_MEMORY", 500)
    monkeypatch.setattr(ranking, "_BATCH", 300)
    assert (edges("--per-gene", 100, "--format", format).out, edges("--all").out) == in_memory
    assert in_memory[1].count("\n") == PAIRS + 1


@pytest.mark.parametrize("name", ["e.tsv", "e.parquet", "e.graphml"])
def test_an_empty_selection_is_a_valid_file_and_is_explained(edges, tmp_path, name):
    (one := tmp_path / "one.txt").write_text("gene5")
    assert "No edge passes" in edges("--all", "--among", one, "-o", tmp_path / name).err
    read = networkx.read_graphml if "graphml" in name else read_edge_list
    assert len(read(tmp_path / name)) == 0


def test_a_failure_leaves_the_old_file(edges, tmp_path, monkeypatch):
    def full_disk(batches, stream, *_):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(writers, "write_delimited", full_disk)
    (tmp_path / "e.tsv").write_text("old")
    assert "No space left" in edges("-o", tmp_path / "e.tsv", status=2).err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "matrix", "--top", 5], "leave out --top"),
        (["-o", "e.xlsx"], "Cannot write .xlsx"),
        (["-o", "absent/e.tsv"], "folder does not exist"),
        (["--group", "B"], "no groups"),
    ],
)
def test_a_mistake_gets_one_line(edges, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (line,) = edges(*arguments, status=2).err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


def test_a_reader_that_stops_early_causes_no_message(store):
    command = "import sys; from daskgrn.cli.main import main; sys.exit(main())"
    arguments = [sys.executable, "-c", command, "edges", store, "--all"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"gene_a")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_groups_share_one_table_or_are_picked(edges, data, tmp_path):
    labels = pd.DataFrame({"kind": ["early", "=late"] * 200}, index=data.index)
    path = tmp_path / "groups.zarr"
    groups = daskgrn.infer(data.iloc[:, :20], path, cell_metadata=labels, group_by="kind")
    found = table(edges("--top", 3, store=path).out)
    assert found.columns[-1] == "group"
    assert found["group"].value_counts().to_dict() == {"early": 3, "'=late": 3}
    edges("--top", 3, "-o", tmp_path / "e.parquet", store=path)
    stored = pd.read_parquet(tmp_path / "e.parquet")
    assert pairs(stored[stored["group"] == "early"]) == pairs(groups["early"].edges(top=3))
    assert set(stored.attrs["daskgrn"]["groups"]) == {"early", "=late"}
    assert "--group" in edges("--format", "beeline", store=path, status=2).err
    assert len(table(edges("--format", "beeline", "--group", "early", store=path).out)) == 380


def test_the_sparse_matrix_holds_the_selected_scores(network):
    matrix = network.to_sparse(top=30, score="mi")
    dense = network.scores["mi"].to_numpy()
    np.testing.assert_array_equal(matrix.toarray(), dense * (dense >= np.sort(dense, None)[-60]))


def test_varp_follows_the_anndatas_own_genes(network):
    adata = anndata.AnnData(np.zeros((2, 4)), var=pd.DataFrame(index=["gene5", "x", "GENE4", "NA"]))
    network.to_anndata(adata, key="net", top=6, score="mi")
    expected = np.zeros((4, 4))
    expected[0, 2] = expected[2, 0] = network.pairs(["gene4"], ["gene5"])["mi"][0]
    np.testing.assert_array_equal(adata.varp["net"].toarray(), expected)
    with pytest.raises(daskgrn.InputError, match="None of the AnnData's genes"):
        network.to_anndata(adata[:, [1]].copy())
