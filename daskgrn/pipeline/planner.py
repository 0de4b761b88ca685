"""Fits a job to the memory and disk there are. It decides only how work is batched."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil
from dask.utils import parse_bytes

from daskgrn.errors import InputError
from daskgrn.options import Options
from daskgrn.pipeline.costs import READING_BYTES, Costs
from daskgrn.pipeline.job import Job
from daskgrn.pipeline.runner import Runner, Threads
from daskgrn.store.objects import Objects

STAGES = ("ingest", "bins", "planes", "tiles")
_IDLE_BYTES = 300_000_000
"""A process with its libraries loaded and its kernels compiled."""
_WORKER_SHARE = 0.7  # Dask pauses a worker at 80% of its limit


def size_text(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"


@dataclass(frozen=True)
class Memory:
    """One process's bytes, and how many tasks it could run."""

    limit: int
    idle: int
    share: float
    threads: int

    @classmethod
    def of(cls, options: Options, runner: Runner, input_bytes: int = 0) -> Memory:
        """`input_bytes` is what the input takes, if this process holds it."""
        available, threads = runner.memory()
        asked = available if options.memory_limit is None else parse_limit(options.memory_limit)
        if not isinstance(runner, Threads):
            return cls(min(asked, available), _IDLE_BYTES, _WORKER_SHARE, threads)
        # The caller's other data counts against the machine, but not against --memory-limit.
        machine = cls(available, max(psutil.Process().memory_info().rss, _IDLE_BYTES), 1, threads)
        own = cls(asked, _IDLE_BYTES + input_bytes, 1, threads)
        return machine if asked >= available or machine.for_tasks < own.for_tasks else own

    @property
    def for_tasks(self) -> int:
        return int(self.limit * self.share) - self.idle

    def tasks(self, task_bytes: int) -> int:
        return min(self.threads, self.for_tasks // task_bytes)


def limit_for_reading(options: Options, runner: Runner) -> Runner:
    """For the passes over the input that come before a plan."""
    return runner.limited_to(max(1, Memory.of(options, runner).tasks(READING_BYTES)))


@dataclass(frozen=True)
class Plan:
    costs: Costs
    memory: Memory

    @classmethod
    def make(cls, job: Job, options: Options, runner: Runner) -> Plan:
        """With two bins for each gene, until `with_bins` knows better."""
        detected = job.values.survey.detected[job.genes]
        value_bytes = job.counts_dtype.itemsize if job.counts_dtype else 8
        bins = np.full(len(detected), 2)
        costs = Costs(job.grid, detected, bins, int(job.strata.max()) + 1, value_bytes)
        matrix = job.values.reading.matrix
        return cls(costs, Memory.of(options, runner, 0 if matrix.path else 8 * matrix.entries))

    def __post_init__(self) -> None:
        if min(map(self.tasks, STAGES)) < 1:
            grid, memory = self.costs.grid, self.memory
            needed = (memory.idle + max(map(self._least_bytes, STAGES))) / memory.share
            raise InputError(
                f"{grid.genes:,} genes x {grid.cells:,} cells in {self.costs.strata:,} strata need "
                f"at least {size_text(needed)} of memory in one process, and the limit is "
                f"{size_text(memory.limit)}. Raise --memory-limit, or use fewer genes or bins."
            )

    def with_bins(self, bins: np.ndarray) -> Plan:
        return replace(self, costs=replace(self.costs, bins=bins))

    def tasks(self, stage: str) -> int:
        """How many of a stage's tasks one process runs at once."""
        return self.memory.tasks(self._least_bytes(stage))

    @property
    def batch_states(self) -> int:
        """How many target states a tile scores in one pass over the planes."""
        spare = self.memory.for_tasks // self.tasks("tiles") - self.costs.task_bytes("tiles")
        return min(spare // self.costs.state_bytes, self.costs.useful_batch_states)

    @property
    def peak_memory(self) -> int:
        batch = {"tiles": self.batch_states * self.costs.state_bytes}
        return self.memory.idle + max(
            min(self.tasks(stage), len(self.costs.grid.strips))
            * (self.costs.task_bytes(stage) + batch.get(stage, 0))
            for stage in STAGES
        )

    def _least_bytes(self, stage: str) -> int:
        # With under an eighth of a useful batch, streaming the planes would be all the work.
        states = max(int(self.costs.bins.max()), self.costs.useful_batch_states // 8)
        return self.costs.task_bytes(stage) + (stage == "tiles") * states * self.costs.state_bytes


def check_disk(plan: Plan, objects: Objects) -> None:
    if not objects.local:
        return
    root = Path(objects.root)
    free = shutil.disk_usage(next(p for p in (root, *root.parents) if p.exists())).free
    needed = plan.costs.disk_bytes()[0]
    if needed > free:  # what an earlier attempt stored is either kept or replaced
        free += sum(os.path.getsize(root / key) for key in objects.keys())  # noqa: SIM118
    if needed > free:
        raise InputError(
            f"The run needs at least {size_text(needed)} of disk, and {objects.name} has room for "
            f"{size_text(free)}. Free some space, choose another -o, or keep fewer genes."
        )


def parse_limit(limit: int | str) -> int:
    try:
        size = parse_bytes(limit)
    except ValueError, TypeError, OverflowError:
        size = 0
    if size < 1 << 20:
        raise InputError(f"--memory-limit is {limit!r}; give a size with its unit, such as 8GB.")
    return size
