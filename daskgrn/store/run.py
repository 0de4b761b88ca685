"""A stored run: where each of its parts lives. docs/store.md describes the format."""

import json
import os
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from daskgrn.errors import InputError, StoreError
from daskgrn.store.grid import Grid
from daskgrn.store.ledger import DERIVED, MANIFEST, OWNER, SCRATCH, Ledger
from daskgrn.store.objects import Objects
from daskgrn.store.pairs import PairMatrix

if TYPE_CHECKING:
    from scipy import sparse

    from daskgrn.information.binned import Binned

FORMAT_VERSION = 1
INPUT = "parts/input"
GENE_FITS = "parts/gene-fits"
FINISHED = "publish"
"""The last stage. Its receipt marks a finished run."""
MATRICES = {"puc": "float32", "mi": "float32", "z": "float32", "sign": "int8"}


def values_key(strip: int, cell_block: int) -> str:
    return f"parts/values/{strip}/{cell_block}"


def bins_key(strip: int) -> str:
    return f"parts/bins/{strip}"


def is_run(objects: Objects) -> bool:
    return objects.exists(MANIFEST) or objects.exists(OWNER)


@dataclass(frozen=True)
class Run:
    """All that a task needs to find its inputs. It pickles to a few hundred bytes."""

    ledger: Ledger
    grid: Grid
    settings: Mapping[str, Any]
    """The input's fingerprint and the options that affect results."""

    @classmethod
    def read(cls, objects: Objects) -> "Run":
        """Open a run in any state."""
        if not is_run(objects):
            what = "is not a daskgrn run" if objects.exists() else "does not exist"
            raise InputError(f"{objects.name} {what}. Give the path that `infer -o` wrote.")
        manifest = json.loads(objects.read_sealed(MANIFEST).tobytes())
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{objects.name} has format version {manifest['format_version']}, from daskgrn "
                f"{manifest['daskgrn_version']}. Upgrade daskgrn to open it."
            )
        ledger = Ledger(objects, manifest["identity"])
        return cls(ledger, Grid(**manifest["grid"]), manifest["settings"])

    def check_finished(self) -> None:
        name = self.objects.name
        try:
            identity = self.ledger.receipt(FINISHED)["identity"]
        except StoreError:
            raise StoreError(
                f"{name} is unfinished. Run the same `daskgrn infer` again to resume it; "
                "`daskgrn status` shows how far it got."
            ) from None
        if identity != self.ledger.identity:
            raise StoreError(f"{name} was overwritten by another run. Open it again.")

    @property
    def objects(self) -> Objects:
        return self.ledger.objects

    def matrix(self, name: str) -> PairMatrix:
        return PairMatrix(self.objects, self.grid, name, MATRICES[name])

    @property
    def shares(self) -> PairMatrix:
        """[target, source]: the directed halves of PUC."""
        return PairMatrix(self.objects, self.grid, f"{SCRATCH}/shares")

    def input(self) -> dict[str, Any]:
        """`genes`, `gene_ids`, `cell_names`, each cell's stratum (`strata`) and `notes`."""
        return self.ledger.load(INPUT)

    def gene_fits(self) -> dict[str, Any]:
        return self.ledger.load(GENE_FITS)

    def values(self, strip: int) -> "sparse.csr_array":
        """[gene of the strip, cell]: the values that were discretised, in their smallest type."""
        from scipy import sparse

        pieces = list(self.value_blocks(strip))
        return sparse.hstack(pieces, format="csr") if len(pieces) > 1 else pieces[0]

    def value_blocks(self, strip: int) -> Iterator["sparse.csr_array"]:
        """`values`, a block of cells at a time."""
        from scipy import sparse

        for block in self.grid.cell_blocks:
            piece = self.ledger.load(values_key(strip, block))
            shape = len(self.grid.strip(strip)), len(self.grid.cell_block(block))
            arrays = piece["values"], piece["cells"].astype(np.int32), piece["starts"]
            yield sparse.csr_array(arrays, shape)

    def binned(self, strip: int) -> "Binned":
        from daskgrn.information.binned import Binned

        stored = self.ledger.load(bins_key(strip))
        return Binned(*(stored[name] for name in Binned._fields))

    def workspace(self, name: str) -> Ledger:
        """A place for a later stage, committed on its own. It is temporary for a read-only run."""
        objects = self.objects.under(f"{DERIVED}/{name}")
        try:
            if not objects.exists("name"):
                objects.write("name", name.encode())
        except OSError:
            objects = temporary_objects()
        return replace(self.ledger, objects=objects, home=self.objects)


class _Lease:
    pass


def temporary_objects() -> Objects:
    """A folder that lasts as long as the object returned, or any made from it."""
    folder = tempfile.TemporaryDirectory(prefix="daskgrn-", ignore_cleanup_errors=True)
    objects = replace(Objects.at(os.path.join(folder.name, "run.zarr")), temporary=_Lease())
    weakref.finalize(objects.temporary, folder.cleanup)
    return objects
