import functools
import pickle
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from daskgrn.errors import InputError
from daskgrn.io.read import read_dataset
from tests.io.reading import CELLS, EXPECTED, GENES, assert_reads, frame, values

# anndata warns of old files and of its own coming defaults.
pytestmark = pytest.mark.filterwarnings("ignore:::anndata", "ignore::UserWarning")
IDS = [f"ENSMUSG0000000000{at}" for at in range(4)]


def example(container=sparse.csr_matrix):
    obs = pd.DataFrame(
        {
            "kind": pd.Categorical(["B", None, "B"]),
            "day": pd.array([1, None, 3], "Int64"),
            "donor": ["a", "b", "c"],
        },
        index=CELLS,
    )
    whole = anndata.AnnData(container(EXPECTED.to_numpy()), obs, pd.DataFrame(index=GENES))
    data = whole[:, :3].copy()
    data.raw = whole
    data.layers["counts"] = data.X * 2
    return data


@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_matrix, np.array])
@pytest.mark.parametrize("form", ["memory", "h5ad", "backed", "backed view", "zarr"])
def test_every_form_of_anndata_gives_its_layers_and_cells(tmp_path, container, form):
    data = source = example(container)
    if form == "zarr":
        data.write_zarr(source := tmp_path / "data.zarr")
    elif form != "memory":
        data.write_h5ad(source := tmp_path / "data.h5ad")
    if form.startswith("backed"):
        backed = anndata.read_h5ad(source, backed="r")
        source = backed[:, :] if form == "backed view" else backed
    dataset = read_dataset(source)
    assert list(dataset.layers) == ["X", "counts", "raw"]
    assert dataset.annotated
    assert_reads(source, EXPECTED.iloc[:, :3])
    assert_reads(source, EXPECTED.iloc[:, :3] * 2, layer="counts")
    assert_reads(source, layer="raw")
    assert dataset.obs.isna().sum().to_dict() == {"kind": 1, "day": 1, "donor": 0}
    assert dataset.obs.iloc[2].tolist() == ["B", 3, "c"]


def test_a_stored_matrix_pickles_as_its_absolute_path(tmp_path, monkeypatch):
    counts = sparse.random_array((2000, 300), density=0.2, format="csr", rng=0)
    anndata.AnnData(counts).write_h5ad(tmp_path / "data.h5ad")
    monkeypatch.chdir(tmp_path)
    packed = pickle.dumps(read_dataset("data.h5ad").layers["X"].matrix)
    monkeypatch.chdir(tmp_path.parent)
    matrix = pickle.loads(packed)
    assert len(packed) < 1000
    assert (matrix.path, matrix.entries) == (str(tmp_path / "data.h5ad"), counts.nnz)
    np.testing.assert_array_equal(values(matrix, 700), counts.toarray())


@pytest.mark.parametrize("shuffle", [False, True])
def test_compressed_chunks_read_the_same_from_many_threads(tmp_path, shuffle):
    counts = sparse.random_array((400, 300), density=0.3, format="csr", rng=0)
    anndata.AnnData(counts).write_h5ad(path := tmp_path / "data.h5ad")
    with h5py.File(path, "r+") as file:
        for key in ("X/data", "X/indices"):
            array = file.pop(key)[...]
            file.create_dataset(key, data=array, chunks=(5000,), compression=4, shuffle=shuffle)
    matrix = read_dataset(path).layers["X"].matrix
    with ThreadPoolExecutor(4) as pool:
        blocks = list(pool.map(lambda start: matrix.read(start, start + 80), range(0, 400, 80)))
    np.testing.assert_array_equal(sparse.vstack(blocks).toarray(), counts.toarray())


def test_indices_outside_the_matrix_are_refused(tmp_path):
    example().write_h5ad(path := tmp_path / "data.h5ad")
    with h5py.File(path, "r+") as file:
        file["X/indices"][0] = 99
    with pytest.raises(InputError, match="is damaged"):
        frame(path)


def test_symbols_are_shown_and_ids_kept():
    var = pd.DataFrame({"feature_name": GENES, "alias": ["a", None, "c", "d"]}, index=IDS)
    data = anndata.AnnData(EXPECTED.to_numpy(), var=var)
    data.raw = anndata.AnnData(data.X[:, ::-1], var=pd.DataFrame(index=IDS[::-1]))
    layers = read_dataset(data).layers
    assert (list(layers["X"].genes), list(layers["X"].gene_ids)) == (GENES, IDS)
    assert list(layers["raw"].genes) == GENES[::-1]
    assert list(frame(data, gene_names="alias").columns) == ["a", IDS[1], "c", "d"]
    with pytest.raises(InputError, match="they have: feature_name, alias"):
        read_dataset(data, gene_names="symbol")


def test_a_transposed_anndata_is_refused_until_genes_in_is_given():
    data = anndata.AnnData(EXPECTED.T)
    with pytest.raises(InputError, match="--genes-in rows"):
        read_dataset(data)
    assert_reads(data, genes_in="rows")


@pytest.fixture
def server(tmp_path):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Quiet, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{http.server_port}"
        http.shutdown()


def test_zarr_is_read_by_url(tmp_path, server):
    example().write_zarr(tmp_path / "data.zarr")
    assert_reads(f"http://{server}/data.zarr", layer="raw")
    assert_reads((tmp_path / "data.zarr").as_uri(), EXPECTED.iloc[:, :3] * 2, layer="counts")


@pytest.mark.parametrize("name", ["absent.zarr", "absent.csv", "absent.h5ad", ""])
def test_no_message_shows_a_urls_credentials(server, name):
    url = f"http://user:hunter2@{server}/{name}?token=hunter2"
    with pytest.raises(InputError) as error:
        read_dataset(url)
    assert "hunter2" not in "".join(traceback.format_exception(error.value))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name", ["anndata_v0.5.0", "anndata_v0.7.0", "anndata_v0.7.8", "pbmc3k_subset_current_csr"]
)
def test_h5ad_of_any_age_reads_as_anndata_reads_it(shared_data, name):
    path = shared_data / "formats" / "h5ad" / f"{name}.h5ad"
    theirs, ours = anndata.read_h5ad(path), read_dataset(path)
    expected = {"X": (theirs.X, theirs.var_names)}
    expected |= {key: (theirs.layers[key], theirs.var_names) for key in theirs.layers if key}
    if theirs.raw is not None:
        expected["raw"] = theirs.raw.X, theirs.raw.var_names
    assert set(ours.layers) == set(expected)
    for key, (matrix, genes) in expected.items():
        dense = sparse.csr_array(matrix).toarray()
        np.testing.assert_array_equal(values(ours.layers[key].matrix, 300), dense)
        assert list(ours.layers[key].genes) == list(genes)
    assert ours.obs.astype(str).to_dict() == theirs.obs.astype(str).to_dict()


def test_an_h5ad_without_values_is_explained(shared_data):
    with pytest.raises(InputError, match="has no X, layer or raw"):
        read_dataset(shared_data / "formats" / "h5ad" / "anndata_v0.11.4.h5ad")


@pytest.mark.parametrize("name", ["expr_mat_tiny", "pbmc3k_subset_v3"])
def test_loom_holds_genes_in_rows(shared_data, name):
    path = shared_data / "formats" / "loom" / f"{name}.loom"
    with h5py.File(path) as file:
        cells, genes = file["col_attrs/CellID"].asstr()[...], file["row_attrs/Gene"].asstr()[...]
        assert_reads(path, pd.DataFrame(file["matrix"][...].T, cells, genes), step=70)
