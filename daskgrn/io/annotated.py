"""AnnData (in memory, h5ad of any age, Zarr) and loom: matrices with tables of cells and genes.

Files are read without anndata, whose backed mode loads every layer and the whole of old files.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from daskgrn.errors import InputError
from daskgrn.io.dataset import Dataset, Layer, Matrix
from daskgrn.io.location import Location
from daskgrn.io.matrices import Transposed, in_memory
from daskgrn.io.names import NameIndex, as_names, printable, some, unique_genes
from daskgrn.io.orientation import are_gene_ids, refuse_transposed
from daskgrn.io.stored import Container, is_group, stored_dense, stored_sparse

_SYMBOL_COLUMNS = (
    *("feature_name", "gene_symbols", "gene_symbol", "gene_name", "gene_names", "symbol"),
    *("gene_short_name", "hgnc_symbol", "mgi_symbol", "external_gene_name", "Gene", "name"),
)
_ID_COLUMNS = ("gene_ids", "gene_id", "feature_id", "ensembl_id", "ensembl_gene_id", "Accession")
_CELL_COLUMNS = ("CellID", "obs_names", "cell_id", "cell_names", "barcode")


def from_anndata(data: Any, *, genes_in: str | None, gene_names: str | None) -> Dataset:
    name = "the AnnData"
    matrices: dict[str, Matrix] = {}
    raw_var = None if data.raw is None else data.raw.var
    if data.isbacked and not data.is_view:
        container = Container(Location.of(data.filename))
        with container.open() as root:
            matrices = {
                layer: matrix
                for layer, matrix in _stored_layers(container, root).items()
                if layer == "X" or (layer == "raw" and raw_var is not None)
            }
    else:
        whole = {"X": data.X, "raw": None if raw_var is None else data.raw.X}
        matrices = {key: in_memory(x, name=name) for key, x in whole.items() if x is not None}
    raw = {"raw": matrices.pop("raw")} if "raw" in matrices else {}
    for key in data.layers:
        if key is not None:  # later releases list X as the layer None
            matrices[_layer_name(key, bool(raw))] = in_memory(data.layers[key], name=name)
    obs = data.obs.copy(deep=False)
    return _dataset("AnnData", name, matrices | raw, obs, data.var, raw_var, genes_in, gene_names)


def read_anndata(
    container: Container, root: Any, *, genes_in: str | None, gene_names: str | None
) -> Dataset:
    name = container.location.name
    matrices = _stored_layers(container, root)
    raw_var = None
    if "raw.X" in root or "raw/X" in root:
        raw_var = _read_frame(root, "raw.var" if "raw.var" in root else "raw/var")
    description = f"AnnData Zarr {name}" if container.is_zarr else f"h5ad file {name}"
    obs, var = _read_frame(root, "obs"), _read_frame(root, "var")
    return _dataset(description, name, matrices, obs, var, raw_var, genes_in, gene_names)


def read_loom(container: Container, root: Any, *, gene_names: str | None) -> Dataset:
    name = container.location.name
    keys = {"X": "matrix"} | {_layer_name(k, False): f"layers/{k}" for k in root.get("layers", ())}
    matrices = {k: stored_dense(container, root, key, genes_in="rows") for k, key in keys.items()}
    cells, genes = matrices["X"].shape
    obs = _loom_attributes(root["col_attrs"], cells, _CELL_COLUMNS)
    var = _loom_attributes(root["row_attrs"], genes, ("var_names", *_SYMBOL_COLUMNS, *_ID_COLUMNS))
    return _dataset(f"loom file {name}", name, matrices, obs, var, None, "columns", gene_names)


def _loom_attributes(group: Any, length: int, index: Iterable[str]) -> pd.DataFrame:
    flat = {key: node for key, node in group.items() if getattr(node, "shape", ()) == (length,)}
    columns = {key: _decoded(node[...]) for key, node in flat.items() if not node.dtype.names}
    frame = pd.DataFrame(columns, index=pd.RangeIndex(length))
    if (key := _first_column(frame, index)) is not None:
        frame.index = pd.Index(as_names(frame[key]))
    return frame


def _layer_name(key: str, has_raw: bool) -> str:
    return f"layers/{key}" if key == "X" or (key == "raw" and has_raw) else key


def _stored_layers(container: Container, root: Any) -> dict[str, Matrix]:
    raw = next((key for key in ("raw/X", "raw.X") if key in root), None)
    keys = {"X": "X"} if "X" in root else {}
    if "layers" in root:
        keys |= {_layer_name(key, bool(raw)): f"layers/{key}" for key in sorted(root["layers"])}
    if raw:
        keys["raw"] = raw
    matrices = {}
    for layer, key in keys.items():
        attributes = dict(root[key].attrs)
        if is_group(root[key]):
            kind = attributes.get("encoding-type", attributes.get("h5sparse_format"))
            cells, genes = map(int, attributes.get("shape", attributes.get("h5sparse_shape", ())))
            by_gene = "csc" in str(kind)
            matrices[layer] = stored_sparse(container, root, key, (cells, genes), by_gene=by_gene)
        elif attributes.get("encoding-type") != "null":
            matrices[layer] = stored_dense(container, root, key, genes_in="columns")
    return matrices


def _read_frame(root: Any, key: str) -> pd.DataFrame:
    node = root[key]
    if is_group(node):
        index = _read_column(node, as_names([node.attrs["_index"]])[0])
        columns = {name: _read_column(node, name) for name in as_names(node.attrs["column-order"])}
    else:  # before anndata 0.7: one array of records, with categories in uns
        records = node[...]
        columns = {name: _decoded(records[name]) for name in records.dtype.names}
        index = columns.pop(records.dtype.names[0])
        for name, codes in columns.items():
            if (categories := f"uns/{name}_categories") in root and codes.dtype.kind == "i":
                columns[name] = _categorical(codes, root[categories][...])
    flat = {name: column for name, column in columns.items() if np.ndim(column) == 1}
    return pd.DataFrame(flat, index=pd.Index(as_names(index)))


def _read_column(frame: Any, name: str) -> Any:
    """A column in any of AnnData's encodings, or None if it is not a plain one."""
    node = frame[name]
    if not is_group(node):
        if "categories" in node.attrs:  # anndata 0.7
            return _categorical(node[...], frame[f"__categories/{name}"][...])
        return _decoded(node[...])
    if "codes" in node:
        return _categorical(node["codes"][...], _read_column(node, "categories"))
    if "mask" in node:
        values, missing = _decoded(node["values"][...]), node["mask"][...]
        return pd.Series(values).where(~missing).to_numpy()
    return None


def _categorical(codes: np.ndarray, categories: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(_decoded(np.atleast_1d(categories))))


def _decoded(values: np.ndarray) -> np.ndarray:
    return as_names(values) if values.dtype.kind in "OSUT" and values.ndim == 1 else values


def _dataset(
    description: str,
    name: str,
    matrices: dict[str, Matrix],
    obs: pd.DataFrame,
    var: pd.DataFrame,
    raw_var: pd.DataFrame | None,
    genes_in: str | None,
    gene_names: str | None,
) -> Dataset:
    if not matrices:
        raise InputError(f"{name} has no X, layer or raw; save it with its expression values")
    notes: list[str] = []
    if genes_in is None:
        refuse_transposed(name, as_names(obs.index), as_names(var.index))
    elif genes_in == "rows":
        matrices = {k: Transposed(m) for k, m in matrices.items() if raw_var is None or k != "raw"}
        obs, var, raw_var = var, obs, None
        notes.append("Genes are in rows, as asked.")
    genes = _name_genes(name, var, gene_names, notes)
    layers = {key: Layer(matrix, *genes) for key, matrix in matrices.items()}
    if raw_var is not None and "raw" in matrices and not raw_var.index.equals(var.index):
        if var.index.is_unique:  # raw often lacks columns that were added to var later
            raw_var = raw_var.join(var[var.columns.difference(raw_var.columns)])
        column = gene_names if _first_column(raw_var, [gene_names or ""]) else None
        raw_notes: list[str] = []
        layers["raw"] = Layer(matrices["raw"], *_name_genes(name, raw_var, column, raw_notes))
        notes += [f"In raw: {note}" for note in raw_notes if note not in notes]
    for key, layer in layers.items():
        if layer.matrix.shape != (len(obs), len(layer.genes)):
            raise InputError(
                f"{name} is damaged: {key} has shape {layer.matrix.shape}, but {len(obs):,} cells "
                f"and {len(layer.genes):,} genes are named; write it again"
            )
    obs = obs.set_axis(pd.Index(as_names(obs.index)))
    return Dataset(description, layers, obs, annotated=True, notes=notes)


def _name_genes(
    name: str, var: pd.DataFrame, gene_names: str | None, notes: list[str]
) -> tuple[np.ndarray, np.ndarray | None]:
    """The names to show, and the other names."""
    index = as_names(var.index)
    column = None
    if gene_names is not None:
        if (column := _first_column(var, [gene_names])) is None:
            raise InputError(
                f"the genes of {name} have no column {printable(gene_names)} for --gene-names; "
                f"they have: {some(var.columns, 12) or 'none'}"
            )
    elif are_gene_ids(index) or all(label.isdigit() for label in index):
        column = _first_column(var, _SYMBOL_COLUMNS)
    names = index
    id_column = _first_column(var, _ID_COLUMNS)
    ids = None if id_column is None else as_names(var[id_column])
    if column is not None and not np.array_equal(symbols := as_names(var[column]), index):
        names = symbols
        ids = index if ids is None or column == id_column or are_gene_ids(index) else ids
        notes.append(f"Genes are named by the column {printable(str(column))}.")
    return unique_genes(names, ids, notes), ids


def _first_column(frame: pd.DataFrame, wanted: Iterable[str]) -> Any:
    found = NameIndex(frame.columns).find(wanted)
    return frame.columns[found[found >= 0][0]] if (found >= 0).any() else None
