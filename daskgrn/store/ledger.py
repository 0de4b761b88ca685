"""The record of finished blocks. A block is finished once its receipt lists all that it wrote."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from daskgrn.errors import StoreError, SupersededError
from daskgrn.store import bundle
from daskgrn.store.objects import Objects, checksum

OWNER = "parts/owner"
RECEIPTS = "parts/done"
SCRATCH = "parts/scratch"
"""Objects that only later stages need. A finished run has none."""

Block = int | tuple[int, ...]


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

    def check_owner(self) -> None:
        if self.owner is not None and self.objects.read(OWNER).tobytes() != self.owner.encode():
            raise SupersededError(
                f"A newer `daskgrn infer` took over {self.objects.name}, so this one stopped."
            )

    def load(self, key: str) -> dict[str, Any]:
        return bundle.decode(self.objects.read_sealed(key))

    @contextmanager
    def block(self, stage: str, block: Block = 0) -> Iterator["BlockWriter"]:
        writer = BlockWriter(self)
        yield writer
        receipt = json.dumps({"identity": self.identity, "objects": writer.written}).encode()
        self.check_owner()
        self.objects.write_sealed(_receipt_key(stage, block), receipt)

    def recorded(self, stage: str) -> set[str]:
        """The names of the blocks that have a receipt, sound or not."""
        return set(self.objects.names(f"{RECEIPTS}/{stage}"))

    def receipt(self, stage: str, block: Block = 0) -> dict[str, Any]:
        return json.loads(self.objects.read_sealed(_receipt_key(stage, block)).tobytes())

    def is_whole(self, stage: str, block: Block = 0, *, scratch: bool = False) -> bool:
        """Read all that a block wrote, or only its scratch objects, and compare the checksums."""
        try:
            receipt = self.receipt(stage, block)
            return receipt["identity"] == self.identity and all(
                _digest(self.objects.read(key)) == digest
                for key, digest in receipt["objects"].items()
                if key.startswith(SCRATCH) == scratch
            )
        except StoreError:
            return False

    def forget(self, stage: str) -> None:
        self.check_owner()
        self.objects.delete([f"{RECEIPTS}/{stage}"])


class BlockWriter:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.written: dict[str, str] = {}

    def save(self, key: str, content: Mapping[str, Any]) -> None:
        self.seal(key, bundle.encode(content))

    def seal(self, key: str, content: Any) -> None:
        """Write a contiguous buffer, followed by its checksum."""
        seal = checksum(content)
        self._ledger.check_owner()
        self._ledger.objects.write(key, content, seal)
        self.written[key] = (seal + seal).hex()

    def verbatim(self, key: str, content: bytes) -> None:
        """Write an object whose format has no room for a checksum; the receipt holds it."""
        self._ledger.check_owner()
        self._ledger.objects.write(key, content)
        self.written[key] = _digest(np.frombuffer(content, np.uint8))


def _digest(stored: np.ndarray) -> str:
    # The last four bytes stand apart: with them, every sealed object would have the same CRC.
    return (checksum(stored[:-4]) + stored[-4:].tobytes()).hex()


def _receipt_key(stage: str, block: Block) -> str:
    return f"{RECEIPTS}/{stage}/{block_name(block)}"
