"""Start writing a run: create it, resume it, or replace it, but never touch anything else."""

import hashlib
import json
import uuid
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from daskgrn.errors import InputError, StoreError
from daskgrn.store.grid import Grid
from daskgrn.store.ledger import OWNER, RECEIPTS, Ledger
from daskgrn.store.objects import PARTIAL, Objects
from daskgrn.store.run import FINISHED, FORMAT_VERSION, MANIFEST, MATRICES, Run, is_run
from daskgrn.version import __version__

_PUBLISHED = ("zarr.json", "gene_a", "gene_b", *MATRICES)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def check_destination(objects: Objects) -> None:
    """Refuse a place that holds anything but a run."""
    if is_run(objects):
        return
    names = objects.names()
    killed_at_once = names == ["parts"] and all(n.endswith(PARTIAL) for n in objects.names("parts"))
    if (names and not killed_at_once) or objects.filesystem.isfile(objects.root):
        raise InputError(
            f"{objects.name} exists and is not a daskgrn run, so it is left alone, even with "
            "--overwrite. Choose another path for -o."
        )


def claim(objects: Objects, grid: Grid, settings: Mapping[str, Any], *, overwrite: bool) -> Run:
    check_destination(objects)
    identity = digest([settings, asdict(grid)])
    if is_run(objects) and not overwrite:
        _check_same_job(objects, identity, settings)
    ledger = Ledger(objects, identity, owner=uuid.uuid4().hex)
    objects.write(OWNER, str(ledger.owner).encode())
    if overwrite:
        # Marks of completion go first and the owner stays, so a kill leaves an unfinished run.
        objects.delete([f"{RECEIPTS}/{FINISHED}", *_PUBLISHED])
        parts = [f"parts/{name}" for name in objects.names("parts")]
        objects.delete([part for part in parts if part != OWNER])
    manifest = {
        "format_version": FORMAT_VERSION,
        "daskgrn_version": __version__,
        "identity": identity,
        "grid": asdict(grid),
        "settings": settings,
    }
    ledger.check_owner()
    objects.write_sealed(MANIFEST, json.dumps(manifest).encode())
    return Run(ledger, grid, settings)


def _check_same_job(objects: Objects, identity: str, settings: Mapping[str, Any]) -> None:
    try:
        stored = Run.read(objects)
    except StoreError:  # the manifest is damaged, but a receipt still tells whose run this is
        try:
            same = Ledger(objects, identity).receipt("input")["identity"] == identity
        except StoreError:
            return
        differences = ["its manifest is damaged"]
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
