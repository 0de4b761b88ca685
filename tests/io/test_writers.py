import csv
import io

import igraph
import networkx
import numpy as np
import pandas as pd
import pytest

from daskgrn.io import writers
from daskgrn.io.atomic import output
from daskgrn.io.tables import read_edge_list

NAMES = ["=1+1", "@SUM(A1)", "-x", "'=y", 'a,"b"', "a;=1", "<b>&", "é", "NA", "a\tb"]
EDGES = pd.DataFrame(
    {
        "gene_a": pd.Categorical(NAMES[:-1], NAMES),
        "gene_b": NAMES[1:],
        "pidc": np.linspace(2, 0, 9, dtype=np.float32),
        "posterior": np.full(9, np.nan, np.float32),
        "sign": np.array([1, -1, 0] * 3, np.int8),
    }
)
BATCHES = [EDGES[:4], EDGES[4:4], EDGES[4:]]


@pytest.fixture(autouse=True, params=[0, np.inf], ids=["compiled", "plain"])
def _both_formatters(request, monkeypatch):
    monkeypatch.setattr(writers, "WORTH_COMPILING", request.param)


def written(numbers, precise=True):
    stream = io.BytesIO()
    writers.write_delimited(
        [pd.DataFrame({"x": numbers})], stream, ",", header=False, precise=precise
    )
    return stream.getvalue().decode().splitlines()


def test_any_float32_reads_back_exactly():
    numbers = np.random.default_rng(0).integers(0, 2**32, 50_000, np.uint32).view(np.float32)
    numbers = np.r_[numbers[np.isfinite(numbers)], np.float32(10.0 ** np.arange(-44, 38))]
    np.testing.assert_array_equal(np.array(written(numbers), float).astype(np.float32), numbers)


def test_any_float64_keeps_fifteen_digits_or_seven():
    numbers = np.random.default_rng(0).integers(0, 2**64, 20_000, np.uint64).view(float)
    numbers = np.r_[numbers[np.isfinite(numbers)], 5e-324]
    np.testing.assert_allclose(np.array(written(numbers), float), numbers, rtol=6e-15)
    assert written(numbers, precise=False) == [f"{number:.7g}" for number in numbers]


def test_numbers_are_short():
    numbers = [0, 1, -1, 2, 0.1, 1500, 0.00025, 1e-5, -2.5e20, 123456.7, np.inf, -np.inf]
    for dtype in (np.float32, np.float64):
        assert written(np.array([*numbers, np.nan], dtype)) == [*(f"{n:.7g}" for n in numbers), ""]


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.tsv.gz", "a.bz2", "a.xz", "a.zst"])
def test_text_reads_back_with_the_same_names(tmp_path, name):
    with output(tmp_path / name) as stream:
        assert writers.write_delimited(BATCHES, stream, "," if "csv" in name else "\t") == 9
    edges = read_edge_list(tmp_path / name)
    assert edges.to_numpy().tolist() == EDGES.iloc[:, :3].to_numpy().tolist()


def test_no_field_of_a_spreadsheet_export_is_a_formula():
    table, matrix = io.BytesIO(), io.BytesIO()
    writers.write_delimited(BATCHES, table, ",")
    writers.write_matrix([np.eye(10)[:3], np.eye(10)[3:]], np.array(NAMES), matrix, ",")
    table, matrix = (list(csv.reader(io.StringIO(s.getvalue().decode()))) for s in (table, matrix))
    shown = ["'=1+1", "'@SUM(A1)", "'-x", "''=y", *NAMES[4:]]
    assert [row[0] for row in table[1:]] == shown[:-1]
    assert matrix[0][1:] == [row[0] for row in matrix[1:]] == shown
    np.testing.assert_array_equal(np.array([row[1:] for row in matrix[1:]], float), np.eye(10))


def test_parquet_keeps_types_and_settings(tmp_path):
    with output(tmp_path / "a.parquet") as stream:
        writers.write_parquet(BATCHES, stream, {"context": "gamma"})
    found = pd.read_parquet(tmp_path / "a.parquet")
    assert found.attrs == {"daskgrn": {"context": "gamma"}}
    assert found.iloc[:, :2].to_numpy().tolist() == EDGES.iloc[:, :2].to_numpy().tolist()
    assert found.iloc[:, 2:].equals(EDGES.iloc[:, 2:])


def test_graphml_is_read_by_networkx_and_igraph(tmp_path):
    with output(path := tmp_path / "a.graphml") as stream:
        writers.write_graphml(BATCHES, stream)
    graph = networkx.read_graphml(path)
    assert (sorted(graph), graph.is_directed()) == (sorted(NAMES), False)
    assert graph.edges["<b>&", "é"] == {"pidc": 0.5, "sign": 1}
    other = igraph.Graph.Read_GraphML(str(path))
    assert (sorted(other.vs["name"]), other.es["pidc"]) == (sorted(NAMES), list(EDGES["pidc"]))


def test_batches_are_written_as_they_come():
    stream, behind = io.BytesIO(), []

    def batches():
        for number in range(40):
            behind.append(number - stream.getvalue().count(b"\n"))
            yield EDGES[:1]

    writers.write_delimited(batches(), stream, ",", header=False)
    assert max(behind) <= 5
