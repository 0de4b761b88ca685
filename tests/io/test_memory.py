import tracemalloc

import dask.array
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from daskgrn.errors import InputError
from daskgrn.io.read import read_dataset
from tests.io.reading import EXPECTED, GENES, assert_reads, frame, values

CONTAINERS = [
    np.ascontiguousarray,
    np.asfortranarray,
    lambda array: np.repeat(array, 2, axis=1)[:, ::2],
    np.ndarray.tolist,
    sparse.csr_matrix,
    sparse.csc_array,
    sparse.coo_array,
    sparse.lil_matrix,
    lambda array: dask.array.from_array(array, chunks=2),
]


@pytest.mark.parametrize("container", CONTAINERS)
def test_arrays_hold_cells_in_rows_unless_told(container):
    array = EXPECTED.to_numpy()
    np.testing.assert_array_equal(frame(container(array)), array)
    found = frame(container(array.T), genes_in="rows", gene_names=GENES)
    np.testing.assert_array_equal(found, array)
    assert list(found.columns) == GENES


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, pd.DataFrame])
def test_large_integers_keep_every_digit(container):
    array = np.array([[1, 0], [2, 3], [0, 2**24 + 1]], np.int32)
    np.testing.assert_array_equal(frame(container(array)), array)


def test_an_untidy_sparse_matrix_is_tidied_without_changing_the_callers():
    data, indices = np.array([1.0, 2, 3, 0], np.float32), np.array([2, 0, 2, 1], np.int32)
    matrix = sparse.csr_array((data, indices, np.array([0, 3, 4], np.int32)), shape=(2, 3))
    np.testing.assert_array_equal(frame(matrix), [[2, 0, 4], [0, 0, 0]])
    assert (matrix.data.tolist(), matrix.indices.tolist()) == ([1, 2, 3, 0], [2, 0, 2, 1])


def test_sparse_input_is_never_made_dense():
    matrix = sparse.eye_array(200_000, 300, format="csc")
    for data in (matrix, pd.DataFrame.sparse.from_spmatrix(matrix)):
        tracemalloc.start()
        block = read_dataset(data).layers["X"].matrix.read(0, 300)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert block.sum() == 300
        assert peak < 200_000 * 300


def test_missing_values_reach_the_caller_as_nan():
    masked = np.ma.masked_equal([[1, 2], [3, 4]], 3)
    nullable = pd.DataFrame({"a": [1, None], "b": [2, 4]}, dtype="Int64")
    with_nan = pd.DataFrame({"a": [0, np.nan], "b": [2, 4]}).astype(pd.SparseDtype(float))
    for data in (masked, nullable, with_nan):
        found = values(read_dataset(data).layers["X"].matrix)
        assert np.isnan(found).tolist() == [[False, False], [True, False]]


def test_a_transposed_frame_is_refused_until_genes_in_is_given():
    assert_reads(EXPECTED)
    with pytest.raises(InputError, match="genes_in='rows'"):
        read_dataset(EXPECTED.T)
    with pytest.raises(InputError, match="genes_in='rows'"):
        read_dataset(EXPECTED.T.reset_index(names="gene"))
    assert_reads(EXPECTED.T, genes_in="rows")


def test_text_in_a_frame_is_named():
    with pytest.raises(InputError, match="--drop-columns kind"):
        read_dataset(EXPECTED.assign(kind=pd.Categorical(["B", "T", "B"])))
    with pytest.raises(InputError, match=f"cell {EXPECTED.index[1]}, gene Sox2: 'low'"):
        read_dataset(EXPECTED.assign(Sox2=[1, "low", 2]))
    assert_reads(EXPECTED.astype(object))


@pytest.mark.parametrize(
    "table",
    [EXPECTED, EXPECTED.T, EXPECTED.reset_index(), EXPECTED.T.reset_index(names="symbol")],
)
def test_parquet_is_oriented_by_its_labels(tmp_path, table):
    table.to_parquet(tmp_path / "counts.parquet")
    assert_reads(tmp_path / "counts.parquet")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.zeros(3), {}, "must be a table"),
        (np.array([["a"]]), {}, "give it real numbers"),
        ([[1, 2], [3]], {}, "equal length"),
        ({"a": 1}, {}, "cannot read a dict"),
        (pd.DataFrame(), {}, "is empty"),
        (np.eye(3), {"gene_names": ["a"]}, "one name for each of 3 genes"),
        (np.eye(3), {"genes_in": "cols"}, "rows or columns"),
        (np.eye(3), {"genome": "hg19"}, "--genome does not apply"),
        ("no-such-file.csv", {}, "does not exist"),
    ],
)
def test_unusable_data_is_explained(data, options, message):
    with pytest.raises(InputError, match=message):
        read_dataset(data, **options)
