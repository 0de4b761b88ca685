"""What every simulator does with its options."""

import math

import numpy as np

from daskgrn.errors import InputError


def check_range(name: str, value: float, lowest: float, highest: float = math.inf) -> None:
    """Refuse a value outside [lowest, highest], or one that is not finite."""
    if not (lowest <= value <= highest and math.isfinite(value)):
        allowed = f"{lowest:,} or more" if highest == math.inf else f"{lowest:,} to {highest:,}"
        raise InputError(f"{name} must be {allowed}, not {value:,}.")


def generator(seed: int, purpose: str) -> np.random.Generator:
    """A random stream of its own for each purpose, so that one seed can serve them all."""
    check_range("seed", seed, 0)
    return np.random.default_rng([seed, *purpose.encode()])
