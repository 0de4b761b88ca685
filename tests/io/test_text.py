import bz2
import gzip
import lzma
import os
import threading
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from daskgrn.errors import InputError
from daskgrn.io import text as text_module
from daskgrn.io.read import read_dataset
from tests.io.reading import CELLS, EXPECTED, GENES, SPELLINGS, assert_reads, frame, saved

GENE_ROWS = EXPECTED.T.to_csv(lineterminator="\n")
LAYOUTS = {
    "genes in rows": GENE_ROWS,
    "cells in rows": EXPECTED.to_csv(lineterminator="\n"),
    "named corner": "gene" + GENE_ROWS,
    "no corner": GENE_ROWS[1:],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_matrix(tmp_path, layout, spelling):
    assert_reads(saved(tmp_path, SPELLINGS[spelling](LAYOUTS[layout])))


@pytest.mark.parametrize(
    "text",
    [
        EXPECTED.T.to_string(),
        "#gene" + GENE_ROWS,
        "# " + EXPECTED.T.to_csv(sep=" ", index_label="gene"),
        EXPECTED.T.to_csv(sep=" ", decimal=",", index_label="gene"),
        "Counts, batch one, final\n" + EXPECTED.to_csv(),
        EXPECTED.T.assign(Length=[900, 1200, 450, 80]).to_csv(),
        "Exported,2024-05-01\nBy,the core facility\n" + GENE_ROWS,
        ",Day 1,,Day 2\n" + GENE_ROWS,
        GENE_ROWS + "Total,3.5,8.375,1204.25\n",
        EXPECTED.T.reset_index(names="gene")[[*CELLS, "gene"]].to_csv(index=False),
    ],
    ids=range(10),
)
def test_what_surrounds_the_numbers_is_not_read_as_data(tmp_path, text):
    assert_reads(saved(tmp_path, text))


@pytest.mark.parametrize("suffix", [".gz", ".GZ", ".bz2", ".xz", ".zst", ".zip"])
def test_compressed_text_is_read(tmp_path, suffix):
    path, data = tmp_path / f"counts [1].csv{suffix}", GENE_ROWS.encode()
    if suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("counts.csv", data)
    elif suffix == ".zst":
        path.write_bytes(pa.compress(data, "zstd", asbytes=True))
    else:
        path.write_bytes({".gz": gzip, ".bz2": bz2, ".xz": lzma}[suffix.lower()].compress(data))
    assert_reads(path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[GENE_ROWS], daemon=True).start()
    assert_reads(pipe)


@given(arrays(float, (5, 3), elements=st.floats(allow_nan=False, allow_infinity=False)))
def test_numbers_are_read_to_the_last_bit(tmp_path_factory, numbers):
    numbers[0, 0] = 2**24 + 1
    table = pd.DataFrame(numbers, [f"cell{at}" for at in range(5)], GENES[:3])
    assert_reads(saved(tmp_path_factory.mktemp("bits"), table.to_csv()), table)


def test_names_that_look_like_other_things_stay_names(tmp_path):
    names = ["NA", "1-Mar", "2-Sep", "nan", "007", "TRUE", "a,b", 'say "x"', "Sox2", "2310009E13"]
    table = pd.DataFrame(np.arange(30).reshape(3, 10), CELLS, names)
    assert_reads(saved(tmp_path, table.T.to_csv()), table)
    assert_reads(saved(tmp_path, table.to_csv()), table)


def test_repeated_genes_are_made_unique_and_noted(tmp_path):
    dataset = read_dataset(saved(tmp_path, GENE_ROWS.replace("Nanog", "Sox2")))
    assert list(dataset.layers["X"].genes) == ["Actb", "Gata4", "Sox2", "Sox2-1"]
    assert "Repeated gene names were made unique: Sox2-1." in dataset.notes


def test_tables_without_a_header_or_labels_lose_no_numbers(tmp_path):
    no_header = frame(saved(tmp_path, EXPECTED.T.to_csv(header=False)))
    no_labels = frame(saved(tmp_path, EXPECTED.to_csv(index=False)))
    bare = frame(saved(tmp_path, EXPECTED.to_csv(index=False, header=False)), genes_in="columns")
    assert list(no_header.columns) == list(no_labels.columns) == GENES
    for found in (no_header, no_labels, bare):
        np.testing.assert_array_equal(found, EXPECTED)


def test_numeric_gene_ids_are_labels(tmp_path):
    table = EXPECTED.set_axis(["7157", "60", "1956", "672"], axis=1)
    for upright in (table, table.T):
        assert_reads(saved(tmp_path, upright.to_csv(index_label="NCBI")), table)


def test_a_header_of_times_is_not_a_gene(tmp_path):
    text = "t,0,0,5,5,10,20\nG1,1,0,2,0,3,1\nG2,0,0,2,1,1,1\nG3,4,0,2,0,0,1\n"
    assert list(frame(saved(tmp_path, text)).columns) == ["G1", "G2", "G3"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",0.25", ",", f"line 3, gene Gata4, cell {CELLS[1]}: a missing value"),
        (",0.25", ",NA", f"line 3, gene Gata4, cell {CELLS[1]}: a missing value .'NA'"),
        ("1.5", "NaN", f"line 2, gene Actb, cell {CELLS[0]}: a missing value"),
        (",0.25", ",inf", "line 3, gene Gata4, .*'inf' is not a finite number"),
        ("1.5", "high", "line 2, gene Actb, .*'high' is not a finite number"),
        ("1200.25", '"1,200.25"', "line 2, .*thousands separators"),
        (",0.25", ',"0,25"', "some numbers have a comma"),
        ("0.25,", "", "line 3 .'Gata4'.: 3 fields where 4 are expected"),
        (",0.25", ",0,25", "line 3 .'Gata4'.: 5 fields where 4 are expected"),
        ("1.5,", "", "line 2 .'Actb'.: 3 fields"),
        ("Sox2", '"Sox2', "line 4: a quote is not closed"),
        ("Actb", "type,B,T,B\nActb", "line 2: a second row of text"),
        (f",{CELLS[0]}", "gene", "line 1: 3 fields where the rows below have 4"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message) as error:
        read_dataset(saved(tmp_path, GENE_ROWS.replace(old, new)))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("thousand", ["1,500", "1.500"])
def test_a_mark_that_could_group_thousands_is_refused(tmp_path, thousand):
    with pytest.raises(InputError, match="decimals or for thousands"):
        read_dataset(saved(tmp_path, f"gene;a;b\nActb;{thousand};3\nSox2;12;7\n"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"\n,,\n", "is empty"),
        ("a.csv", b"gene,c1,c2\n", "header but no rows"),
        ("a.csv", b"Actb\nSox2\n", "no columns of numbers"),
        ("a.csv", GENE_ROWS.encode("utf-16"), "not UTF-8"),
        ("a.csv.gz", gzip.compress(GENE_ROWS.encode(), mtime=0)[:-20], "cannot read a.csv.gz"),
        ("a.xlsx", b"PK", "save the sheet as CSV"),
        ("a.rds", b"X", "is an R object"),
        ("a.h5ad", b"text", "cannot read a.h5ad as HDF5"),
        ("a.parquet", b"text", "cannot read a.parquet as Parquet"),
    ],
)
def test_an_unusable_file_is_explained(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path / name)


def test_a_text_column_is_named_and_can_become_metadata(tmp_path):
    path = saved(tmp_path, EXPECTED.assign(kind=["B", "T", "B"]).to_csv())
    with pytest.raises(InputError, match=r"such as 'B', in column kind.*--drop-columns kind$"):
        read_dataset(path)
    assert_reads(path, drop_columns=["Kind"])
    assert list(read_dataset(path, drop_columns=["kind"]).obs["kind"]) == ["B", "T", "B"]
    with pytest.raises(InputError, match="no column sort for --drop-columns"):
        read_dataset(path, drop_columns=["sort"])


def test_a_second_column_of_names_can_name_the_genes(tmp_path):
    ids = [f"ENSG0000000000{at}" for at in range(4)]
    table = EXPECTED.T.reset_index(names="symbol").set_axis(ids)
    path = saved(tmp_path, table.to_csv())
    with pytest.raises(InputError, match="--gene-names"):
        read_dataset(path)
    assert_reads(path, gene_names="symbol")
    assert list(read_dataset(path, gene_names="symbol").layers["X"].gene_ids) == ids


def test_pieces_join_up_and_faults_keep_their_line(tmp_path, monkeypatch):
    monkeypatch.setattr(text_module, "_CHUNK_CHARACTERS", 50)
    monkeypatch.setattr(text_module, "_CHARACTERS_PER_COLUMN", 1)
    counts = np.random.default_rng(0).poisson(1, (3, 400)).astype(float)
    counts[1, 390] = 0.1
    table = pd.DataFrame(counts, CELLS, [f"gene{at}" for at in range(400)])
    text = table.T.to_csv(lineterminator="\n").replace("\n", "\n\n")
    assert_reads(saved(tmp_path, text), table, step=150)
    with pytest.raises(InputError, match=f"line 783, gene gene390, cell {CELLS[1]}"):
        read_dataset(saved(tmp_path, text.replace(",0.1,", ",x,")))


@pytest.mark.parametrize(
    ("name", "separator", "genes_in"),
    [
        ("gnw/expression/50_ecoli1_small.txt", "\t", "rows"),
        ("stumpf2017/expression_74genes.tsv", "\t", "rows"),
        ("beeline/hHep_TFs500/ExpressionData.csv.gz", ",", "rows"),
        ("beeline/mDC_TFs500/ExpressionData.csv.gz", ",", "rows"),
        ("beeline/mHSC-L_TFs500/ExpressionData.csv.gz", ",", "rows"),
        ("guo2010/guo_qpcr.csv", ",", "columns"),
        ("formats/r_text/seurat_pbmc_raw.txt", "\t", "rows"),
    ],
)
def test_public_matrices_read_as_pandas_reads_them_either_way_up(
    shared_data, tmp_path, name, separator, genes_in
):
    path = shared_data / name
    table = pd.read_csv(path, sep=separator, index_col=0, dtype=str)
    table = table.T if genes_in == "rows" else table
    found = frame(path, step=500)
    assert list(found.columns) == list(table.columns)
    np.testing.assert_array_equal(found, table.map(float))
    part = found.iloc[:100, :40]
    assert_reads(saved(tmp_path, (part if genes_in == "rows" else part.T).to_csv()), part, step=50)
