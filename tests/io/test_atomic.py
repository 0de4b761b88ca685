import pytest

from daskgrn.errors import InputError
from daskgrn.io.atomic import replacing


def test_a_file_appears_only_when_complete(tmp_path):
    with replacing(tmp_path / "edges.tsv") as temporary:
        temporary.write_text("new")
        assert not (tmp_path / "edges.tsv").exists()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("edges.tsv", "new")]


def test_an_interruption_keeps_the_old_file_and_leaves_nothing(tmp_path):
    def interrupted():
        with replacing(tmp_path / "edges.tsv") as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "edges.tsv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("name", "message"), [(".", "is a folder"), ("a/b", "does not exist")])
def test_an_impossible_place_is_explained(tmp_path, name, message):
    with pytest.raises(InputError, match=message), replacing(tmp_path / name):
        pass
