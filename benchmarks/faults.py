"""kill -9 at 50 random moments across all stages, and how soon Ctrl-C stops a run.

python -m benchmarks.faults [KILLS]

The other faults strike at fixed points, in tests/cluster and tests/store.
"""

import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import daskgrn
from tests.resuming import contents, differences, inferring, receipts, redone, write_counts
from tests.services import wait_until


def timeline(data: Path, store: Path) -> list[tuple[int, float]]:
    """For each stage of an undisturbed run: the blocks finished before it, and its seconds."""
    started, seen = time.time_ns(), {}
    with inferring(data, store) as process:
        while process.poll() is None:  # a finished run has dropped its scratch's receipts
            seen |= receipts(store)
            time.sleep(0.005)
    ends, counts = {}, Counter[str]()
    for block, moment in sorted((seen | receipts(store)).items(), key=lambda item: item[1]):
        ends[block.partition("/")[0]] = moment
        counts[block.partition("/")[0]] += 1
    stages, before = [], 0
    for stage, end in ends.items():
        stages.append((before, (end - started) / 1e9))
        started, before = end, before + counts[stage]
    return [*stages, (before, 0.02)]  # tidying up


def stage_reached(store: Path) -> str:
    """The first stage that lacks a block. No state in between may be damaged, or open."""
    if not (store / "parts/owner").exists():
        return "reading"
    status = daskgrn.status(store, verify=True)
    assert not status.faults, status
    if status.finished:
        return "tidying"
    try:
        daskgrn.open(store)
    except daskgrn.StoreError:
        lacking = (stage for stage, (done, total) in status.stages.items() if done != total)
        return next(lacking, "input")
    raise AssertionError(f"An unfinished run was opened: {status}")


def kill_and_resume(folder: Path, kills: int) -> None:
    data, store = write_counts(folder / "small.h5ad", 1300, 1000), folder / "run.zarr"
    daskgrn.infer(data, folder / "undisturbed.zarr", progress=False)
    expected, stages = contents(folder / "undisturbed.zarr"), timeline(data, store)
    rng, struck, identical, repeated = random.Random(0), Counter[str](), 0, 0
    while struck.total() < kills:
        shutil.rmtree(store, ignore_errors=True)
        blocks, seconds = rng.choice(stages)
        with inferring(data, store) as process:
            while len(receipts(store)) < blocks and process.poll() is None:
                time.sleep(0.001)
            time.sleep(rng.uniform(0, seconds))
            process.kill()
        if process.returncode != -signal.SIGKILL:  # it had finished
            continue
        struck[stage_reached(store)] += 1
        before = receipts(store)
        daskgrn.infer(data, store, threads=rng.choice([1, 2, 3]), progress=False)
        identical += not differences(contents(store), expected)
        repeated += len(redone(before, receipts(store)))
    print(f"kill -9: {identical} of {kills} resumed runs are identical, byte for byte (target all)")
    print(f"  finished blocks that were redone: {repeated} (target 0)")
    print("  struck in:", ", ".join(f"{stage} {count}" for stage, count in struck.most_common()))
    assert (identical, repeated) == (kills, 0)


def interrupt(folder: Path) -> None:
    data, store = write_counts(folder / "large.h5ad", 3000, 20_000), folder / "stopped.zarr"
    for where in ("--threads", "--workers"):
        delays = []
        for stage in ("", "input", "bins", "tiles"):
            shutil.rmtree(store, ignore_errors=True)
            with inferring(data, store, where, "2") as process:
                if stage:
                    wait_until((store / "parts/done" / stage).exists)
                time.sleep(0.05 if stage else 1.5)
                started = time.perf_counter()
                os.killpg(process.pid, signal.SIGINT)
                assert process.wait() == 128 + signal.SIGINT
                delays.append(time.perf_counter() - started)
        print(f"Ctrl-C, {where} 2: stopped after at most {max(delays):.2f} s (target 2)")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        kill_and_resume(Path(folder), int(sys.argv[1]) if len(sys.argv) > 1 else 50)
        interrupt(Path(folder))


if __name__ == "__main__":
    main()
