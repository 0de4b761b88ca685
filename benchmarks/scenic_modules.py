"""Shows that pySCENIC's own code loads an export and builds modules from it.

    python -m benchmarks.scenic_modules --python PYTHON [--environment FOLDER]

pySCENIC needs an older NumPy, so it gets its own environment, with Python 3.11 or 3.10.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import daskgrn
from benchmarks.measure import DATA, PBMC3K
from daskgrn.cli.main import main as daskgrn_command

REQUIREMENTS = [
    *("pyscenic==0.12.1", "numpy==1.23.5", "pandas==1.5.3", "pyarrow<18", "setuptools<80"),
    *("dask==2023.5.0", "distributed==2023.5.0"),
]
# The first steps of `pyscenic ctx`, before it needs a database of motifs.
IN_PYSCENIC = """
import sys
from pyscenic.cli.utils import load_adjacencies, load_exp_matrix
from pyscenic.utils import modules_from_adjacencies

adjacencies = load_adjacencies(sys.argv[1])
modules = modules_from_adjacencies(adjacencies, load_exp_matrix(sys.argv[2]))
regulators = {module.transcription_factor for module in modules}
print(f"pySCENIC read {len(adjacencies):,} adjacencies", end=" ")
print(f"and built {len(modules):,} modules for {len(regulators):,} regulators")
sys.exit(not modules or not regulators <= set(open(sys.argv[3]).read().split()))
"""


def set_up(python: str, environment: Path) -> Path:
    if not environment.exists():
        subprocess.run([python, "-m", "venv", environment], check=True)
    inside = environment / "bin" / "python"
    subprocess.run([inside, "-m", "pip", "install", "--quiet", *REQUIREMENTS], check=True)
    return inside


def check(python: Path, folder: Path) -> None:
    run, tfs = folder / "run.zarr", DATA / "tfs" / "hs_hgnc_tfs.txt"
    adjacencies, expression = folder / "adjacencies.csv", folder / "expression.csv"
    network = daskgrn.infer(PBMC3K, run, top_genes=1000, min_cells=100)
    values = {gene: network.values(gene) for gene in network.genes}
    pd.DataFrame(values, index=network.cell_names).to_csv(expression)
    export = ["edges", run, "--format", "pyscenic", "--regulators", tfs, "-o", adjacencies]
    if status := daskgrn_command(list(map(str, export))):
        sys.exit(status)
    subprocess.run([python, "-c", IN_PYSCENIC, adjacencies, expression, tfs], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", required=True, help="Python 3.11 or 3.10, for pySCENIC")
    parser.add_argument("--environment", type=Path, help="keep pySCENIC's environment here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        check(set_up(args.python, args.environment or Path(scratch, "pyscenic")), Path(scratch))
