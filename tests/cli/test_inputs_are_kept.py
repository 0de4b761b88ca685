"""No output takes the place of a user's data."""

import pytest

from daskgrn.cli.main import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    assert main(["simulate", "--genes", "10", "--cells", "200", "-o", f"{folder}/mine.tsv"]) == 0
    assert main(["infer", f"{folder}/mine.tsv", "-o", f"{folder}/run.zarr", "-q"]) == 0
    (folder / "mine.truth.tsv").rename(folder / "list.tsv")
    return folder


@pytest.mark.parametrize(
    "line",
    [
        "simulate -o mine.tsv",
        "edges run.zarr -o mine.tsv",
        "compare run.zarr run.zarr -o mine.tsv",
        "edges run.zarr --regulators list.tsv -o ./list.tsv",
        "evaluate run.zarr --truth list.tsv --curves list.tsv",
    ],
)
def test_an_input_is_not_replaced(folder, monkeypatch, capsys, line):
    monkeypatch.chdir(folder)
    target = folder / line.split()[-1]
    before = target.read_bytes()
    assert main(line.split()) == 2
    assert target.name in capsys.readouterr().err
    assert target.read_bytes() == before
