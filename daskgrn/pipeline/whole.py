"""A whole run, or one for each group of cells, from the input to a published store."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from daskgrn.errors import InputError, TooFewGenesError
from daskgrn.io.dataset import Dataset
from daskgrn.io.names import printable
from daskgrn.io.read import read_dataset
from daskgrn.options import Options
from daskgrn.pipeline.cells import NO_LABEL, cell_labels, column, select_cells
from daskgrn.pipeline.job import Job, prepare
from daskgrn.pipeline.planner import Plan, check_disk, limit_for_reading
from daskgrn.pipeline.posterior import fit_posterior
from daskgrn.pipeline.priors import checked
from daskgrn.pipeline.runner import Runner
from daskgrn.pipeline.stages import compute_scores
from daskgrn.store.claim import blaming_takeover, check_resumable, claim, identity_of
from daskgrn.store.groups import GroupIndex, check_owner, earlier_index, folder_of, write_index
from daskgrn.store.objects import Objects
from daskgrn.store.publish import publish, tidy

FEWEST_GROUP_CELLS = 30


@dataclass(frozen=True)
class Input:
    dataset: Dataset
    labels: pd.DataFrame
    cells: np.ndarray | None
    notes: list[str]

    @classmethod
    def read(cls, data: Any, options: Options) -> Input:
        dataset = read_dataset(
            data,
            genes_in=options.genes_in,
            gene_names=options.gene_names,
            genome=options.genome,
            drop_columns=options.drop_columns,
        )
        notes: list[str] = []
        labels = cell_labels(dataset, options, notes)
        return cls(dataset, labels, select_cells(labels, options, notes), notes)

    def job(self, options: Options, runner: Runner) -> Job:
        runner = limit_for_reading(options, runner)
        # These passes get a bar only if they last, so that bad input gets its one line alone.
        runner.progress = None if runner.progress else runner.progress
        return prepare(self.dataset, self.labels, self.cells, options, runner, self.notes)

    def group_jobs(
        self, options: Options, runner: Runner, skipped: list[str]
    ) -> Iterator[tuple[str, Job]]:
        """The groups that can show anything. A sentence for each other one goes to `skipped`."""
        cells = np.arange(len(self.labels)) if self.cells is None else self.cells
        labels = column(self.labels, str(options.group_by), "--group-by")[cells]
        for label, places in sorted(pd.Series(labels).groupby(labels).indices.items()):
            name = f"{printable(label)} ({len(places):,} cells)"
            if label in NO_LABEL:
                skipped.append(f"Left out {len(places):,} cells with no {options.group_by}.")
            elif len(places) < FEWEST_GROUP_CELLS:
                skipped.append(f"Skipped {name}: a network needs {FEWEST_GROUP_CELLS} cells.")
            else:
                notes = [*self.notes, f"This group is {name}."]
                try:
                    yield (
                        label,
                        replace(self, cells=cells[places], notes=notes).job(options, runner),
                    )
                except TooFewGenesError:
                    skipped.append(f"Skipped {name}: it has fewer than three usable genes.")


def with_checked_priors(options: Options, jobs: Iterable[Job]) -> Options:
    """Refuse a prior that matches none of the kept genes, before anything long is computed."""
    return replace(options, prior=checked(options.prior, [job.names_and_ids for job in jobs]))


def run_job(
    job: Job,
    objects: Objects,
    options: Options,
    runner: Runner,
    check: Callable[[], None] | None = None,
) -> None:
    plan = Plan.make(job, options, runner)
    check_disk(plan, objects)
    run = claim(objects, job.grid, job.settings, overwrite=options.overwrite, check=check)
    with blaming_takeover(run):
        runner.check_store(run)
        compute_scores(run, job, plan, runner)
        fit_posterior(run, options, runner)
        publish(run)
        tidy(run)


def run_groups(source: Input, objects: Objects, options: Options, runner: Runner) -> None:
    name, earlier, skipped = str(options.group_by), earlier_index(objects), list[str]()
    if earlier and earlier.column != name and not options.overwrite:
        raise InputError(
            f"{objects.name} holds a different run: --group-by was {earlier.column} and is now "
            f"{name}. Choose another path for -o, or replace it with --overwrite."
        )
    jobs = dict(source.group_jobs(options, runner, skipped))
    if not jobs:
        raise InputError(f"No group of {name} can give a network. {' '.join(skipped[:3])}")
    options = with_checked_priors(options, jobs.values())
    gone = [label for label in earlier.labels if label not in jobs] if earlier else []
    if gone and not options.overwrite:
        raise InputError(
            f"{objects.name} holds a different run: it has the group {printable(gone[0])}. "
            "Choose another path for -o, or replace it with --overwrite."
        )
    if not options.overwrite:  # refuse before the index changes, so a finished run stays so
        for label, job in jobs.items():
            check_resumable(objects.under(folder_of(label)), job.grid, job.settings)
    index = GroupIndex(name, [*jobs, *gone], skipped, finished=False, owner=uuid.uuid4().hex)
    write_index(objects, index)
    objects.delete_partials()
    check, identities = partial(check_owner, objects, index), {}
    objects.delete([folder_of(label) for label in gone])
    for label, job in jobs.items():
        run_job(job, objects.under(folder_of(label)), options, runner, check)
        identities[label] = identity_of(job.grid, job.settings)
    write_index(objects, GroupIndex(name, list(jobs), skipped, True, None, identities), check)
