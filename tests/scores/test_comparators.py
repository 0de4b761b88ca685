import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from daskgrn.errors import InputError
from daskgrn.scores import aracne as blocked
from daskgrn.scores.mrnet import MOST_GENES, check_size, selection_scores
from tests.scores.literal_comparators import literal_aracne, literal_mrnet


def random_mi(genes, kind):
    rng = np.random.default_rng(genes)
    mi = rng.exponential(0.1, (genes, genes))
    if kind == "tied":
        mi = (mi * 8).round() / 8
    elif kind == "sparse":
        mi *= rng.random(mi.shape) < 4 / genes
    elif kind == "modules":
        mi = mi / 10 + np.equal.outer(np.arange(genes) // 50, np.arange(genes) // 50)
    mi = np.triu(mi, 1).astype(np.float32)
    return mi + mi.T


def aracne(rows, others, first, tolerance=0.0):
    genes = range(first, first + len(others))
    return blocked.aracne(blocked.with_peaks(rows), blocked.with_peaks(others), genes, tolerance)


def mrnet(mi):
    middle = len(mi) // 2
    halves = range(middle), range(middle, len(mi))
    scores = np.vstack([selection_scores(mi, targets) for targets in halves])
    return np.maximum(scores, scores.T)


@pytest.mark.parametrize("kind", ["plain", "tied", "sparse", "modules"])
@pytest.mark.parametrize("genes", [3, 63, 64, 65, 130])
class TestAgainstTheDefinition:
    @pytest.mark.parametrize("tolerance", [0, 0.01, 0.125])
    def test_aracne(self, genes, kind, tolerance):
        mi = random_mi(genes, kind)
        blocks = [
            aracne(mi, mi[first : first + 50], first, tolerance) for first in range(0, genes, 50)
        ]
        assert_array_equal(np.hstack(blocks), literal_aracne(mi, tolerance))

    def test_mrnet(self, genes, kind):
        mi = random_mi(genes, kind)
        assert_allclose(mrnet(mi), literal_mrnet(mi), rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("genes", [4096, 4097, 8300])
def test_aracne_finds_a_lone_witness_wherever_it_is(genes):
    for witness in (2, 63, 64, 4031, 4095, genes - 65, genes - 1):
        rows = np.zeros((2, genes), np.float32)
        rows[0, 1] = rows[1, 0] = 0.5
        rows[0, 2::2] = rows[1, 3::2] = 0.9  # strong partners, but none in common
        assert aracne(rows[:1], rows[1:], 1) == 0.5
        rows[:, witness] = 0.6
        assert aracne(rows[:1], rows[1:], 1) == 0
        rows[:, 2:] = 0
        rows[:, witness] = 0.6
        assert aracne(rows[:1], rows[1:], 1) == 0


def test_aracne_applies_a_tolerance_finer_than_float32():
    mi = np.float32([[0, 1, 2], [1, 0, 2], [2, 2, 0]])
    assert aracne(mi, mi, 0, 1 - 1e-12)[0, 1] == 0
    assert aracne(mi, mi, 0, 1)[0, 1] == 1
    assert aracne(mi, mi, 0, 1e300)[0, 1] == 1


@pytest.mark.parametrize("tolerance", [-0.1, np.nan, np.inf, "0.1"])
def test_a_tolerance_must_be_finite_and_not_negative(tolerance):
    with pytest.raises(InputError, match="number of bits, 0 or more"):
        aracne(np.zeros((3, 3)), np.zeros((3, 3)), 0, tolerance)


def test_mrnet_is_refused_past_its_limit():
    check_size(MOST_GENES)
    with pytest.raises(InputError, match="--top-genes 5000"):
        selection_scores(np.broadcast_to(0.0, (MOST_GENES + 1,) * 2), range(1))
