"""Lines of a table that are neither a gene nor a cell."""

import numpy as np
import pandas as pd
import pytest

from daskgrn.io.read import read_dataset
from tests.io.reading import assert_reads, saved

RNG = np.random.default_rng(0)
CELLS = ["".join(letters) + "-1" for letters in RNG.choice(list("ACGT"), (100, 12))]
GENES = ["MAX", "TF", "ave", "sd", "PCTP", *(f"SLC{number}A1" for number in range(1, 96))]
COUNTS = pd.DataFrame(RNG.poisson(2, (100, 100)), CELLS, GENES)
FRACTIONS = RNG.uniform(1, 2, 100)


def assert_reads_either_way(folder, table, expected=COUNTS):
    assert_reads(table, expected)
    assert_reads(saved(folder, table.to_csv()), expected)
    assert_reads(saved(folder, table.T.to_csv()), expected)


@pytest.mark.parametrize("name", ["Total", "UMAP_1", "S.Score", "__no_feature", "cluster", "day"])
def test_what_describes_cells_is_no_gene(tmp_path, name):
    assert_reads_either_way(tmp_path, COUNTS.assign(**{name: np.arange(100) % 7}))


@pytest.mark.parametrize(
    ("name", "values"),
    [("baseMean", FRACTIONS), ("ENTREZID", 7), ("position", 7), ("log2FC", FRACTIONS - 2)],
)
def test_what_describes_genes_is_no_cell(tmp_path, name, values):
    extra = pd.DataFrame(np.resize(values, (1, 100)), [name], GENES)
    assert_reads_either_way(tmp_path, pd.concat([COUNTS, extra]))
    assert name in " ".join(read_dataset(pd.concat([extra, COUNTS])).notes)


def test_means_on_both_sides_are_left_out(tmp_path):
    table = COUNTS.assign(Mean=COUNTS.mean(axis=1))
    assert_reads_either_way(tmp_path, pd.concat([table, table.mean().to_frame("Average").T]))


def test_a_gene_of_fractions_among_counts_is_kept_and_named():
    table = COUNTS.assign(GFP=FRACTIONS)
    assert_reads(table, table)
    assert "All genes but GFP hold counts" in " ".join(read_dataset(table).notes)


def test_a_deep_cell_of_normalised_values_is_kept(tmp_path):
    table = np.log1p(COUNTS.where(COUNTS > 3, 0))
    table.iloc[0] = FRACTIONS
    assert_reads_either_way(tmp_path, table, table)


def test_an_empty_description_is_left_out(tmp_path):
    table = COUNTS.T
    table.insert(0, "Description", "na")
    assert_reads(saved(tmp_path, table.to_csv()), COUNTS)
