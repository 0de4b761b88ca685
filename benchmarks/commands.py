"""Every command on a whole pbmc3k run, against the `infer` that made the run.

Each is a fresh process, so imports count. Times are the best of `--repeats`, which also leaves
out compilation. The target is under 1.0 times infer's, in wall and in CPU time. Exports of
every pair (`--all`, and the formats that default to it) have a target of their own.

    python -m benchmarks.commands [--repeats N]
"""

import argparse
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
MOST_REPORT_BYTES = 10_000_000

COMMANDS = (
    "report run.zarr -o report.html",
    "report run.zarr -o labelled.html --labels labels.tsv",
    "compare run.zarr half.zarr -o out.tsv",
    "edges run.zarr -o out.tsv",
    "edges run.zarr --top-percent 0.5 -o out.csv",
    "edges run.zarr --fdr 0.05 -o out.parquet",
    "edges run.zarr --around CD79A,NKG7 -o out.tsv",
    "edges run.zarr --per-gene 10 -o out.tsv",
    "edges run.zarr --regulators tfs.txt -o out.graphml",
    "edges run.zarr --regulators tfs.txt --format pyscenic -o out.csv",
    "edges run.zarr --top 100000 --format beeline -o out.csv",
)
ANALYSES = (
    "hubs(network)",
    "assortativity(network, 'labels.tsv')",
    "assortativity_curve(network, 'labels.tsv')",
)
OPEN = "import daskgrn; network = daskgrn.open('run.zarr'); daskgrn.analysis."


def timed(arguments: list[str], folder: Path, repeats: int) -> tuple[float, float]:
    """The least wall and CPU seconds of `python ARGUMENTS`."""
    walls, cpus = [], []
    for _ in range(repeats):
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True)
        walls.append(time.perf_counter() - start)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpus.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
        if done.returncode:
            sys.exit(f"{shlex.join(arguments)} failed:\n{done.stderr.decode()}")
    return min(walls), min(cpus)


def command(line: str) -> list[str]:
    return ["-m", "daskgrn", *line.split()]


def prepare(folder: Path) -> None:
    """Every other cell, for a second run; and an arbitrary label for every gene."""
    (folder / "hg19").symlink_to(DATA / "pbmc3k" / "hg19")
    (folder / "tfs.txt").symlink_to(DATA / "tfs" / "hs_hgnc_tfs.txt")
    cells = (folder / "hg19" / "barcodes.tsv").read_text().split()
    (folder / "half.txt").write_text("\n".join(cells[::2]))
    ids = pd.read_csv(folder / "hg19" / "genes.tsv", sep="\t", header=None)[0]
    labels = pd.DataFrame({"gene": ids, "label": "kind " + ids.str[-1]})
    labels.to_csv(folder / "labels.tsv", sep="\t", index=False)
    timed(command("infer hg19 --cells half.txt -o half.zarr"), folder, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(folder)
        infer_wall, infer_cpu = timed(
            command("infer hg19 -o run.zarr --overwrite"), folder, repeats
        )
        print(f"infer: {infer_wall:.1f} s wall, {infer_cpu:.1f} core-s. Ratios to it, target < 1:")
        print(" wall   CPU")
        jobs = {line: command(line) for line in COMMANDS}
        jobs |= {f"analysis.{call}": ["-c", OPEN + call] for call in ANALYSES}
        for label, arguments in jobs.items():
            wall, cpu = timed(arguments, folder, repeats)
            verdict = "met   " if wall < infer_wall and cpu < infer_cpu else "MISSED"
            print(f"{wall / infer_wall:5.2f} {cpu / infer_cpu:5.2f}  {verdict} {label}", flush=True)
        for page in ("report.html", "labelled.html"):
            size = (folder / page).stat().st_size
            verdict = "met" if size < MOST_REPORT_BYTES else "MISSED"
            print(f"{page}: {size / 1e6:.1f} MB, target < {MOST_REPORT_BYTES / 1e6:g}: {verdict}")


if __name__ == "__main__":
    main()
