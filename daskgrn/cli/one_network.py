"""Opening a run for a command that takes one network at a time."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from daskgrn.errors import InputError

if TYPE_CHECKING:
    from daskgrn.network import Network


def open_network(store: str, group: str | None, flag: str) -> "Network":
    """A plain run, or the group of a `--group-by` run that the option `flag` named."""
    import daskgrn
    from daskgrn.io.names import some

    source: Any = daskgrn.open(store)
    if not isinstance(source, Mapping):
        if group is not None:
            raise InputError(f"{store} has no groups; leave out {flag}.")
        return source
    if group not in source:
        raise InputError(f"{store} has the groups {some(source, 20)}; choose with {flag}.")
    return source[group]
