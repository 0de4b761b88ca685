"""`infer --dry-run`: what a job would take, from one pass over the input and a sample of genes."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from daskgrn.discretize import bin_genes
from daskgrn.options import Options
from daskgrn.pipeline.job import Job
from daskgrn.pipeline.planner import Plan, limit_for_reading, size_text
from daskgrn.pipeline.runner import Runner

_SAMPLED_GENES, _SAMPLED_VALUES = 128, 1 << 23
_START_SECONDS = 1.0


@dataclass(frozen=True)
class Estimate:
    """What `infer(..., dry_run=True)` returns. Sizes are in bytes."""

    seconds: float
    core_seconds: float
    cores: int
    memory: int
    """The peak in one process."""
    peak_disk: int
    final_disk: int
    peak_files: int
    notes: list[str]

    def __str__(self) -> str:
        return "\n".join(
            [
                *self.notes,
                f"Time:   about {_duration(self.seconds)} on {self.cores} cores like a recent "
                f"server's ({_duration(self.core_seconds)} of CPU)",
                f"Memory: up to {size_text(self.memory)} in one process",
                f"Disk:   {size_text(self.peak_disk)} in {self.peak_files:,} files at the peak; "
                f"{size_text(self.final_disk)} at the end",
            ]
        )


def estimate(jobs: list[Job], options: Options, runner: Runner) -> Estimate:
    """For jobs that run one after another."""
    plans = [
        Plan.make(job, options, runner).with_bins(_guess_bins(job, options, runner)) for job in jobs
    ]
    work = [sum(plan.costs.core_seconds(plan.batch_states).values()) for plan in plans]
    cores = [
        max(1, min(runner.limited_to(plan.tasks("tiles")).slots, len(plan.costs.grid.strips)))
        for plan in plans
    ]
    peaks, finals = zip(*(plan.costs.disk_bytes() for plan in plans), strict=True)
    return Estimate(
        _START_SECONDS + float(np.divide(work, cores).sum()),
        _START_SECONDS + sum(work),
        max(cores),
        max(plan.peak_memory for plan in plans),
        sum(finals) + int(np.subtract(peaks, finals).max()),
        sum(finals),
        sum(plan.costs.peak_files() for plan in plans),
        list(dict.fromkeys(note for job in jobs for note in job.notes)),
    )


def _guess_bins(job: Job, options: Options, runner: Runner) -> np.ndarray:
    """Discretise a sample of genes from all levels of expression, and interpolate."""
    reading, found = job.values.reading, job.values.survey
    by_level = np.argsort(found.mean[job.genes], kind="stable")
    affordable = int(_SAMPLED_VALUES / max(1, found.detected[job.genes].mean()))
    count = min(len(by_level), _SAMPLED_GENES, max(8, affordable))
    ranks = ((np.arange(count) + 0.5) * len(by_level) / count).astype(int)
    sample = job.genes[by_level[ranks]]
    if reading.matrix.by_gene:
        values = reading.read(np.sort(sample))
    else:
        parts: dict[range, sparse.csr_array] = {}
        task = partial(reading.read, genes=np.sort(sample))
        runner = limit_for_reading(options, runner).for_input(reading.matrix.path)
        runner.run("Sampling genes", task, reading.blocks, parts.__setitem__)
        values = sparse.vstack([parts[block] for block in reading.blocks]).T.tocsr()
    sizes = bin_genes(
        values.indptr.astype(np.int64),
        values.data.astype(np.float64),
        job.grid.cells,
        method=options.discretizer,
        bins=options.bins,
    ).sizes[np.argsort(np.argsort(sample))]
    return np.interp(np.argsort(by_level), ranks, sizes).round().astype(np.int64)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"
