"""What the readers' tests share."""

import numpy as np
import pandas as pd
from scipy import sparse

from daskgrn.io.read import read_dataset

GENES = ["Actb", "Gata4", "Sox2", "Nanog"]
CELLS = ["AAACATACAACCAC-1", "AAACATTGAGCTAC-1", "AAACATTGATCAGC-1"]
EXPECTED = pd.DataFrame(
    [[1.5, 0, 2, 0], [0, 0.25, 1.125, 7], [1200.25, 4, 0, 0]], index=CELLS, columns=GENES
)


def values(matrix, step=2):
    """A matrix as a dense cells x genes array, checking each block against the contract."""
    lines = matrix.shape[matrix.by_gene]
    blocks = [matrix.read(start, min(start + step, lines)) for start in range(0, lines, step)]
    for block in blocks:
        assert isinstance(block, sparse.csr_array)
        assert block.dtype == blocks[0].dtype
        assert block.dtype in (np.float32, np.float64)
        assert (block.data != 0).all()
        rows = np.repeat(np.arange(block.shape[0]), np.diff(block.indptr))
        assert (np.diff(rows * block.shape[1] + block.indices) > 0).all()
    dense = sparse.vstack(blocks).toarray().astype(np.float64)
    dense = dense.T if matrix.by_gene else dense
    assert dense.shape == matrix.shape
    return dense


def frame(data, layer="X", step=2, **options):
    dataset = read_dataset(data, **options)
    chosen = dataset.layers[layer]
    return pd.DataFrame(
        values(chosen.matrix, step), index=list(dataset.obs.index), columns=list(chosen.genes)
    )


def assert_reads(data, expected=EXPECTED, **options):
    found = frame(data, **options)
    assert list(found.columns) == list(expected.columns)
    assert list(found.index) == list(expected.index)
    np.testing.assert_array_equal(found.to_numpy(), expected.to_numpy(np.float64))


def saved(folder, text, name="table.csv"):
    path = folder / name
    path.write_bytes(text.encode())
    return path


def _lines(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


# Ways in which people save one comma-separated table.
SPELLINGS = {
    "clean": lambda text: text,
    "tabs": lambda text: text.replace(",", "\t"),
    "semicolons": lambda text: text.replace(",", ";"),
    "bars": lambda text: text.replace(",", "|"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "byte order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "lines of spaces": lambda text: text.replace("\n", "\n  \n"),
    "rows of separators": lambda text: text + "," * text.split("\n")[1].count(",") + "\n",
    "title": lambda text: "Counts of May\n\n" + text,
    "title from Excel": lambda text: "Counts" + "," * text.split("\n")[1].count(",") + "\n" + text,
    "comments": lambda text: "# made by a tool, version 2\n# on Monday\n" + text + "# end\n",
    "separator line": lambda text: "sep=,\n" + text,
    "trailing separators": _lines(lambda line: line + ","),
    "quotes": _lines(lambda line: ",".join(f'"{field}"' for field in line.split(","))),
    "spaces after separators": lambda text: text.replace(",", ", "),
    "R's defaults": _lines(lambda line: " ".join(f'"{field}"' for field in line.split(","))),
}
