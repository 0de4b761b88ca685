"""`infer` and `open`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from daskgrn.edges.prior_sources import read_priors
from daskgrn.network import Network
from daskgrn.options import Options, Path
from daskgrn.pipeline.runner import Threads
from daskgrn.store.objects import Objects
from daskgrn.store.run import Run


def infer(data: Any, store: Path | None = None, client: Any = None, **options: Any) -> Network:
    """Score every gene pair by PIDC, and give each a posterior probability."""
    from daskgrn.pipeline.whole import infer_run

    settings = Options(**options)
    settings = replace(settings, prior=read_priors(settings.prior, Threads(settings.threads)))
    return Network(infer_run(data, store, client, settings), Threads(settings.threads))


def open(store: Path, *, storage_options: Mapping[str, Any] | None = None) -> Network:
    """Open a finished run."""
    return Network(Run.read(Objects.at(store, storage_options)), Threads())
