"""`infer` and `open`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from daskgrn.edges.prior_sources import read_priors
from daskgrn.groups import Groups
from daskgrn.network import Network
from daskgrn.options import Options, Path
from daskgrn.pipeline.executors import later_runner, open_runner
from daskgrn.pipeline.progress import announcing_compilation
from daskgrn.pipeline.runner import Threads
from daskgrn.store.claim import check_destination
from daskgrn.store.groups import earlier_index, read_index, read_runs
from daskgrn.store.objects import Objects
from daskgrn.store.run import Run, temporary_objects

if TYPE_CHECKING:
    from daskgrn.pipeline.status import Status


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
    from daskgrn.pipeline.whole import Input, run_groups, run_job, with_checked_priors

    asked = Options(**options)
    asked = replace(asked, prior=read_priors(asked.prior, Threads(asked.threads)))
    objects = temporary_objects() if store is None else Objects.at(store, asked.storage_options)
    (earlier_index if asked.group_by else check_destination)(objects)
    source = Input.read(data, asked)
    with open_runner(asked, client) as runner, announcing_compilation(asked.progress):
        if asked.dry_run:
            groups = source.group_jobs(asked, runner, [])
            jobs = [job for _, job in groups] if asked.group_by else [source.job(asked, runner)]
            return estimate(jobs, with_checked_priors(asked, jobs), runner)
        if asked.group_by:
            run_groups(source, objects, asked, runner)
        else:
            job = source.job(asked, runner)
            run_job(job, objects, with_checked_priors(asked, [job]), runner)
    return _open(objects, asked, client)


def open(
    store: Path,
    *,
    client: Any = None,
    threads: int | None = None,
    workers: int | None = None,
    scheduler: Path | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> Any:
    """Open a finished run, as a `Network` or, if it was made with `group_by`, as `Groups`.

    `client`, `threads`, `workers` and `scheduler` say where later stages run: refits, and the
    scores "direct", "aracne" and "mrnet". A cluster is opened only once one of them has work.
    """
    where = Options(threads=threads, workers=workers, scheduler=scheduler)
    return _open(Objects.at(store, storage_options), where, client)


def status(
    store: Path, *, verify: bool = False, storage_options: Mapping[str, Any] | None = None
) -> "Status":
    """How far a run in any state has got. With `verify`, every stored object is checked.

    Examples:
        >>> import numpy as np
        >>> _ = infer(np.random.default_rng(0).normal(size=(100, 5)), "memory://example.zarr")
        >>> found = status("memory://example.zarr", verify=True)
        >>> found.state, found.stages["tiles"], found.faults
        ('finished', (1, 1), [])
    """
    from daskgrn.pipeline.status import status_of

    return status_of(Objects.at(store, storage_options), Threads(), verify=verify)


def _open(objects: Objects, where: Options, client: Any) -> Network | Groups:
    index = read_index(objects)
    if index is None:
        run = Run.read(objects)
        return Network(run, later_runner(run, where, client))
    runs = read_runs(objects, index)
    runner = later_runner(runs[index.labels[0]], where, client)
    return Groups(index, {label: Network(run, runner) for label, run in runs.items()})
