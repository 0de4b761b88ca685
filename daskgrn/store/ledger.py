"""The record of finished blocks. A block is finished once its receipt lists all that it wrote."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from daskgrn.errors import StoreError, SupersededError
from daskgrn.store import bundle
from daskgrn.store.objects import Objects, checksum, is_partial

OWNER = "parts/owner"
MANIFEST = "parts/manifest"
DERIVED = "parts/derived"
RECEIPTS = "parts/done"
SCRATCH = "parts/scratch"
"""Objects that only later stages need. A finished run has none."""

Block = int | tuple[int, ...] | str
"""A number, several, or the name that `block_name` makes of them."""


def block_name(block: Block) -> str:
    return "-".join(map(str, block)) if isinstance(block, tuple) else str(block)


@dataclass(frozen=True)
class Ledger:
    objects: Objects
    identity: str
    """A digest of the input and settings. Receipts with another identity count for nothing."""
    owner: str | None = None
    """The token of the `infer` that is writing. A newer `infer` replaces it, and so stops this
    one at its next write: no lock is ever left to expire."""
    home: Objects | None = None
    """The run that `objects` belongs to, if it is a later stage's workspace."""

    def check_owner(self) -> None:
        """Stop a writer that no longer has the right to write.

        A later stage has no token: it may write for as long as the run is the one that it opened.
        """
        home = self.home or self.objects
        if self.owner is None:
            if json.loads(home.read_sealed(MANIFEST).tobytes())["identity"] != self.identity:
                raise StoreError(f"{home.name} was overwritten by another run. Open it again.")
        elif home.read(OWNER).tobytes() != self.owner.encode():
            raise SupersededError(
                f"A newer `daskgrn infer` took over {home.name}, so this one stopped."
            )

    @property
    def impatient(self) -> Ledger:
        """The same, without waiting for a server that fails."""
        return replace(self, objects=replace(self.objects, patient=False))

    def load(self, key: str) -> dict[str, Any]:
        return bundle.decode(self.objects.read_sealed(key))

    def save(self, key: str, content: Mapping[str, Any]) -> None:
        """Write an object that stands alone, with no receipt."""
        BlockWriter(self).save(key, content)

    @contextmanager
    def block(self, stage: str, block: Block = 0) -> Iterator[BlockWriter]:
        writer = BlockWriter(self)
        yield writer
        receipt = json.dumps({"identity": self.identity, "objects": writer.written}).encode()
        BlockWriter(self).seal(receipt_key(stage, block), receipt)

    def stages(self) -> list[str]:
        return sorted(self.objects.names(RECEIPTS))

    def recorded(self, stage: str) -> set[str]:
        """The names of the blocks that have a receipt, sound or not."""
        return {name for name in self.objects.names(f"{RECEIPTS}/{stage}") if not is_partial(name)}

    def receipt(self, stage: str, block: Block = 0) -> dict[str, Any]:
        return json.loads(self.objects.read_sealed(receipt_key(stage, block)).tobytes())

    def is_whole(self, stage: str, block: Block = 0, *, scratch: bool = False) -> bool:
        """Read all that a block wrote, or only its scratch objects, and compare the checksums."""
        return next(self.faults(stage, block, scratch=scratch), None) is None

    def faults(self, stage: str, block: Block = 0, *, scratch: bool = False) -> Iterator[str]:
        """The keys of a block that are missing, or hold anything but what it wrote."""
        receipt = None
        with suppress(StoreError):
            receipt = self.receipt(stage, block)
        if receipt is None or receipt["identity"] != self.identity:
            yield receipt_key(stage, block)
            return
        for key, digest in receipt["objects"].items():
            if key.startswith(SCRATCH) == scratch and self._digest_of(key) != digest:
                yield key

    def workspaces(self) -> dict[str, Ledger]:
        """The ledgers of the later stages that were begun."""
        return {
            name: replace(self, objects=self.objects.under(f"{DERIVED}/{name}"), home=self.objects)
            for name in sorted(self.objects.names(DERIVED))
        }

    def forget(self, stage: str) -> None:
        self.check_owner()
        self.objects.delete([f"{RECEIPTS}/{stage}"])

    def _digest_of(self, key: str) -> str | None:
        try:
            return _digest(self.objects.read(key))
        except StoreError:
            return None


class BlockWriter:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.written: dict[str, str] = {}

    def save(self, key: str, content: Mapping[str, Any]) -> None:
        self.seal(key, bundle.encode(content))

    def seal(self, key: str, content: Any) -> None:
        """Write a contiguous buffer, followed by its checksum."""
        seal = checksum(content)
        self._ledger.objects.write(key, content, seal, check=self._ledger.check_owner)
        self.written[key] = (seal + seal).hex()

    def verbatim(self, key: str, content: bytes) -> None:
        """Write an object whose format has no room for a checksum; the receipt holds it."""
        self._ledger.objects.write(key, content, check=self._ledger.check_owner)
        self.written[key] = _digest(np.frombuffer(content, np.uint8))


def _digest(stored: np.ndarray) -> str:
    # The last four bytes stand apart: with them, every sealed object would have the same CRC.
    return (checksum(stored[:-4]) + stored[-4:].tobytes()).hex()


def receipt_key(stage: str, block: Block) -> str:
    return f"{RECEIPTS}/{stage}/{block_name(block)}"
