"""Gene regulatory networks from single-cell data: exact PIDC, with empirical Bayes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from daskgrn.errors import DaskgrnError, InputError, StoreError, TaskError
from daskgrn.version import __version__

if TYPE_CHECKING:
    from daskgrn.analysis.evaluate import evaluate
    from daskgrn.api import infer, open, status
    from daskgrn.groups import Groups
    from daskgrn.network import Network
    from daskgrn.options import Options, PosteriorOptions, Query

# Imported on first use, so that `daskgrn --help` loads no dependency.
_HOMES = {
    "infer": "api",
    "open": "api",
    "status": "api",
    "Network": "network",
    "Groups": "groups",
    "Options": "options",
    "PosteriorOptions": "options",
    "Query": "options",
    "evaluate": "analysis.evaluate",
}
_MODULES = ("analysis", "bayes", "discretize", "information", "report", "simulate")

__all__ = [
    "DaskgrnError",
    "Groups",
    "InputError",
    "Network",
    "Options",
    "PosteriorOptions",
    "Query",
    "StoreError",
    "TaskError",
    "__version__",
    "evaluate",
    "infer",
    "open",
    "status",
]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"daskgrn.{_HOMES[name]}"), name)
    if name in _MODULES:
        return import_module(f"daskgrn.{name}")
    raise AttributeError(f"module 'daskgrn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_MODULES]
