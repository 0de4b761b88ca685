"""`infer` and `open`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from daskgrn.edges.prior_sources import read_priors
from daskgrn.errors import StoreError
from daskgrn.groups import Groups
from daskgrn.network import Network
from daskgrn.options import Options, Path
from daskgrn.pipeline.executors import open_runner
from daskgrn.pipeline.progress import announcing_compilation
from daskgrn.pipeline.runner import Runner, Threads
from daskgrn.store.claim import check_destination
from daskgrn.store.groups import earlier_index, folder_of, read_index
from daskgrn.store.objects import Objects
from daskgrn.store.run import Run, temporary_objects


def infer(data: Any, store: Path | None = None, client: Any = None, **options: Any) -> Any:
    """Score every gene pair by PIDC (Chan, Stumpf and Babtie, 2017), and give each a posterior.

    Args:
        data: A path or URL, an AnnData, a DataFrame, or a dense or sparse array. In memory, cells
            are rows.
        store: Where to keep the run: a path or an fsspec URL. The same call resumes it. Without
            one, the run is temporary.
        client: A `distributed.Client`. The default is local threads.
        options: The fields of `Options`.

    Returns:
        A `Network`; with `group_by`, `Groups`; with `dry_run`, an `Estimate`.

    Examples:
        >>> import numpy as np
        >>> values = np.random.default_rng(0).normal(size=(500, 5))
        >>> values[:, 3] += 2 * values[:, 1]
        >>> infer(values, gene_names=list("abcde")).edges(top=1)[["gene_a", "gene_b"]]
          gene_a gene_b
        0      b      d
    """
    # Imported here, so that opening a run does not load numba.
    from daskgrn.pipeline.estimate import estimate
    from daskgrn.pipeline.whole import Input, run_groups, run_job

    asked = Options(**options)
    asked = replace(asked, prior=read_priors(asked.prior, Threads(asked.threads)))
    objects = temporary_objects() if store is None else Objects.at(store, asked.storage_options)
    (earlier_index if asked.group_by else check_destination)(objects)
    source = Input.read(data, asked)
    with open_runner(asked, client) as runner, announcing_compilation(asked.progress):
        if asked.dry_run and asked.group_by:
            return estimate([job for _, job in source.group_jobs(asked, runner, [])], asked, runner)
        if asked.dry_run:
            return estimate([source.job(asked, runner)], asked, runner)
        if asked.group_by:
            run_groups(source, objects, asked, runner)
        else:
            run_job(source.job(asked, runner), objects, asked, runner)
    return _open(objects, Threads(asked.threads, asked.progress))


def open(store: Path, *, storage_options: Mapping[str, Any] | None = None) -> Any:
    """Open a finished run, as a `Network` or, if it was made with `group_by`, as `Groups`."""
    return _open(Objects.at(store, storage_options), Threads())


def _open(objects: Objects, runner: Runner) -> Network | Groups:
    index = read_index(objects)
    if index is None:
        return Network(Run.read(objects), runner)
    if not index.finished:
        raise StoreError(
            f"{objects.name} is unfinished. Run the same `daskgrn infer` to resume it."
        )
    runs = {label: Run.read(objects.under(folder_of(label))) for label in index.labels}
    return Groups(index, {label: Network(run, runner) for label, run in runs.items()})
