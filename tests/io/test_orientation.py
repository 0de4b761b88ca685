import itertools

import pytest

from daskgrn.errors import InputError
from daskgrn.io.names import as_names
from daskgrn.io.orientation import judge
from daskgrn.io.read import read_dataset
from tests.io.reading import EXPECTED, saved


def numbered(template, count=40):
    return [template.format(number) for number in range(1, count + 1)]


TELLING_GENES = {
    "human": ["CD3E", "MS4A1", "RPL13", "MT-CO1", "NKG7", "LYZ"],
    "mouse": ["Pou5f1", "Sox2", "Nanog", "Gata6", "0610007P14Rik"],
    "no known family": ["ABCA1", "BRD4", "NRXN1", "GRIN2B", "SNAP25", "APOE", "TREM2", "GFAP"],
    "fly": ["eve", "ftz", "hb", "Kr", "CG1234", "Act5C", "Ubx", "Hr38", "Obp99a"],
    "worm": ["unc-54", "lin-4", "daf-16", "elt-2", "pha-4", "ced-3", "mec-7", "egl-1"],
    "Ensembl": numbered("ENSDARG{:011}.3"),
    "Arabidopsis": numbered("AT1G{:05}"),
    "G1": numbered("G{}"),
    "gene_1": numbered("gene_{}"),
}
TELLING_CELLS = {
    "barcodes": [f"s1_{''.join(b) * 4}-1" for b in itertools.product("ACGT", repeat=3)],
    "cell_1": numbered("Cell{}"),
    "C1": numbered("C{}"),
    "runs": numbered("SRR10000{:02}"),
    "stages": ["2C", "4C", "8C", "ICM", "TE"] * 8,
    "cell types": ["CD4", "CD8", "NK", "B", "DC"] * 8,
    "times": ["0", "50", "100"] * 10,
    "pseudotimes": numbered("0.{}"),
    "wells": [f"{row}{column}" for row in "ABCDEFGH" for column in range(1, 13)],
}
SILENT = {
    "V1": numbered("V{}"),
    "numbers": numbered("{}"),
    "letters": list("ABCDE"),
    "contigs": numbered("TRINITY_DN{}_c0"),
    "templates": numbered("E14 0h {}"),
    "samples": ["WT1", "WT2", "KO1", "KO2", "HET1"],
    "words": ["Liver", "Brain", "Heart", "Lung"],
    "Entrez": ["7157", "672", "1956", "4609", "60", "2597"],
}


def verdicts(genes, cells):
    genes, cells = as_names(genes), as_names(cells)
    return judge(genes, cells)[0], judge(cells, genes)[0]


@pytest.mark.parametrize("genes", TELLING_GENES)
def test_genes_labels_decide(genes):
    for name, cells in (TELLING_CELLS | SILENT).items():
        if name not in ("Entrez", "samples"):
            assert verdicts(TELLING_GENES[genes], cells) == ("rows", "columns"), name


@pytest.mark.parametrize("cells", TELLING_CELLS)
def test_cells_labels_decide_unless_the_others_are_numbers_too(cells):
    for name, genes in SILENT.items():
        allowed = [("rows", "columns")] + [(None, None)] * (name == "numbers")
        assert verdicts(genes, TELLING_CELLS[cells]) in allowed, name


def test_labels_without_evidence_decide_nothing():
    for one, other in itertools.product(SILENT, repeat=2):
        if {one, other} != {"numbers", "samples"}:
            assert verdicts(SILENT[one], SILENT[other]) == (None, None)


def test_two_hints_that_agree_decide():
    assert verdicts(["ABCA1", "BRD4", "APOE"], SILENT["numbers"]) == ("rows", "columns")


def test_conflicting_labels_decide_nothing():
    cell_lines = ["HELA", "MCF7", "HEK293", "HCT116", "PC3"]
    assert verdicts(TELLING_GENES["human"], TELLING_GENES["mouse"]) == (None, None)
    assert verdicts(TELLING_CELLS["barcodes"], TELLING_CELLS["cell_1"]) == (None, None)
    assert verdicts(SILENT["Entrez"], cell_lines) == (None, None)


def test_the_corner_decides_but_yields_to_plain_labels():
    silent = as_names(SILENT["V1"])
    assert judge(silent, silent, "Gene ID")[0] == "rows"
    assert judge(silent, silent, "barcode")[0] == "columns"
    assert judge(silent, silent, "genes/cells")[0] is None
    assert judge(as_names(TELLING_CELLS["barcodes"]), silent, "gene")[0] == "columns"


def test_without_evidence_the_option_is_named_and_obeyed(tmp_path):
    path = saved(tmp_path, ",a,b,c\nx,1,2,3\ny,4,5,6\n")
    with pytest.raises(InputError, match="--genes-in rows or --genes-in columns"):
        read_dataset(path)
    assert list(read_dataset(path, genes_in="rows").layers["X"].genes) == ["x", "y"]
    assert list(read_dataset(path, genes_in="columns").layers["X"].genes) == ["a", "b", "c"]


def test_the_notes_give_the_orientation_and_doubt_an_unlikely_option(tmp_path):
    path = saved(tmp_path, EXPECTED.to_csv())
    assert read_dataset(path).notes[0].startswith("Genes are in columns: the row labels are barc")
    assert "although the row labels are barcodes" in read_dataset(path, genes_in="rows").notes[0]
