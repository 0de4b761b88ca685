"""Information measures (Chan, Stumpf and Babtie 2017), on samples or on a joint table."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from daskgrn.information.joint import Joint

Samples = ArrayLike | None


class MeasureOptions(TypedDict, total=False):
    """The keywords of every measure; `entropy` describes them."""

    table: ArrayLike
    base: float
    estimator: str
    prior: float
    discretizer: str
    bins: int
    states: int | Sequence[int]


class PID(NamedTuple):
    """The four parts of the information that sources x and y hold about a target."""

    redundancy: float
    unique_x: float
    unique_y: float
    synergy: float


def entropy(*variables: ArrayLike, **options: Unpack[MeasureOptions]) -> float:
    """H(X), or the joint entropy H(X, Y, ...) of several variables.

    Every measure takes one vector of samples for each variable, and these keywords:

    table
        In place of samples: counts or probabilities, with an axis for each variable, in order.
    base
        Of the logarithm: 2, for bits, by default.
    estimator, prior
        "ml" (the default), "miller-madow", "shrinkage", or "dirichlet", which adds `prior`
        (1 by default) to each count. It acts on the joint table of all the variables.
    discretizer, bins
        As `method` and `bins` in `daskgrn.discretize.discretize`. By default, text and whole
        numbers are states as they stand, and other numbers are binned by Bayesian blocks.
    states
        How many states each variable has, where some were never seen.

    >>> entropy(["a", "b", "c", "d"])
    2.0
    >>> entropy(table=[[0.5, 0.25], [0.25, 0]])
    1.5
    """
    joint = Joint(variables, **options)
    return joint.entropy(joint.axes)


joint_entropy = entropy


def conditional_entropy(
    x: Samples = None, given: Samples = None, **options: Unpack[MeasureOptions]
) -> float:
    """H(X | Y) = H(X, Y) - H(Y). See `entropy` for the keywords.

    >>> conditional_entropy([0, 1, 2, 3], given=[0, 0, 1, 1])
    1.0
    """
    joint = Joint((x, given), **options)
    return joint.at_least_zero(joint.entropy((0, 1)) - joint.entropy((1,)))


def mutual_information(
    x: Samples = None, y: Samples = None, **options: Unpack[MeasureOptions]
) -> float:
    """I(X; Y) = H(X) + H(Y) - H(X, Y). See `entropy` for the keywords.

    >>> mutual_information([0, 0, 1, 1], ["off", "off", "on", "on"])
    1.0
    """
    return _total_correlation(Joint((x, y), **options), (0, 1))


def conditional_mutual_information(
    x: Samples = None, y: Samples = None, given: Samples = None, **options: Unpack[MeasureOptions]
) -> float:
    """I(X; Y | Z) = H(X, Z) + H(Y, Z) - H(X, Y, Z) - H(Z). See `entropy` for the keywords.

    >>> conditional_mutual_information([0, 0, 1, 1], [0, 1, 0, 1], given=[0, 1, 1, 0])
    1.0
    """
    return _conditional_information(Joint((x, y, given), **options))


def interaction_information(
    x: Samples = None, y: Samples = None, z: Samples = None, **options: Unpack[MeasureOptions]
) -> float:
    """I(X; Y | Z) - I(X; Y), which is synergy less redundancy. See `entropy` for the keywords.

    >>> interaction_information([0, 1], [0, 1], [0, 1])
    -1.0
    """
    joint = Joint((x, y, z), **options)
    return _conditional_information(joint) - _total_correlation(joint, (0, 1))


def total_correlation(*variables: ArrayLike, **options: Unpack[MeasureOptions]) -> float:
    """The sum of the variables' entropies, less their joint one. See `entropy` for the keywords.

    >>> total_correlation([0, 1], [0, 1], [0, 1])
    2.0
    """
    joint = Joint(variables, **options)
    return _total_correlation(joint, joint.axes)


def specific_information(
    x: Samples = None, target: Samples = None, **options: Unpack[MeasureOptions]
) -> np.ndarray:
    """I_spec(z; X) = sum over x of p(x|z) log(p(z|x) / p(z)), for the target's states in order.

    A state that cannot occur gets 0. See `entropy` for the keywords.

    >>> specific_information([0, 0, 1, 2], target=["a", "a", "b", "c"])
    array([1., 2., 2.])
    """
    weighted, p_z = Joint((x, target), **options).weighted_specific_information(0)
    return np.divide(weighted, p_z, out=np.zeros_like(p_z), where=p_z > 0)


def pid(
    x: Samples = None, y: Samples = None, target: Samples = None, **options: Unpack[MeasureOptions]
) -> PID:
    """Split I(X, Y; target) by the partial information decomposition of Williams and Beer (2010).

    Redundancy is the sum over z of p(z) min(I_spec(z; X), I_spec(z; Y)). A source's unique
    information is the rest of its MI with the target. See `entropy` for the keywords.

    >>> pid([0, 0, 1, 1], [0, 1, 0, 1], target=[0, 1, 1, 0])
    PID(redundancy=0.0, unique_x=0.0, unique_y=0.0, synergy=1.0)
    """
    joint = Joint((x, y, target), **options)
    from_x, from_y = (joint.weighted_specific_information(source)[0] for source in (0, 1))
    shared = np.minimum(from_x, from_y)
    redundancy, unique_x, unique_y = (
        float(part.sum()) for part in (shared, from_x - shared, from_y - shared)
    )
    together = joint.entropy((0, 1)) + joint.entropy((2,)) - joint.entropy((0, 1, 2))
    synergy = joint.at_least_zero(together - redundancy - unique_x - unique_y)
    return PID(redundancy, unique_x, unique_y, synergy)


def _total_correlation(joint: Joint, axes: tuple[int, ...]) -> float:
    return joint.at_least_zero(sum(joint.entropy((axis,)) for axis in axes) - joint.entropy(axes))


def _conditional_information(joint: Joint) -> float:
    h = joint.entropy
    return joint.at_least_zero(h((0, 2)) + h((1, 2)) - h((0, 1, 2)) - h((2,)))
