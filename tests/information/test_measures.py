import importlib
import math
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daskgrn import information as info
from daskgrn.discretize import discretize
from daskgrn.errors import InputError

X, Y = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
AND_REDUNDANCY = 1.5 - 0.75 * math.log2(3)


@pytest.fixture(scope="module")
def dit():
    with warnings.catch_warnings(action="ignore"):
        importlib.import_module("dit.pid")
        yield importlib.import_module("dit")


@pytest.mark.parametrize(
    ("y", "target", "expected"),
    [
        pytest.param(Y, X ^ Y, (0, 0, 0, 1), id="xor"),
        pytest.param(Y, X & Y, (AND_REDUNDANCY, 0, 0, 0.5), id="and"),
        pytest.param(Y, X, (0, 1, 0, 0), id="copy of x"),
        pytest.param(Y, Y, (0, 0, 1, 0), id="copy of y"),
        pytest.param(Y, 2 * X + Y, (1, 0, 0, 1), id="copy of both"),
        pytest.param(X, X, (1, 0, 0, 0), id="all the same"),
        pytest.param(Y, 0 * X, (0, 0, 0, 0), id="constant"),
    ],
)
def test_logic_gates_decompose_as_in_closed_form(y, target, expected):
    assert info.pid(X, y, target) == pytest.approx(expected)
    assert info.interaction_information(X, y, target) == pytest.approx(expected[3] - expected[0])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("shape", [(2, 2, 2), (2, 3, 4), (5, 2, 3), (4, 4, 2)])
def test_every_measure_agrees_with_dit(dit, shape):
    rng = np.random.default_rng(sum(shape))
    table = rng.integers(1, 30, shape) * (rng.random(shape) < 0.7)
    cells = np.argwhere(table)
    counts = table[table > 0]
    samples = np.repeat(cells, counts, axis=0).T
    known = dit.Distribution(list(map(tuple, cells.tolist())), counts / counts.sum())
    many, parts = dit.multivariate, dit.pid.PID_WB(known, [[0], [1]], [2])
    nodes = [((0,), (1,)), ((0,),), ((1,),), ((0, 1),)]
    for measure, arity, expected in [
        (info.entropy, 1, many.entropy(known, [0])),
        (info.joint_entropy, 3, many.entropy(known)),
        (info.conditional_entropy, 2, many.entropy(known, [0], [1])),
        (info.mutual_information, 2, many.coinformation(known, [[0], [1]])),
        (info.conditional_mutual_information, 3, many.coinformation(known, [[0], [1]], [2])),
        (info.interaction_information, 3, many.interaction_information(known)),
        (info.total_correlation, 3, many.total_correlation(known)),
        (info.pid, 3, [parts.get_pi(node) for node in nodes]),
    ]:
        margin = table.sum(axis=tuple(range(arity, 3)))
        assert measure(*samples[:arity]) == pytest.approx(expected, abs=1e-10)
        assert measure(table=margin) == pytest.approx(expected, abs=1e-10)
        assert measure(table=margin / margin.sum()) == pytest.approx(expected, abs=1e-10)


def test_specific_information_follows_its_equation():
    p = np.random.default_rng(0).dirichlet(np.ones(12)).reshape(3, 4)
    expected = [
        sum(
            p[x, z] / p[:, z].sum() * math.log2(p[x, z] / p[x].sum() / p[:, z].sum())
            for x in range(3)
        )
        for z in range(4)
    ]
    assert info.specific_information(table=p) == pytest.approx(expected)
    assert info.specific_information(table=np.pad(p, (0, 1))) == pytest.approx([*expected, 0])


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1), st.sampled_from([2, math.e, 10]))
def test_the_parts_are_non_negative_and_add_up_in_any_base(samples, base):
    x, y, z = np.transpose(samples)
    parts, bits = info.pid(x, y, z, base=base), math.log2(base)
    assert min(parts) >= 0
    assert sum(parts) * bits == pytest.approx(info.mutual_information(4 * x + y, z))
    assert (parts.redundancy + parts.unique_x) * bits == pytest.approx(
        info.mutual_information(x, z)
    )
    assert parts.synergy - parts.redundancy == pytest.approx(
        info.interaction_information(x, y, z, base=base)
    )


@pytest.mark.parametrize(
    "recode",
    [
        lambda x: x - 2,
        lambda x: x * 10**15 + 1,
        lambda x: x.astype(np.uint8) * 2,
        lambda x: x.astype(np.float16),
        lambda x: x.astype(object),
        lambda x: pd.Series(x).astype(str),
        lambda x: pd.Series(x).astype(str).astype("category"),
    ],
)
def test_labels_and_whole_numbers_are_states_as_they_stand(recode):
    assert info.entropy(recode(np.arange(80) % 8)) == pytest.approx(3)


def test_true_and_false_are_states():
    assert info.mutual_information(X == 1, X) == pytest.approx(1)


@pytest.mark.parametrize("options", [{}, {"method": "uniform-count", "bins": 5}])
def test_other_numbers_are_binned(options):
    x, noise = np.random.default_rng(1).normal(size=(2, 500))
    expected = info.mutual_information(discretize(x, **options), discretize(x + noise, **options))
    found = info.mutual_information(
        x, x + noise, discretizer=options.get("method"), bins=options.get("bins")
    )
    assert found == expected > 0.2


def test_counts_are_binned_on_request():
    assert info.entropy([0, 0, 3, 8], discretizer="zero") == pytest.approx(1)


def test_a_table_of_any_size_needs_only_its_samples():
    first, *others = np.random.default_rng(2).integers(0, 4, (600, 64))
    assert info.entropy(first, *others) == pytest.approx(6)
    assert info.entropy(first, *others, estimator="dirichlet") == pytest.approx(1200)
    assert info.entropy(first, *[np.arange(64) % 2] * 99) == pytest.approx(
        info.entropy(first, np.arange(64) % 2)
    )
    distinct = np.arange(2**17)
    assert info.pid(distinct, distinct // 2, distinct) == pytest.approx((16, 1, 0, 0), abs=1e-9)


@pytest.mark.parametrize(
    ("variables", "options", "message"),
    [
        ((X,), {}, "samples of every variable"),
        ((X, Y[:3]), {}, r"\(4,\), \(3,\)"),
        (([], []), {}, "non-empty"),
        ((np.eye(2), np.eye(2)), {}, "pass a joint table as table="),
        ((X, [0, 1, np.nan, 1]), {}, "index 2 is nan"),
        ((X, ["a", None, "b", "b"]), {}, "missing values"),
        ((X, pd.Series(["a", np.nan, "b", "b"])), {}, "missing values"),
        ((X, Y), {"base": 1}, "base must be"),
        ((X, Y), {"estimator": "nsb"}, "choose from ml"),
        ((X, Y), {"prior": -1}, "prior must be"),
        ((X, Y), {"states": 1}, "does not cover"),
        ((X, Y), {"states": [2, 2, 2]}, "one for each variable"),
        ((X, Y), {"bins": 2}, "chooses its own bins"),
        ((X, Y), {"table": np.eye(2)}, "leave out samples"),
        ((), {"table": [0.5, 0.5]}, "each of 2 variables"),
        ((), {"table": [[1, -1], [1, 1]]}, "non-negative"),
        ((), {"table": [[1, np.nan], [1, 1]]}, "finite"),
        ((), {"table": np.zeros((2, 2))}, "not all 0"),
        ((), {"table": [[1], [1, 2]]}, "array of numbers"),
        ((), {"table": np.eye(2) / 2, "estimator": "shrinkage"}, "needs counts"),
    ],
)
def test_mistakes_are_named(variables, options, message):
    with pytest.raises(InputError, match=message):
        info.mutual_information(*variables, **options)
