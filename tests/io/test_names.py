from hypothesis import given
from hypothesis import strategies as st

from daskgrn.io.names import NameIndex, as_names, cleaned, escape_formula, some, unique_genes


def test_exact_names_win_and_ambiguous_cases_match_nothing():
    index = NameIndex(["Sox2", "SOX2", "Actb", "é"], ["Actb", "id2", "ENSG00000075624.3", ""])
    wanted = ["SOX2", "sox2", "Actb", "ID2", "ENSG00000075624", "e\u0301", "", "Myc", "SOX2"]
    assert index.find(wanted).tolist() == [1, -1, 2, 1, 2, 3, -1, -1, 1]


def test_empty_indexes_and_queries_work():
    assert NameIndex([]).find(["a"]).tolist() == [-1]
    assert NameIndex(["a"]).find([]).tolist() == []


@given(st.lists(st.sampled_from(["a", "a-1", "a-2", "b", "", "gene_1"])))
def test_unique_names_keep_each_first_use(names):
    unique = list(unique_genes(as_names(names), None, []))
    assert len(set(unique) - {""}) == len(names)
    assert all(unique[names.index(name)] == name for name in set(names) - {"", "gene_1"})


@given(st.text("'=+-@a(", min_size=1))
def test_escaped_names_are_no_formulas_and_read_back(name):
    assert escape_formula(name)[0] not in "=+-@"
    assert cleaned(escape_formula(name)) == name


def test_names_in_messages_stay_on_one_line():
    assert some(["a\nb", "\x1b[31m"]) == r"'a\nb', '\x1b[31m'"
