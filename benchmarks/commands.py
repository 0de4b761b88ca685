"""Every command on a whole pbmc3k run, against the `infer` that made the run.

Each is a fresh process, so imports count. Exports of every pair (`--all`, and the formats that
default to it) have a target of their own.

    python -m benchmarks.commands [--repeats N]
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.measure import DATA, PBMC3K, command, python, show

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


def prepare(folder: Path) -> None:
    """Every other cell, for a second run; and an arbitrary label for every gene."""
    (folder / "tfs.txt").symlink_to(DATA / "tfs" / "hs_hgnc_tfs.txt")
    cells = (PBMC3K / "barcodes.tsv").read_text().split()
    (folder / "half.txt").write_text("\n".join(cells[::2]))
    ids = pd.read_csv(PBMC3K / "genes.tsv", sep="\t", header=None)[0]
    labels = pd.DataFrame({"gene": ids, "label": "kind " + ids.str[-1]})
    labels.to_csv(folder / "labels.tsv", sep="\t", index=False)
    # This also compiles the kernels, which would otherwise flatter every ratio.
    command("infer", PBMC3K, "--cells", "half.txt", "-o", "half.zarr", cwd=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(folder)
        infer = command(
            "infer", PBMC3K, "-o", "run.zarr", "--overwrite", cwd=folder, repeats=repeats
        )
        print(f"infer: {infer}")
        jobs = {line: ["-m", "daskgrn", *line.split()] for line in COMMANDS}
        jobs |= {f"analysis.{call}": ["-c", OPEN + call] for call in ANALYSES}
        for label, arguments in jobs.items():
            cost = python(*arguments, cwd=folder, repeats=repeats)
            print(f"{label}: {cost}")
            show("wall time / infer's", cost.wall / infer.wall, most=1)
            show("CPU time / infer's", cost.cpu / infer.cpu, most=1)
        print("sizes")
        for page in ("report.html", "labelled.html"):
            show(f"{page}, MB", (folder / page).stat().st_size / 1e6, most=10)


if __name__ == "__main__":
    main()
