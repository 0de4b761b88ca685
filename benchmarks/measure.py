"""How every benchmark takes a time, and shows it beside its target."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import daskgrn
from benchmarks import baseline

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PBMC3K = DATA / "pbmc3k" / "hg19"

# A child's peak memory starts at its parent's, so a small process in between does the waiting.
_WAITER = """
import json, os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, used = os.wait4(child.pid, 0)
wall, unit = time.perf_counter() - start, 1 if sys.platform == "darwin" else 1024
print(json.dumps([used.ru_utime + used.ru_stime, wall, used.ru_maxrss * unit]))
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    cpu: float
    """Seconds, user and system, over all threads."""
    wall: float
    memory: int = 0
    """A process's peak resident bytes."""

    def __str__(self) -> str:
        peak = f", {self.memory / 1e9:.2f} GB" if self.memory else ""
        return f"{self.cpu:.3f} core-s, {self.wall:.3f} s{peak}"


def _median(costs: list[Cost]) -> Cost:
    cpu, wall, memory = zip(*costs, strict=True)
    return Cost(float(np.median(cpu)), float(np.median(wall)), max(memory))


def call(job: Callable[[], object], repeats: int = 1) -> Cost:
    """The median cost of a function in this process."""
    costs = []
    for _ in range(repeats):
        cpu, wall = time.process_time(), time.perf_counter()
        job()
        costs.append(Cost(time.process_time() - cpu, time.perf_counter() - wall))
    return _median(costs)


def python(*arguments: object, repeats: int = 1, cwd: Path | None = None, **env: Any) -> Cost:
    """The median cost of a new Python process. Keywords in capitals go in its environment."""
    line = [sys.executable, "-c", _WAITER, sys.executable, *map(str, arguments)]
    environment = os.environ | {name: str(value) for name, value in env.items()}
    costs = []
    for _ in range(repeats):
        done = subprocess.run(line, capture_output=True, text=True, cwd=cwd, env=environment)
        if done.returncode:
            raise RuntimeError(f"{arguments} failed:\n{done.stderr}")
        costs.append(Cost(*json.loads(done.stdout)))
    return _median(costs)


def command(*arguments: object, **options: Any) -> Cost:
    """The cost of `daskgrn ARGUMENTS`."""
    return python("-m", "daskgrn", *arguments, **options)


def baseline_seconds(network: daskgrn.Network, sample: int = 2000) -> float:
    """The baseline's CPU time for PUC alone: timed on a sample of a run's bins, scaled by pairs."""
    genes = len(network.genes)
    chosen = np.sort(np.random.default_rng(0).permutation(genes)[:sample])
    bins = np.array([network.bins(gene).astype(np.uint8) for gene in network.genes[chosen]])
    baseline.puc(bins[:4])
    scale = genes * (genes - 1) / (len(bins) * (len(bins) - 1))
    return call(lambda: baseline.puc(bins)).cpu * scale


def show(what: str, value: float, *, least: float | None = None, most: float | None = None) -> None:
    met = (least is None or value >= least) and (most is None or value <= most)
    target = f"at least {least:g}" if least is not None else f"at most {most:g}"
    print(f"  {what}: {value:.3g} (target: {target}; {'met' if met else 'MISSED'})", flush=True)
