"""One network for each group of cells."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from daskgrn.edges.selection import select_in_each
from daskgrn.errors import InputError
from daskgrn.io.names import NameIndex, some
from daskgrn.network import Network
from daskgrn.store.groups import GroupIndex


class Groups(Mapping[str, Network]):
    """What `infer(..., group_by=COLUMN)` returns: a mapping from label to `Network`."""

    def __init__(self, index: GroupIndex, networks: Mapping[str, Network]) -> None:
        self.column, self._skipped, self._networks = index.column, index.skipped, networks

    def __getitem__(self, label: str) -> Network:
        if str(label) not in self._networks:
            raise KeyError(f"There is no group {label!r}; choose from {some(self, 15)}.")
        return self._networks[str(label)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._networks)

    def __len__(self) -> int:
        return len(self._networks)

    def edges(self, **query: Any) -> pd.DataFrame:
        """Each group's `Network.edges` in one table, with a column `group`."""
        notes: list[str] = []
        selections = select_in_each(self, query, notes.append)
        tables = (selection.frame().assign(group=label) for label, selection in selections.items())
        edges = pd.concat(tables, ignore_index=True)
        edges.attrs["notes"] = [*edges.attrs.get("notes", []), *notes]
        return edges

    def summary(self) -> str:
        """Each group's summary, after the lines that all of them share."""
        lines = {label: network.summary().splitlines() for label, network in self.items()}
        first, *others = lines.values()
        shared = [line for line in first if all(line in other for other in others)]
        own = [
            "\n  ".join([f"{self.column} {label}:", *(n for n in notes if n not in shared)])
            for label, notes in lines.items()
        ]
        return "\n".join([*shared, *own, *self._skipped])

    def __repr__(self) -> str:
        return f"<Groups by {self.column}: {some(self, 15)}>"


def one_network(opened: Network | Groups, label: str | None, flag: str = "--group") -> Network:
    """A plain run, or the group that the option `flag` names."""
    if isinstance(opened, Network):
        if label is not None:
            raise InputError(f"This run has no groups; leave out {flag}.")
        return opened
    (at,) = NameIndex(list(opened)).find([label or ""])
    if at < 0:
        lacks = "" if label is None else f", but not {label!r}"
        raise InputError(f"This run has the groups {some(opened, 20)}{lacks}; choose with {flag}.")
    return list(opened.values())[at]
