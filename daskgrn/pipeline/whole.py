"""A whole run, from the input to a published store."""

from dataclasses import replace
from typing import Any

from daskgrn.bayes.model import check_options
from daskgrn.io.read import read_dataset
from daskgrn.options import Options, Path
from daskgrn.pipeline.cells import cell_labels, select_cells
from daskgrn.pipeline.executors import open_runner
from daskgrn.pipeline.job import prepare
from daskgrn.pipeline.planner import make_plan
from daskgrn.pipeline.posterior import check_posterior_options, fit_posterior
from daskgrn.pipeline.progress import announcing_compilation
from daskgrn.pipeline.stages import compute_scores
from daskgrn.store.claim import check_destination, claim
from daskgrn.store.objects import Objects
from daskgrn.store.publish import publish, tidy
from daskgrn.store.run import Run, temporary_objects


def infer_run(data: Any, store: Path | None, client: Any, options: Options) -> Run:
    check_options(null_bins=options.null_bins, null_fraction=options.null_fraction, pi0=options.pi0)
    objects = temporary_objects() if store is None else Objects.at(store, options.storage_options)
    check_destination(objects)
    dataset = read_dataset(
        data,
        genes_in=options.genes_in,
        gene_names=options.gene_names,
        genome=options.genome,
        drop_columns=options.drop_columns,
    )
    notes: list[str] = []
    labels = cell_labels(dataset, options, notes)
    cells = select_cells(labels, options, notes)
    with open_runner(options, client) as runner, announcing_compilation(options.progress):
        job = prepare(dataset, labels, cells, options, runner, notes)
        check_posterior_options(options, job)
        plan = make_plan(job, options, runner)
        run = claim(objects, job.grid, job.settings, overwrite=options.overwrite)
        compute_scores(run, job, plan, runner)
        fit_posterior(run, options, runner)
        publish(run)
        tidy(run)
    return replace(run, ledger=replace(run.ledger, owner=None))
