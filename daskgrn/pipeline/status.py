"""How far a run has got, and whether what it stored is whole. Nothing is written."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from daskgrn.errors import StoreError
from daskgrn.pipeline.ingest import stages_of
from daskgrn.pipeline.posterior import POSTERIOR
from daskgrn.pipeline.runner import Runner
from daskgrn.pipeline.stages import kept_stages
from daskgrn.store.claim import GROUP_INDEX
from daskgrn.store.groups import folder_of, read_index
from daskgrn.store.ledger import DERIVED, MANIFEST, Block, Ledger, block_name, receipt_key
from daskgrn.store.objects import Objects
from daskgrn.store.run import FINISHED, Run, is_run

_SHOWN_FAULTS = 10
_READERS_OF_SCRATCH = {"planes": "tiles", "tiles": "reduce"}


@dataclass(frozen=True)
class Status:
    """What `daskgrn.status` returns. Printed, it is what `daskgrn status` shows."""

    name: str
    finished: bool = False
    verified: bool = False
    """Whether every object was read. If not, only the receipts were counted."""
    shape: tuple[int, int] | None = None
    """Genes and cells."""
    stages: dict[str, tuple[int, int | None]] = field(default_factory=dict)
    """Each stage's finished blocks, and its total if that is known."""
    faults: list[str] = field(default_factory=list)
    """The keys of the objects that are missing or bad."""
    groups: dict[str, Status] = field(default_factory=dict)

    @property
    def state(self) -> str:
        """One of "finished", "unfinished" and "damaged"."""
        return "damaged" if self.faults else "finished" if self.finished else "unfinished"

    def __str__(self) -> str:
        shape = ", {:,} genes x {:,} cells".format(*self.shape) if self.shape else ""
        checked = ", verified" if self.verified and not self.faults else ""
        lines = [f"{self.name}: {self.state}{checked}{shape}"]
        width = max(map(len, self.stages), default=0)
        for stage, (done, total) in self.stages.items():
            lines.append(f"  {stage:<{width}}  {done:>5,}" + (f" of {total:,}" if total else ""))
        for group in self.groups.values():
            lines += [f"  {line}" for line in str(group).splitlines()]
        own = [key for key in self.faults if not self.groups or key == GROUP_INDEX]
        lines += [f"  missing or bad: {key}" for key in own[:_SHOWN_FAULTS]]
        if len(own) > _SHOWN_FAULTS:
            lines.append(f"  and {len(own) - _SHOWN_FAULTS:,} more")
        return "\n".join(lines)


def status_of(objects: Objects, runner: Runner, *, verify: bool) -> Status:
    try:
        index = read_index(objects)
    except StoreError:
        return Status(objects.name, faults=[GROUP_INDEX])
    if index is None:
        return _run_status(objects.name, objects, runner, verify)
    groups, faults = {}, []
    for label in index.labels:
        name, folder = f"{index.column} {label!r}", folder_of(label)
        if is_run(place := objects.under(folder)):
            groups[label] = _run_status(name, place, runner, verify, index.identities.get(label))
        else:
            groups[label] = Status(name, faults=[MANIFEST] if index.finished else [])
        faults += [f"{folder}/{key}" for key in groups[label].faults]
    finished = index.finished and all(group.finished for group in groups.values())
    return Status(objects.name, finished, verify, faults=faults, groups=groups)


def _run_status(
    name: str, objects: Objects, runner: Runner, verify: bool, identity: str | None = None
) -> Status:
    try:
        run = Run.read(objects)
    except StoreError:
        begun = objects.exists(MANIFEST) or Ledger(objects, "").stages()
        return Status(name, faults=[MANIFEST] if begun else [])
    ledger = run.ledger
    if identity not in (None, ledger.identity):
        return Status(name, faults=[MANIFEST])
    # Asked first, so that a run which finishes meanwhile does not seem to lack blocks.
    finished = bool(ledger.recorded(FINISHED))
    stages, faults = dict[str, tuple[int, int | None]](), []
    expected = _expected_blocks(run)
    done = {stage: _among(ledger, stage, blocks) for stage, blocks in expected.items()}
    for stage, blocks in expected.items():
        if finished and stage == "planes":  # all that it wrote was scratch
            continue
        bad: dict[str, list[str]] = {}
        if verify or stage == FINISHED:
            reader = _READERS_OF_SCRATCH.get(stage)
            scratch = bool(reader and not finished and len(done[reader]) < len(expected[reader]))
            bad = _verify(ledger, stage, done[stage], runner, scratch)
        lost = sorted(set(blocks) - set(done[stage])) if finished else []
        faults += [receipt_key(stage, block) for block in lost]
        faults += [key for keys in bad.values() for key in keys]
        shown = "ingest" if stage in stages_of(run) else stage
        stages[shown] = len(done[stage]) - len(bad), len(blocks)
    if finished:
        try:
            objects.read_sealed(POSTERIOR)
        except StoreError:
            faults.append(POSTERIOR)
    for title, later in ledger.workspaces().items():
        for stage in later.stages():
            recorded = sorted(later.recorded(stage))
            bad = _verify(later, stage, recorded, runner, False) if verify else {}
            faults += [f"{DERIVED}/{title}/{key}" for keys in bad.values() for key in keys]
            stages[f"{title}/{stage}"] = len(recorded) - len(bad), None
    return Status(name, finished, verify, (run.grid.genes, run.grid.cells), stages, faults)


def _expected_blocks(run: Run) -> dict[str, list[str]]:
    grid, kept = run.grid, kept_stages(run)
    # A run may have been begun from a file that is read by genes, and resumed from one by cells.
    ways = stages_of(run)
    ingest = max(ways, key=lambda way: len(run.ledger.recorded(way)) / len(ways[way]))
    stages: dict[str, Sequence[Block]] = {"input": [0], ingest: ways[ingest], "bins": kept["bins"]}
    stages |= {"planes": grid.panels, **kept, FINISHED: [0]}
    return {stage: list(map(block_name, blocks)) for stage, blocks in stages.items()}


def _among(ledger: Ledger, stage: str, blocks: list[str]) -> list[str]:
    recorded = ledger.recorded(stage)
    return [block for block in blocks if block in recorded]


def _verify(
    ledger: Ledger, stage: str, blocks: list[str], runner: Runner, scratch: bool
) -> dict[str, list[str]]:
    """The bad keys of each block that has any."""
    found: dict[str, list[str]] = {}
    check = partial(_faults, ledger, stage, scratch)
    runner.run(f"Checking {stage}", check, blocks, found.__setitem__)
    return {block: found[block] for block in blocks if found[block]}


def _faults(ledger: Ledger, stage: str, scratch: bool, block: str) -> list[str]:
    faults = list(ledger.faults(stage, block))
    return faults or (list(ledger.faults(stage, block, scratch=True)) if scratch else [])
