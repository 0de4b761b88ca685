import gzip
import io

import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite

from daskgrn.errors import InputError
from daskgrn.io.read import read_dataset
from tests.io.reading import CELLS, EXPECTED, GENES, assert_reads, frame

IDS = [f"ENSG0000000000{at}" for at in range(4)]


def write_10x(folder, prefix="", suffix="", features=None, stem="genes"):
    folder.mkdir(parents=True, exist_ok=True)
    mmwrite(matrix := io.BytesIO(), sparse.coo_array(EXPECTED.T.to_numpy()))
    rows = features or zip(IDS, GENES, strict=True)
    files = {
        "matrix.mtx": matrix.getvalue(),
        f"{stem}.tsv": "".join("\t".join(row) + "\n" for row in rows).encode(),
        "barcodes.tsv": "\n".join(CELLS).encode(),
    }
    for name, data in files.items():
        (folder / f"{prefix}{name}{suffix}").write_bytes(gzip.compress(data) if suffix else data)
    return folder


@pytest.mark.parametrize("prefix", ["", "GSM1_day.2_", "GSM1."])
@pytest.mark.parametrize(("suffix", "stem"), [("", "genes"), (".gz", "features")])
def test_a_folder_gives_symbols_and_ids(tmp_path, prefix, suffix, stem):
    assert_reads(write_10x(tmp_path, prefix, suffix, stem=stem))
    assert list(read_dataset(tmp_path).layers["X"].gene_ids) == IDS


def test_one_sample_among_several_is_chosen_by_its_matrix_file(tmp_path):
    write_10x(tmp_path, "a_", features=[[name] for name in "wxyz"])
    write_10x(tmp_path, "b_")
    with pytest.raises(InputError, match=r"several matrices .a_matrix.mtx, b_matrix.mtx"):
        read_dataset(tmp_path)
    assert_reads(tmp_path / "b_matrix.mtx")


def test_only_gene_expression_is_kept(tmp_path):
    kinds = ["Gene Expression", "Antibody Capture", "Gene Expression", "Gene Expression"]
    write_10x(tmp_path, features=zip(IDS, GENES, kinds, strict=True))
    assert_reads(tmp_path, EXPECTED.drop(columns="Gata4"))
    assert "Antibody Capture" in read_dataset(tmp_path).notes[0]


def test_several_genomes_get_a_choice(tmp_path):
    write_10x(tmp_path / "v2" / "hg19", features=[[name] for name in "wxyz"])
    write_10x(tmp_path / "v2" / "mm10")
    prefixes = ["hg19_", "hg19_", "mm10___", "mm10___"]
    rows = [(p + i, p + gene) for p, i, gene in zip(prefixes, IDS, GENES, strict=True)]
    write_10x(tmp_path / "v3", features=rows)
    for folder, expected in (("v2", EXPECTED), ("v3", EXPECTED.iloc[:, 2:])):
        with pytest.raises(InputError, match=r"\(hg19, mm10\); choose one with --genome"):
            read_dataset(tmp_path / folder)
        with pytest.raises(InputError, match="no genome rn6"):
            read_dataset(tmp_path / folder, genome="rn6")
        assert_reads(tmp_path / folder, expected, genome="mm10")


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("barcodes.tsv", lambda text: text.rpartition("\n")[0], "4 genes and 2 cells"),
        ("barcodes.tsv", None, "no barcodes.tsv"),
        ("matrix.mtx", None, "holds no matrix.mtx"),
        ("matrix.mtx", lambda text: text[:-20], "cannot read matrix.mtx"),
        ("matrix.mtx", lambda text: "", "cannot read matrix.mtx"),
    ],
)
def test_a_broken_folder_is_explained(tmp_path, file, change, message):
    path = write_10x(tmp_path) / file
    path.write_text(change(path.read_text())) if change else path.unlink()
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("folder", "file", "options"),
    [
        ("1.2.0/filtered_gene_bc_matrices", "1.2.0/filtered_gene_bc_matrices_h5.h5", {}),
        ("1.2.0/filtered_gene_bc_matrices", "1.2.0/multiple_genomes.h5", {"genome": "hg19_chr21"}),
        ("3.0.0/filtered_feature_bc_matrix", "3.0.0/filtered_feature_bc_matrix.h5", {}),
    ],
)
def test_hdf5_equals_its_folder(shared_data, folder, file, options):
    root = shared_data / "formats" / "10x"
    assert_reads(root / file, frame(root / folder, step=500), step=500, **options)


def test_pbmc3k_equals_its_h5ad(shared_data):
    folder, h5ad = (
        read_dataset(shared_data / "pbmc3k" / name).layers["X"]
        for name in ("hg19", "pbmc3k_counts.h5ad")
    )
    np.testing.assert_array_equal(folder.genes, h5ad.genes)
    np.testing.assert_array_equal(folder.gene_ids, h5ad.gene_ids)
    assert folder.matrix.shape == (2700, 32738)
    assert (folder.matrix.read(0, 2700) != h5ad.matrix.read(0, 2700)).nnz == 0
