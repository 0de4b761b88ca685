import math

import numpy as np
import pytest

from daskgrn import information as info
from daskgrn.discretize import discretize
from daskgrn.errors import InputError

SAMPLES, BINS = 4096, 64
COLUMNS = [
    {"estimator": "ml"},
    {"estimator": "miller-madow"},
    {"estimator": "dirichlet", "prior": 1 / BINS},
    {"estimator": "dirichlet"},
    {"estimator": "shrinkage"},
]
# Chan, Stumpf and Babtie (2017). NaN stands for the two misprinted entries.
TABLE_S2 = {
    1: [5.9886, 5.9963, 5.9892, np.nan, 6.0000],
    2: [11.1705, 11.4860, 11.2234, 11.8303, 11.9998],
    3: [11.9844, 12.4804, 15.9346, 17.9915, 17.9999],
    4: [11.9997, np.nan, 23.9283, 23.9999, 23.9998],
}
TABLE_S3 = {
    "uniform": [11.9559, 11.4868, 0.0277, 0.0428, 0.0005],
    "normal": [8.7172, 8.2470, 3.2126, 3.1409, 3.1389],
    "exponential": [5.2646, 4.8102, 6.7636, 6.5397, 6.1207],
}


def entropies_as_in_the_paper(variables):
    found = np.array([info.entropy(*variables, states=BINS, **column) for column in COLUMNS])
    found[1] = found[0] + (found[1] - found[0]) * math.log(2)  # it adds a bias in nats to bits
    return found


def draw(rng, distribution, variables):
    values = getattr(rng, distribution)(size=(variables, SAMPLES))
    return [discretize(each, method="uniform-width", bins=BINS) for each in values]


@pytest.mark.parametrize("variables", TABLE_S2)
def test_joint_entropies_agree_with_table_s2(variables):
    rng, printed = np.random.default_rng(0), np.array(TABLE_S2[variables])
    found = np.mean(
        [entropies_as_in_the_paper(draw(rng, "uniform", variables)) for _ in range(100)], 0
    )
    known = ~np.isnan(printed)
    assert found[known] == pytest.approx(printed[known], abs=0.005 if variables == 2 else 0.001)


@pytest.mark.parametrize("distribution", TABLE_S3)
def test_joint_less_marginal_entropies_agree_with_table_s3(distribution):
    rng, gaps = np.random.default_rng(0), []
    for _ in range(100):
        variables = draw(rng, distribution, 4)
        apart = sum(entropies_as_in_the_paper([each]) for each in variables)
        gaps.append(abs(apart - entropies_as_in_the_paper(variables)))
    # Both sides are means of 100 draws: allow three standard errors of their difference.
    allowed = 3 * np.std(gaps, axis=0) * math.sqrt(2 / 100) + 1e-4
    assert (abs(np.mean(gaps, axis=0) - TABLE_S3[distribution]) < allowed).all()


def literal_estimate(counts, estimator, prior):
    total, target = counts.sum(), 1 / counts.size
    if estimator == "dirichlet":
        return (counts + prior) / (total + prior * counts.size)
    p = counts / total
    intensity = min((1 - (p**2).sum()) / ((total - 1) * ((target - p) ** 2).sum()), 1)
    return intensity * target + (1 - intensity) * p


@pytest.mark.parametrize(
    ("estimator", "prior"), [("dirichlet", 1), ("dirichlet", 0.01), ("shrinkage", 1)]
)
@pytest.mark.parametrize("shape", [(3, 4, 2), (50, 40, 60)], ids=["laid out", "sparse"])
def test_measures_are_those_of_the_estimated_table(estimator, prior, shape):
    rng = np.random.default_rng(1)
    samples = (rng.poisson(3, 300) + rng.poisson(1, (3, 300))) % np.array(shape)[:, None]
    samples = np.array([np.unique(each, return_inverse=True)[1] for each in samples])
    for measure, arity in [
        (info.entropy, 3),
        (info.conditional_entropy, 2),
        (info.mutual_information, 2),
        (info.specific_information, 2),
        (info.conditional_mutual_information, 3),
        (info.interaction_information, 3),
        (info.total_correlation, 3),
        (info.pid, 3),
    ]:
        counts = np.zeros(shape[:arity])
        np.add.at(counts, tuple(samples[:arity]), 1)
        expected = pytest.approx(
            measure(table=literal_estimate(counts, estimator, prior)), abs=1e-10
        )
        options = {"estimator": estimator, "prior": prior}
        assert measure(*samples[:arity], states=shape[:arity], **options) == expected
        assert measure(table=counts, **options) == expected


def test_miller_madow_corrects_each_entropy_in_the_unit_asked_for():
    table = np.array([[5, 1, 0], [2, 3, 9]])
    for base in (2, math.e):
        for measure, freedom in [(info.entropy, 4), (info.mutual_information, 1 + 2 - 4)]:
            corrected = measure(table=table, base=base, estimator="miller-madow")
            bias = freedom / (2 * 20) / math.log(base)
            assert corrected == pytest.approx(measure(table=table, base=base) + bias)


def test_miller_madow_is_refused_where_probabilities_are_needed():
    with pytest.raises(InputError, match="no probabilities"):
        info.pid([0, 1], [0, 1], [0, 1], estimator="miller-madow")


@pytest.mark.parametrize(("counts", "bits"), [([1, 0], 1), ([5, 5], 1), ([9, 0], 0), ([3], 0)])
def test_shrinkage_is_defined_on_degenerate_counts(counts, bits):
    assert info.entropy(table=counts, estimator="shrinkage") == pytest.approx(bits)
