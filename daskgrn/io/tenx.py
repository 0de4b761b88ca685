"""10x Genomics' matrices: folders of Matrix Market and name files, and HDF5."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from daskgrn.errors import InputError
from daskgrn.io.dataset import Dataset, Matrix
from daskgrn.io.delimited import open_table
from daskgrn.io.headings import heads_labels
from daskgrn.io.labelled import plain_dataset
from daskgrn.io.location import Location
from daskgrn.io.matrices import SomeGenes, in_memory
from daskgrn.io.names import NameIndex, as_names, printable, some
from daskgrn.io.stored import Container, is_group, stored_sparse

_COMPRESSED = r"(\.(gz|bz2|xz|zst|zip))?"
_MATRIX = re.compile(rf"(?!\.)(.*?)(matrix|counts?)?\.mtx{_COMPRESSED}", re.IGNORECASE)
# With several genomes, Cell Ranger puts the genome's name before each id.
_GENOME_PREFIX = re.compile(r"(.+?)_+ENS[A-Z]*G\d")
_EXPRESSION = "Gene Expression"


def read_folder(path: Path, *, genome: str | None) -> Dataset:
    """Read a folder, or the set of files that one .mtx file belongs to."""
    matrix_file = path
    if path.is_dir():
        matrix_file, genome = _find_matrix(path, genome)
    features = _read_columns(_companion(matrix_file, "features|genes"))
    barcodes = _read_columns(_companion(matrix_file, "barcodes|cells"))[0]
    ids, names = features[0], features[min(1, len(features) - 1)]
    location = Location.of(matrix_file)
    with location.reading("Matrix Market"):
        values = _read_matrix_market(location)
    if values.shape == (len(ids), len(barcodes)):
        values = values.T
    elif values.shape != (len(barcodes), len(ids)):
        raise InputError(
            f"{matrix_file.name} is {values.shape[0]:,} x {values.shape[1]:,}, but the files "
            f"beside it name {len(ids):,} genes and {len(barcodes):,} cells; use one sample's files"
        )
    genomes = None
    if len(ids) and _GENOME_PREFIX.match(ids[0]):
        genomes = as_names(match[1] if (match := _GENOME_PREFIX.match(i)) else "" for i in ids)
    kinds = features[2] if len(features) > 2 and _EXPRESSION in features[2] else None
    matrix = in_memory(sparse.csr_array(values), name=matrix_file.name)
    description = f"10x folder {path.name}" if path.is_dir() else f"10x matrix {path.name}"
    return _dataset(description, matrix, barcodes, names, ids, kinds, genomes, genome)


def is_10x(root: Any) -> bool:
    return bool(_matrix_groups(root))


def read_hdf5(container: Container, root: Any, *, genome: str | None) -> Dataset:
    description = f"10x HDF5 file {container.location.name}"
    groups = _matrix_groups(root)
    kinds = genomes = None
    if "features" in root[groups[0]]:
        key = groups[0]
        features = root[key]["features"]
        names, ids = as_names(features["name"][...]), as_names(features["id"][...])
        kinds, genomes = (
            as_names(features[column][...]) if column in features else None
            for column in ("feature_type", "genome")
        )
    else:  # Cell Ranger 2 has a group for each genome
        key, genome = _choose_genome(description, groups, genome), None
        names, ids = as_names(root[key]["gene_names"][...]), as_names(root[key]["genes"][...])
    barcodes = as_names(root[key]["barcodes"][...])
    matrix = stored_sparse(container, root, key, (len(barcodes), len(ids)), by_gene=False)
    notes = [f"The genome is {key}."] if len(groups) > 1 else []
    dataset = _dataset(description, matrix, barcodes, names, ids, kinds, genomes, genome)
    dataset.notes.extend(notes)
    return dataset


def _matrix_groups(root: Any) -> list[str]:
    return [key for key, node in root.items() if is_group(node) and "barcodes" in node]


def _find_matrix(folder: Path, genome: str | None) -> tuple[Path, str | None]:
    """The folder's one matrix, and the genome if that is still to be chosen."""

    def matrices(place: Path) -> list[Path]:
        return sorted(file for file in place.iterdir() if _MATRIX.fullmatch(file.name))

    found = matrices(folder)
    if not found:
        inner = sorted(sub.name for sub in folder.iterdir() if sub.is_dir() and matrices(sub))
        if not inner:
            raise InputError(
                f"the folder {folder.name} holds no matrix.mtx and is no AnnData Zarr store; "
                "name a 10x folder or a matrix file"
            )
        if "filtered_feature_bc_matrix" in inner:  # Cell Ranger's outs
            return _find_matrix(folder / "filtered_feature_bc_matrix", genome)
        if len(inner) > 1 or genome in inner:
            inner, genome = [_choose_genome(f"folder {folder.name}", inner, genome)], None
        return _find_matrix(folder / inner[0], genome)
    if len({file.name.lower().partition(".mtx")[0] for file in found}) > 1:
        raise InputError(
            f"the folder {folder.name} holds several matrices ({some(f.name for f in found)}); "
            "name one of these files instead of the folder"
        )
    return found[0], None if genome == folder.name else genome


def _companion(matrix_file: Path, stems: str) -> Path:
    match = _MATRIX.fullmatch(matrix_file.name)
    prefix = match[1].rstrip("._-") if match else ""
    files = sorted(matrix_file.parent.iterdir())
    for start in (re.escape(prefix) + "[._-]?", ""):
        pattern = re.compile(rf"{start}({stems})\.(tsv|txt|csv){_COMPRESSED}", re.IGNORECASE)
        for file in files:
            if pattern.fullmatch(file.name):
                return file
    wanted = " or ".join(f"{stem}.tsv" for stem in stems.split("|"))
    raise InputError(f"there is no {wanted} beside {matrix_file.name}; put it in the same folder")


def _read_columns(file: Path) -> list[np.ndarray]:
    with open_table(Location.of(file), spaces_separate=False) as text:
        first = text.head[0].fields
        (chunk,) = text.chunks(header=heads_labels(first[0]) and first != ["TF"])
        columns = text.columns(chunk, pad=True)
    return [column.to_numpy(zero_copy_only=False) for column in columns[:3]]


def _read_matrix_market(location: Location) -> Any:
    from scipy.io import mmread

    if location.address.endswith(".mtx"):  # SciPy reads a path faster than a stream
        return mmread(location.address, spmatrix=False)
    with location.open() as stream:
        return mmread(stream, spmatrix=False)


def _choose_genome(description: str, genomes: Sequence[str], genome: str | None) -> str:
    if genome is None and len(genomes) == 1:
        return genomes[0]
    if genome is None:
        raise InputError(
            f"the {description} holds several genomes ({some(genomes)}); choose one with --genome"
        )
    if (at := NameIndex(genomes).find([genome])[0]) < 0:
        choice = f"choose from {some(genomes)}" if genomes else "leave out --genome"
        raise InputError(f"the {description} has no genome {printable(genome)}; {choice}")
    return genomes[at]


def _dataset(
    description: str,
    matrix: Matrix,
    barcodes: np.ndarray,
    names: np.ndarray,
    ids: np.ndarray,
    kinds: np.ndarray | None,
    genomes: np.ndarray | None,
    genome: str | None,
) -> Dataset:
    notes = []
    keep = np.ones(len(ids), bool) if kinds is None else kinds == _EXPRESSION
    if kinds is not None and not keep.all():
        others = some(pd.unique(kinds[~keep]))
        if not keep.any():
            raise InputError(f"the {description} holds only {others}; give it gene expression")
        notes.append(f"Left out {(~keep).sum():,} features that are not genes ({others}).")
    choices = [] if genomes is None else [each for each in pd.unique(genomes[keep]) if each]
    if len(choices) > 1 or genome is not None:
        genome = _choose_genome(description, choices, genome)
        keep &= genomes == genome
        notes.append(f"The genome is {genome}.")
        prefix = re.compile(f"^{re.escape(genome)}_+")
        names, ids = (as_names(prefix.sub("", label) for label in each) for each in (names, ids))
    if not keep.all():
        matrix, names, ids = SomeGenes(matrix, np.flatnonzero(keep)), names[keep], ids[keep]
    return plain_dataset(description, matrix, names, barcodes, notes, ids=ids)
