import pandas as pd
import pytest

from daskgrn.errors import InputError
from daskgrn.io.tables import read_edge_list, read_metadata, read_names
from tests.io.reading import CELLS, SPELLINGS, saved

EDGES = [["Sox2", "NA", 2.5], ["1-Mar", "Actb", 0.25], ["Sox2", "Actb", -1.0]]
EDGE_TEXT = "".join(f"{a},{b},{value}\n" for a, b, value in EDGES)
LABELS = "Actb,control\nNA,core factor\nSox2,control\n"


@pytest.mark.parametrize("header", ["", "TF,target,importance\n", "a,b,w\n"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_edges(tmp_path, header, spelling):
    edges = read_edge_list(saved(tmp_path, SPELLINGS[spelling](header + EDGE_TEXT)))
    assert edges.to_numpy().tolist() == EDGES


@pytest.mark.parametrize("header", ["", "gene,role\n", ",role\n", "role\n"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_metadata(tmp_path, header, spelling):
    labels = read_metadata(saved(tmp_path, SPELLINGS[spelling](header + LABELS)))
    assert labels.iloc[:, 0].to_dict() == dict(line.split(",") for line in LABELS.splitlines())
    assert not header or list(labels.columns) == ["role"]


@pytest.mark.parametrize(
    "text",
    [
        "Sox2\nNA\n1-Mar\n",
        "\ufeffSox2 \r\r  NA\r1-Mar",
        "# my genes\nGene symbol\nSox2\nNA\n\n1-Mar\n",
        "Sox2, NA, 1-Mar\n",
        "Sox2 NA 1-Mar\n",
        "Sox2,NA\n1-Mar\n",
        "Sox2,\nNA,\n1-Mar,\n",
        '"","x"\n"1","Sox2"\n"2","NA"\n"3","1-Mar"\n',
        '"x"\n"1" "Sox2"\n"2" "NA"\n"3" "1-Mar"\n',
        "rank;gene\n1;Sox2\n2;NA\n3;1-Mar\n",
        "Sox2\t0.5\nNA\t0.25\n1-Mar\t1\n",
    ],
)
def test_lists_are_read_as_people_write_them(tmp_path, text):
    assert read_names(saved(tmp_path, text)) == ["Sox2", "NA", "1-Mar"]


def test_names_in_a_list_may_hold_spaces(tmp_path):
    assert read_names(saved(tmp_path, "E14 0h 2B\nE14 0h 2C\n")) == ["E14 0h 2B", "E14 0h 2C"]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Gene1,Gene2\nSox2,Actb\n", ["Sox2", "Actb"]),
        ("Gene1,Gene2\nGene3,Gene1\n", ["Gene1", "Gene2"]),
        ("Gene1,Gene2,Type\nSox2,Actb,+\n", ["Sox2", "Actb"]),
        ("Gene1,Gene2,Type\nGene3,Gene1,+\n", ["Gene3", "Gene1"]),
        ("AATF,BAX,Repression,22909821\nAATF,MYC,Unknown,17157788\n", ["AATF", "BAX"]),
        ("7157,672,1\n60,672,0\n", ["7157", "672", 1]),
        ("score,target,regulator\n3,Actb,Sox2\n", ["Sox2", "Actb", 3]),
        (",TF,target,rho,importance\n0,Sox2,Actb,0.1,3\n", ["Sox2", "Actb", 3]),
        ('"from" "to" "w"\n"1" "Sox2" "Actb" 3\n"2" "Sox2" "Myc" 2\n', ["Sox2", "Actb", 3]),
        ("gene_a,gene_b,pidc,mi\nSox2,Actb,1,0.5\nSox2,Myc,2,0.25\n", ["Sox2", "Actb", 0.5]),
    ],
)
def test_an_edges_columns_are_found(tmp_path, text, first):
    assert read_edge_list(saved(tmp_path, text)).iloc[0].tolist() == first


def test_the_value_column_can_be_chosen_or_made_of_words(tmp_path):
    path = saved(tmp_path, "TF,target,mode,mi,z\nSox2,Actb,Up,1,5\nSox2,Myc,down,2,6\n")
    edges = read_edge_list(path, column="Z")
    assert (list(edges["value"]), edges.attrs["headings"]) == ([5, 6], ["TF", "target", "z"])
    signs = read_edge_list(path, column="mode", words={"up": 1, "down": -1})
    assert list(signs["value"]) == [1, -1]
    with pytest.raises(InputError, match="no column puc; it has: mode, mi, z"):
        read_edge_list(path, column="puc")


def test_parquet_and_frames_give_the_same_edges(tmp_path):
    table = pd.DataFrame(EDGES, columns=["gene_a", "gene_b", "pidc"]).astype({"gene_a": "category"})
    table.to_parquet(tmp_path / "edges.parquet")
    for source in (table, table.set_index(["gene_a", "gene_b"]), tmp_path / "edges.parquet"):
        assert read_edge_list(source).to_numpy().tolist() == EDGES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("G1,G2,high\nG3,G2,0\nG4,G2,1\n", "line 1: 'high' is not a finite number"),
        ("G1,G2\nG3,G2,0\nG4,G2,1\n", "line 1: a missing value"),
        ("G1,G2,1\n\nG3,,0\n", "line 3: an edge lacks a gene"),
        ("G1,G2,1\nG3,G2,0,7\nG4,G2,1\n", "line 2 .'G3'.: 4 fields where 3"),
        ("G1\nG2\n", "has one column"),
        ("G1,0.5\nG2,0.25\n", "scores where genes should be"),
    ],
)
def test_a_faulty_edge_list_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_edge_list(saved(tmp_path, text))


def test_metadata_is_keyed_by_the_column_of_names(tmp_path):
    table = pd.DataFrame({"barcode": CELLS, "kind": ["B", None, "B"], "day": [1, 2, 2]})
    texts = [table.to_csv(), table.to_csv(index=False), table.iloc[:, ::-1].to_csv(index=False)]
    paths = [saved(tmp_path, text, f"{at}.csv") for at, text in enumerate(texts)]
    for source in (*paths, table, table.set_index("barcode")):
        found = read_metadata(source)
        assert list(found.index) == CELLS
        assert found.to_dict("list") == {"kind": ["B", "", "B"], "day": ["1", "2", "2"]}


def test_public_tables_keep_their_first_row(shared_data):
    labels = read_metadata(shared_data / "stumpf2017" / "GeneClass.txt")
    assert labels.loc["Actb", "column2"] == "Loading Control"
    assert read_metadata(shared_data / "pbmc3k" / "cell_types.tsv").shape == (2700, 1)
    assert read_names(shared_data / "tfs" / "hs_hgnc_tfs.txt")[0] == "HOXA9"
    truth = read_edge_list(shared_data / "gnw" / "truth" / "50_ecoli1.tsv")
    assert truth.iloc[0].tolist() == ["G1", "G2", 1]
    pairs = read_edge_list(shared_data / "stumpf2017" / "pid_networks_pairs.csv")
    assert len(pairs) == 74 * 73 // 2
