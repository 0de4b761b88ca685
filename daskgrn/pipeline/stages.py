"""The order of the stages, and which of their blocks a run still lacks."""

from collections.abc import Callable, Sequence
from functools import partial

from daskgrn.pipeline import bins, buffers, ingest, tiles
from daskgrn.pipeline.job import Job
from daskgrn.pipeline.planner import Plan
from daskgrn.pipeline.progress import announce
from daskgrn.pipeline.runner import Runner
from daskgrn.store.ledger import Block
from daskgrn.store.publish import withdraw
from daskgrn.store.run import Run


def kept_stages(run: Run) -> dict[str, Sequence[Block]]:
    """The stages after `ingest` whose output a finished run keeps, with their blocks."""
    grid = run.grid
    return {"bins": grid.strips, "tiles": grid.strips, "reduce": grid.squares, "context": [0]}


def compute_scores(run: Run, job: Job, plan: Plan, runner: Runner) -> None:
    """Compute whatever is missing or damaged."""
    grid, ledger = run.grid, run.ledger
    ingest_stage, ingest_blocks = ingest.stage_of(run, job)
    stages = kept_stages(run)
    todo = {stage: runner.unfinished(ledger, stage, blocks) for stage, blocks in stages.items()}
    stages[ingest_stage] = ingest_blocks
    todo[ingest_stage] = ingest.missing_blocks(run, job, runner)

    # Scratch objects are needed only by blocks that have yet to run.
    panels = {panel for square in todo["reduce"] for panel in square}
    strips = [s for s in grid.strips if grid.panel_of(s) in panels and s not in todo["tiles"]]
    todo["tiles"] = sorted(todo["tiles"] + runner.unfinished(ledger, "tiles", strips, scratch=True))
    if kept := sum(len(blocks) - len(todo[stage]) for stage, blocks in stages.items()):
        total = sum(map(len, stages.values()))
        announce(f"Resuming: {kept:,} of {total:,} blocks are stored and whole.", runner.progress)
    needed = grid.panels if todo["tiles"] else []
    todo["planes"] = runner.unfinished(ledger, "planes", needed, scratch=True)

    if any(todo.values()):
        withdraw(run)
    ingest.save_input(run, job)
    ingest.ingest(run, job, runner.limited_to(plan.tasks("ingest")), todo[ingest_stage])

    def compute(label: str, stage: str, task: Callable[[int], None], blocks: range) -> None:
        runner.limited_to(plan.tasks(stage)).run(label, task, todo[stage], total=len(blocks))

    compute("Discretising", "bins", partial(bins.discretize_strip, run), grid.strips)
    if todo["tiles"]:
        plan = plan.with_bins(bins.bin_counts(run))
        compute("Packing bits", "planes", partial(bins.pack_panel, run), grid.panels)
        score = partial(tiles.score_strip, run, plan.batch_states)
        compute("Scoring triplets", "tiles", score, grid.strips)
    runner = runner.limited_to(plan.tasks("tiles"))
    reduce = partial(tiles.reduce_square, run)
    runner.run("Summing PUC", reduce, todo["reduce"], total=len(grid.squares))
    buffers.release()
    runner.run("Fitting contexts", partial(tiles.fit_genes, run), todo["context"])
