"""Information measures: the public ones on samples or tables, and the kernel for all triplets."""

from daskgrn.information.estimators import ESTIMATORS
from daskgrn.information.measures import (
    PID,
    conditional_entropy,
    conditional_mutual_information,
    entropy,
    interaction_information,
    joint_entropy,
    mutual_information,
    pid,
    specific_information,
    total_correlation,
)

__all__ = [
    "ESTIMATORS",
    "PID",
    "conditional_entropy",
    "conditional_mutual_information",
    "entropy",
    "interaction_information",
    "joint_entropy",
    "mutual_information",
    "pid",
    "specific_information",
    "total_correlation",
]
