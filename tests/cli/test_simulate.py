import argparse
import shlex

import anndata
import pandas as pd
import pytest

from daskgrn import simulate
from daskgrn.cli import simulate as command
from daskgrn.errors import InputError


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    command.run(parser.parse_args(shlex.split(line)))


@pytest.mark.parametrize("name", ["s.tsv", "s.CSV", "s.tsv.gz", "s.h5ad"])
def test_every_format_holds_what_the_api_gives(name, tmp_path):
    run(f"-o {name} --genes 12 --cells 40 --seed 3 --capture 0.5 --dropout 0.2")
    expected = simulate.population(simulate.modular_circuit(12, seed=3), cells=40, seed=3)
    values = simulate.droplets(expected.expression, capture=0.5, seed=3)
    values = simulate.dropout(values, lowest=0.2, seed=3)
    if name.endswith("h5ad"):
        written = anndata.read_h5ad(name).to_df()
    else:
        written = pd.read_csv(name, sep="," if "CSV" in name else "\t", index_col="gene").T
    assert written.to_dict() == values.to_dict()
    assert pd.read_csv("s.truth.tsv", sep="\t").equals(expected.truth)
    assert {path.name for path in tmp_path.iterdir()} == {name, "s.truth.tsv"}


def test_a_topology_gives_a_time_course_and_quoted_next_commands(capsys):
    run("-o 'my chain.tsv' --topology chain --model mass-action --runs 2")
    cells = pd.read_csv("my chain.cells.tsv", sep="\t")
    assert cells["time"].tolist() == list(range(0, 401, 20)) * 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "daskgrn infer 'my chain.tsv' -o 'my chain.zarr'" in printed.err


def test_a_user_s_network_is_simulated_and_never_overwritten(tmp_path):
    (tmp_path / "a.truth.tsv").write_text(text := "=1+1\tSox2\t-0.5\n")
    with pytest.raises(InputError, match=r"would replace the input a\.truth\.tsv"):
        run("-o a.tsv --network a.truth.tsv")
    assert (tmp_path / "a.truth.tsv").read_text() == text
    run("-o b.tsv --network a.truth.tsv --cells 5")
    assert (tmp_path / "b.truth.tsv").read_text().splitlines()[1] == "'=1+1\tSox2\t-1"
    assert simulate.read_circuit("b.truth.tsv").genes == ["=1+1", "Sox2"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-o s.xlsx", "format of s.xlsx"),
        ("-o nowhere/s.tsv", "no folder nowhere"),
        ("-o s.tsv --topology chain --cells 9", "--cells does not apply"),
        ("-o s.tsv --topology chain --genes 9", "--genes describes a random network"),
        ("-o s.tsv --runs 9", "--runs needs --time-course"),
        ("-o s.tsv --dropout 50", "dropout must be 0 to 1"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(line, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run(line)
    assert not list(tmp_path.iterdir())
