import os
import subprocess
import sys

import pandas as pd
import pytest

from daskgrn.cli.main import main
from tests.runs import counts

TABLE = "gene,cell_1,cell_2,cell_3\nSox2,1,2,3\nNanog,3,{},1\nActb,2,5,1\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = pd.DataFrame(counts().astype(int)).add_prefix("gene_").T.add_prefix("cell_")
    values.rename(index={"gene_1": "gene_0"}).assign(cell_0=0).to_csv("values.csv")
    return tmp_path


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_infer_reports_on_stderr_and_edges_writes_to_stdout(capfd):
    assert main(["infer", "values.csv", "-o", "my run.zarr"]) == 0
    out, err = capfd.readouterr()
    assert not out
    for expected in ("Scoring triplets", "60 genes x 400 cells", "made unique", "Top edges"):
        assert expected in err
    assert "daskgrn edges 'my run.zarr'" in err
    assert main(["edges", "my run.zarr", "--top", "4"]) == 0
    lines = capfd.readouterr().out.splitlines()
    assert lines[0].startswith("gene_a\tgene_b\tpidc\tpuc\tmi\tz\tposterior")
    assert len(lines) == 5


def test_the_same_command_resumes_without_scoring_again(capfd):
    assert main(["infer", "values.csv", "-o", "run.zarr", "-q"]) == 0
    assert capfd.readouterr() == ("", "")
    assert main(["infer", "values.csv", "-o", "run.zarr"]) == 0
    err = capfd.readouterr().err
    assert "Resuming" in err
    assert "Scoring triplets" not in err


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", ["bad.csv", "empty"]),
        (TABLE.format("NaN"), ["Nanog", "cell_2"]),
        (TABLE.format("inf"), ["Nanog", "cell_2", "inf"]),
        (TABLE.format("high"), ["Nanog", "cell_2", "high"]),
        (TABLE.format("0"), ["at least 3", "Nanog"]),
    ],
)
def test_bad_input_gets_one_line_with_cause_and_place(folder, capfd, content, expected):
    (folder / "bad.csv").write_text(content)
    assert main(["infer", "bad.csv", "-o", "run.zarr"]) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert all(word in line for word in expected), line
    assert not (folder / "run.zarr").exists()


def test_a_dry_run_prints_time_memory_and_disk(capfd):
    assert main(["infer", "values.csv", "--dry-run"]) == 0
    out = capfd.readouterr().out
    assert all(word in out for word in ("Time:", "Memory:", "Disk:", "files"))


def test_help_imports_no_dependency():
    result = python("-X", "importtime", "-m", "daskgrn", "--help")
    assert "infer" in result.stdout
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "daskgrn.options" in imported
    assert not imported & {"numpy", "pandas", "numba", "dask", "zarr", "xarray", "scipy", "tqdm"}


def test_a_processor_without_wide_vectors_agrees_and_only_its_first_run_compiles(folder):
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(folder / "cache")}
    for store, compiles in (("first.zarr", True), ("second.zarr", False)):
        result = python("-m", "daskgrn", "infer", "values.csv", "-o", store, **plain)
        assert result.returncode == 0, result.stderr
        assert ("Compiling" in result.stderr) == compiles
    assert main(["infer", "values.csv", "-o", "native.zarr"]) == 0
    tables = []
    for store in ("first.zarr", "native.zarr"):
        assert main(["edges", store, "--all", "-o", "edges.tsv"]) == 0
        tables.append(pd.read_table("edges.tsv", index_col=[0, 1]).sort_index().iloc[:, :4])
    pd.testing.assert_frame_equal(*tables, rtol=1e-5, atol=1e-4)


def test_repeated_lists_add_up_and_other_repeats_are_refused(capfd):
    assert main(["infer", "values.csv", "-o", "run.zarr", "-q"]) == 0
    assert main(["edges", "run.zarr", "--all", "--around", "gene_5", "--around", "gene_9"]) == 0
    assert len(capfd.readouterr().out.splitlines()) == 1 + 59 + 58
    with pytest.raises(SystemExit, match="2"):
        main(["infer", "values.csv", "-o", "other.zarr", "--cells", "a=1", "--cells", "b=2"])
    assert "--cells can be given only once" in capfd.readouterr().err
