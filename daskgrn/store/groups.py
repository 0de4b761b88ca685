"""A store of groups: an index, and one plain run for each group in a folder of its own."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from daskgrn.errors import InputError, StoreError, SupersededError
from daskgrn.store.claim import GROUP_INDEX, digest
from daskgrn.store.objects import Objects, is_partial
from daskgrn.store.run import Run, is_run


@dataclass(frozen=True)
class GroupIndex:
    column: str
    labels: list[str]
    skipped: list[str]
    """A sentence for each group that has no run."""
    finished: bool
    owner: str | None = None
    """The token of the `infer` that is writing, which a newer one replaces."""
    identities: dict[str, str] = field(default_factory=dict)
    """Of each finished group's run, so that two runs' groups never pass for one result."""


def folder_of(label: str) -> str:
    """Safe on any file system, and different for labels that differ only in case or symbols."""
    return f"{re.sub('[^A-Za-z0-9]+', '_', label)[:40]}-{digest(label)[:6]}.zarr"


def read_index(objects: Objects) -> GroupIndex | None:
    if not objects.exists(GROUP_INDEX):
        return None
    try:
        stored = json.loads(objects.read(GROUP_INDEX).tobytes())
        if stored["checksum"] == digest(stored["index"]):
            return GroupIndex(**stored["index"])
    except ValueError, KeyError, TypeError:
        pass
    raise StoreError(
        f"{objects.name} has a damaged {GROUP_INDEX}. Run the same `daskgrn infer` again."
    )


def read_runs(objects: Objects, index: GroupIndex) -> dict[str, Run]:
    places = {label: objects.under(folder_of(label)) for label in index.labels}
    runs = {label: Run.read(place) for label, place in places.items() if is_run(place)}
    identities = {label: run.ledger.identity for label, run in runs.items()}
    if not index.finished or identities != index.identities:
        state = "damaged" if index.finished else "unfinished"
        raise StoreError(f"{objects.name} is {state}. Run the same `daskgrn infer` again.")
    return runs


def check_owner(objects: Objects, index: GroupIndex) -> None:
    stored = read_index(objects)
    if stored is None or stored.owner != index.owner:
        raise SupersededError(
            f"A newer `daskgrn infer` took over {objects.name}, so this one stopped."
        )


def write_index(
    objects: Objects, index: GroupIndex, check: Callable[[], None] | None = None
) -> None:
    content = {"index": asdict(index), "checksum": digest(asdict(index))}
    objects.write(GROUP_INDEX, json.dumps(content, indent=1).encode(), check=check)


def earlier_index(objects: Objects) -> GroupIndex | None:
    """Refuse a place that holds anything but groups. A damaged index counts as none."""
    names = [name for name in objects.names() if not is_partial(name)]
    foreign = GROUP_INDEX not in names and not all(
        re.search(r"-[0-9a-f]{6}\.zarr$", n) for n in names
    )
    if foreign or objects.is_file():
        raise InputError(
            f"{objects.name} exists and is not a --group-by run, so it is left alone, even with "
            "--overwrite. Choose another path for -o."
        )
    try:
        return read_index(objects)
    except StoreError:
        return None
