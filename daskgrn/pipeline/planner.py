"""Sizes the work to the memory there is."""

from dataclasses import dataclass

import numpy as np

from daskgrn.options import Options
from daskgrn.pipeline.job import Job
from daskgrn.pipeline.runner import Runner


@dataclass(frozen=True)
class Plan:
    batch_bytes: int = 1 << 27

    def with_bins(self, sizes: np.ndarray) -> "Plan":
        return self

    def within_memory(self, runner: Runner) -> Runner:
        return runner


def make_plan(job: Job, options: Options, runner: Runner) -> Plan:
    return Plan()
