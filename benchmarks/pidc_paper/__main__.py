"""Redraw the PIDC paper's figures, and print the tables of docs/pidc-paper.md.

python -m benchmarks.pidc_paper [FOLDER]    the pictures go to docs/images by default
"""

import sys
from pathlib import Path

from benchmarks.pidc_paper import accuracy, embryo, profiles
from benchmarks.pidc_paper.output import save

FIGURES = {
    "three-genes": profiles.three_genes,
    "triplets": profiles.triplets_in_a_network,
    "methods": accuracy.methods,
    "dropouts": accuracy.dropouts,
    "estimators": accuracy.discretizers_and_estimators,
    "embryo": embryo.network,
}

if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[2] / "docs" / "images"
    folder.mkdir(parents=True, exist_ok=True)
    for name, draw in FIGURES.items():
        save(draw(), folder / f"pidc-{name}.png")
