"""Start writing a run: create it, resume it, or replace it, but never touch anything else."""

import hashlib
import json
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

from daskgrn.errors import InputError, StoreError, SupersededError
from daskgrn.store.grid import Grid
from daskgrn.store.ledger import MANIFEST, OWNER, RECEIPTS, BlockWriter, Ledger
from daskgrn.store.objects import Objects, is_partial
from daskgrn.store.run import FINISHED, FORMAT_VERSION, MATRICES, Run, is_run
from daskgrn.version import __version__

GROUP_INDEX = "groups.json"
_PUBLISHED = ("gene_a", "gene_b", *MATRICES)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def identity_of(grid: Grid, settings: Mapping[str, Any]) -> str:
    return digest([settings, asdict(grid)])


def check_destination(objects: Objects) -> None:
    """Refuse a place that holds anything but a run."""
    names = objects.names()  # listed first: a run that starts meanwhile is still seen as one
    if is_run(objects):
        return
    if GROUP_INDEX in names:
        raise InputError(
            f"{objects.name} holds a --group-by run, which only another replaces. Delete it, or "
            "choose another path for -o."
        )
    killed_at_once = names == ["parts"] and all(map(is_partial, objects.names("parts")))
    if (names and not killed_at_once) or objects.is_file():
        raise InputError(
            f"{objects.name} exists and is not a daskgrn run, so it is left alone, even with "
            "--overwrite. Choose another path for -o."
        )


def check_resumable(objects: Objects, grid: Grid, settings: Mapping[str, Any]) -> None:
    """Refuse a run of another input or other options."""
    if is_run(objects):
        _check_same_job(objects, identity_of(grid, settings), settings)


def claim(
    objects: Objects,
    grid: Grid,
    settings: Mapping[str, Any],
    *,
    overwrite: bool,
    check: Callable[[], None] | None = None,
) -> Run:
    """Become the only writer. Once this returns, no write of an earlier run can land.

    For one of several groups, `check` raises if a newer run has taken over the whole store.
    """
    check_destination(objects)
    identity = identity_of(grid, settings)
    if not overwrite:
        check_resumable(objects, grid, settings)
    ledger = Ledger(objects, identity, owner=uuid.uuid4().hex)
    objects.write(OWNER, str(ledger.owner).encode(), check=check)
    if overwrite:
        # Later stages have no token: it is the loss of the manifest that stops them.
        _delete(ledger, [f"{RECEIPTS}/{FINISHED}", "zarr.json", MANIFEST])
    objects.delete_partials()
    if overwrite:
        # Receipts go first and the owner stays, so a kill leaves an unfinished run.
        parts = [f"parts/{name}" for name in objects.names("parts")]
        _delete(ledger, [RECEIPTS, *_PUBLISHED, *(part for part in parts if part != OWNER)])
    else:
        _check_same_job(objects, identity, settings)  # another may have begun in the meantime
    manifest = {
        "format_version": FORMAT_VERSION,
        "daskgrn_version": __version__,
        "identity": identity,
        "grid": asdict(grid),
        "settings": settings,
    }
    BlockWriter(ledger).seal(MANIFEST, json.dumps(manifest).encode())
    return Run(ledger, grid, settings)


@contextmanager
def blaming_takeover(run: Run) -> Iterator[None]:
    """A run whose objects vanish under it fails in all sorts of ways: report the real cause."""
    try:
        yield
    except Exception:
        try:
            with suppress(StoreError, OSError):
                run.ledger.impatient.check_owner()
        except SupersededError as cause:
            raise cause from None
        raise


def _delete(ledger: Ledger, keys: list[str]) -> None:
    for key in keys:
        ledger.check_owner()
        ledger.objects.delete([key])


def _identity_in_receipts(objects: Objects) -> str | None:
    ledger = Ledger(objects, "")
    for stage in ledger.stages():
        for block in ledger.recorded(stage):
            with suppress(StoreError):
                return ledger.receipt(stage, block)["identity"]
    return None


def _check_same_job(objects: Objects, identity: str, settings: Mapping[str, Any]) -> None:
    try:
        stored = Run.read(objects)
    except StoreError:  # the manifest is damaged, but any receipt tells whose run this is
        same = _identity_in_receipts(objects) in (identity, None)
        differences = ["its input or options differ, and its manifest is damaged"]
    else:
        same = stored.ledger.identity == identity
        differences = [
            _describe(name, stored.settings.get(name), value)
            for name, value in settings.items()
            if stored.settings.get(name) != value
        ]
    if not same:
        raise InputError(
            f"{objects.name} holds a different run: {'; '.join(differences)}. "
            "Choose another path for -o, or replace it with --overwrite."
        )


def _describe(name: str, stored: Any, asked: Any) -> str:
    if name.endswith("_fingerprint"):
        return f"the {name.removesuffix('_fingerprint').replace('_', ' ')} changed"
    stored, asked = ("not given" if value is None else value for value in (stored, asked))
    return f"--{name.replace('_', '-')} was {stored} and is now {asked}"
