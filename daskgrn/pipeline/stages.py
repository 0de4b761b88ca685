"""The order of the stages, and which of their blocks a run still lacks."""

from collections.abc import Sequence
from functools import partial

from daskgrn.pipeline import bins, ingest, tiles
from daskgrn.pipeline.job import Job
from daskgrn.pipeline.planner import Plan
from daskgrn.pipeline.runner import Runner
from daskgrn.store.ledger import Block
from daskgrn.store.publish import withdraw
from daskgrn.store.run import Run


def kept_stages(run: Run) -> dict[str, Sequence[Block]]:
    """The stages after `ingest` whose output a finished run keeps, with their blocks."""
    grid = run.grid
    return {"bins": grid.strips, "tiles": grid.strips, "reduce": grid.squares, "context": [0]}


def compute_scores(run: Run, job: Job, plan: Plan, runner: Runner) -> int:
    """Compute whatever is missing or damaged, and return how many blocks were already whole."""
    grid, ledger = run.grid, run.ledger
    ingest_stage, ingest_blocks = ingest.stage_of(run, job)
    stages = {ingest_stage: ingest_blocks, **kept_stages(run)}
    todo = {stage: runner.unfinished(ledger, stage, blocks) for stage, blocks in stages.items()}

    # Scratch objects are needed only by blocks that have yet to run.
    panels = {panel for square in todo["reduce"] for panel in square}
    strips = [s for s in grid.strips if grid.panel_of(s) in panels and s not in todo["tiles"]]
    todo["tiles"] = sorted(todo["tiles"] + runner.unfinished(ledger, "tiles", strips, scratch=True))
    planes = runner.unfinished(ledger, "planes", grid.panels if todo["tiles"] else [], scratch=True)

    if any(todo.values()):
        withdraw(run)
    ingest.save_input(run, job)
    ingest.ingest(run, job, plan.within_memory(runner), todo[ingest_stage])
    count = len(grid.strips)
    discretize = partial(bins.discretize_strip, run)
    plan.within_memory(runner).run("Discretising", discretize, todo["bins"], total=count)
    if todo["tiles"]:
        plan = plan.with_bins(bins.bin_counts(run))
        runner = plan.within_memory(runner)
        runner.run("Packing bits", partial(bins.pack_panel, run), planes, total=len(grid.panels))
        score = partial(tiles.score_strip, run, plan.batch_bytes)
        runner.run("Scoring triplets", score, todo["tiles"], total=count)
    reduce = partial(tiles.reduce_square, run)
    runner.run("Summing PUC", reduce, todo["reduce"], total=len(grid.squares))
    runner.run("Fitting contexts", partial(tiles.fit_genes, run), todo["context"])
    return sum(len(blocks) - len(todo[stage]) for stage, blocks in stages.items())
