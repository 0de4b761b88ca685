import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daskgrn.bayes.priors import edge_pi0, pair_table, ranked_values, weighted_sum

ROWS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(-2, 2)), max_size=30)


def table_of(rows, genes=5):
    return pair_table(*np.array(rows, int).reshape(-1, 3).T, genes)


def dense(table):
    return table.lookup(*np.indices((5, 5)))


def test_pi0_follows_equation_6_and_never_overflows():
    w = np.array([-3, 0, 1, 5.0])
    np.testing.assert_allclose(edge_pi0(w), np.exp(2.2) / (np.exp(2.2) + np.exp(w)))
    assert edge_pi0([-1e4, 1e4]).tolist() == [1, 0]


@given(ROWS)
def test_a_pair_has_the_mean_of_its_distinct_known_values(rows):
    table, disagreements = table_of(rows)
    opinions = {}
    for a, b, value in rows:
        if a != b and value:
            opinions.setdefault((min(a, b), max(a, b)), set()).add(value)
    expected = np.zeros((5, 5))
    for (a, b), values in opinions.items():
        expected[a, b] = expected[b, a] = np.mean(list(values))
    np.testing.assert_allclose(dense(table), expected)
    assert disagreements == sum(len(values) > 1 for values in opinions.values())


@given(ROWS, ROWS)
def test_sources_add_weight_times_value(first, second):
    tables = [table_of(first)[0], table_of(second)[0]]
    expected = 2 * dense(tables[0]) - 0.5 * dense(tables[1])
    np.testing.assert_allclose(dense(weighted_sum(tables, [2, -0.5])), expected)


def test_keys_of_many_genes_do_not_overflow():
    a, b = np.array([99_999], np.int32), np.array([99_998], np.int32)
    table, _ = pair_table(a, b, np.ones(1), 100_000)
    assert np.ravel(table.pairs()).tolist() == [99_998, 99_999]


@pytest.mark.parametrize("both_directions", [False, True])
def test_a_ranked_network_gives_its_top_and_bottom_five_percent(both_directions):
    a, b = np.triu_indices(25, 1)
    scores = np.random.default_rng(0).permutation(300).astype(float)
    rows = (
        (np.r_[a, b], np.r_[b, a], np.r_[scores, scores - 7]) if both_directions else (a, b, scores)
    )
    table, _ = pair_table(rows[0], rows[1], ranked_values(*rows, 25), 25)
    np.testing.assert_array_equal(table.lookup(a, b), 1 * (scores >= 285) - (scores < 15))


def test_a_pair_tied_with_the_worst_is_not_in_the_top():
    a, b = np.triu_indices(25, 1)
    values = ranked_values(a, b, np.r_[3.0, 2.0, np.zeros(298)], 25)
    assert np.flatnonzero(values > 0).tolist() == [0, 1]
