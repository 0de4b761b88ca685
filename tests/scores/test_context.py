import numpy as np
import pytest
from scipy import special

from daskgrn.scores.context import Context
from daskgrn.scores.gamma_tail import gamma_tail
from daskgrn.scores.moments import puc_square
from tests import literal


def context_of(puc, family):
    half = (puc / 2).astype(np.float32)
    return Context.fit(family, puc_square(half, half)[1])


@pytest.mark.parametrize("family", ["gamma", "gaussian"])
@pytest.mark.parametrize("shape", [0.2, 3, 5000])
def test_context_is_the_maximum_likelihood_fit(family, shape):
    rng = np.random.default_rng(0)
    puc = np.triu(rng.gamma(shape, 7, (37, 37)) * (rng.random((37, 37)) > 0.1), 1)
    puc = (puc + puc.T).astype(np.float32)
    a, b = np.triu_indices(37, 1)
    context = context_of(puc, family)
    found = 2 - context.tail(a, puc[a, b]) - context.tail(b, puc[a, b])
    np.testing.assert_allclose(found, literal.pidc(puc, family)[a, b], atol=1e-8)


@pytest.mark.parametrize("family", ["gamma", "gaussian"])
def test_no_positive_score_contributes_nothing_and_equal_scores_a_half(family):
    puc = np.zeros((4, 4))
    puc[1, 2:] = puc[2:, 1] = 1.5
    tails = context_of(puc, family).tail(np.array([0, 1, 1]), np.float32([0, 0, 1.5]))
    assert (1 - tails).tolist() == [0, 0, 0.5]


def test_bulk_gamma_tail_equals_scipys():
    rng = np.random.default_rng(0)
    shapes = np.exp(rng.uniform(-5, 7, 300))
    which = rng.integers(0, 300, 50_001)
    x = shapes[which] * np.exp(rng.normal(0, 1.5, len(which))) * (rng.random(len(which)) > 0.01)
    expected = special.gammaincc(shapes[which], x)
    np.testing.assert_allclose(gamma_tail(shapes, which, x), expected, rtol=1e-9, atol=1e-300)
