import io
import shlex

import pandas as pd
import pytest
from matplotlib.image import imread

from daskgrn.cli.main import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edges.csv").write_text("TF,target,importance\nA,B,3\nC,A,2\nB,C,1\n")
    (tmp_path / "truth.tsv").write_text("A\tB\nB\tC\n")


def figures(line, capsys):
    assert main(shlex.split(line)) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t", index_col="metric")["value"]


def test_the_first_example_s_own_commands_beat_chance_by_far(capsys):
    assert main(["simulate", "-o", "example.tsv"]) == 0
    infer, evaluate = (
        line.removeprefix("  daskgrn ") for line in capsys.readouterr().err.splitlines()[-2:]
    )
    assert main(shlex.split(infer)) == 0
    result = figures(evaluate, capsys)
    assert (result["genes"], result["candidates"]) == (100, 4950)
    assert result["auprc_ratio"] > 10
    assert main(["edges", "example.zarr", "--all", "--score", "clr", "-o", "all.tsv"]) == 0
    listed = figures("evaluate all.tsv --truth example.truth.tsv", capsys)
    assert listed.to_dict() == pytest.approx(figures(f"{evaluate} --score clr", capsys).to_dict())


def test_flags_choose_the_pairs_and_the_figures(capsys):
    line = "evaluate edges.csv --truth truth.tsv --threshold 2 --top 1"
    result = figures(line, capsys)
    assert result[["precision_at_threshold", "precision_at_top"]].tolist() == [0.5, 1]
    assert figures(f"{line} --directed", capsys)["candidates"] == 6
    assert figures(f"{line} --directed --regulators-only", capsys)["aupr"] == 1


def test_curves_are_written_or_drawn(capsys):
    figures("evaluate edges.csv --truth truth.tsv --curves curves.csv", capsys)
    assert pd.read_csv("curves.csv")["recall"].tolist() == [0.5, 0.5, 1]
    figures("evaluate edges.csv --truth truth.tsv --curves curves.PNG", capsys)
    assert imread("curves.PNG").std() > 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("edges.csv --curves truth.tsv", "would replace the input"),
        ("edges.csv --curves curves.doc", "must end in"),
        ("edges.csv --top 0", "--top is 0"),
        ("absent.tsv", "absent.tsv"),
        ("absent.zarr", "absent.zarr"),
    ],
)
def test_a_mistake_is_one_line(line, message, capsys):
    assert main(["evaluate", *line.split(), "--truth", "truth.tsv"]) == 2
    (printed,) = capsys.readouterr().err.splitlines()
    assert message in printed
