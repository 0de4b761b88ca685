from daskgrn.cli.main import main


def test_it_writes_one_file_with_the_librarys_licence(run_path, tmp_path, capsys):
    (tmp_path / "labels.csv").write_text("gene,kind\nGene18,a\nGene19,a\nGene29,b\nNanog,b\n")
    output = tmp_path / "out" / "report.html"
    output.parent.mkdir()
    labels = ["--labels", str(tmp_path / "labels.csv")]
    assert main(["report", str(run_path), "-o", str(output), "--score", "pidc", *labels]) == 0
    assert list(output.parent.iterdir()) == [output]
    page = output.read_text("utf-8")
    assert "vis.js is dual licensed" in page
    assert "top 5% by pidc" in page
    assert "not in the run: Nanog" in page
    assert "not in the run: Nanog" in capsys.readouterr().err


def test_labels_that_match_nothing_are_refused_and_the_old_report_is_kept(
    run_path, tmp_path, capsys
):
    (tmp_path / "labels.csv").write_text("Sox2,a\nNanog,b\n")
    output = tmp_path / "report.html"
    output.write_text("old")
    labels = ["--labels", str(tmp_path / "labels.csv")]
    assert main(["report", str(run_path), "-o", str(output), *labels]) == 2
    assert "no labelled name" in capsys.readouterr().err
    assert output.read_text() == "old"


def test_a_name_that_promises_another_format_is_refused(run_path, tmp_path, capsys):
    assert main(["report", str(run_path), "-o", str(tmp_path / "report.pdf")]) == 2
    assert ".html" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
