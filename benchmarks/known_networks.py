"""The public data sets that come with a reference network."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from benchmarks.measure import DATA

# The direct score was designed on these; every other set is held out.
TUNING = ("50_ecoli1", "50_yeast1", "100_ecoli2", "hHep")


@dataclass(frozen=True)
class KnownNetwork:
    """A file of expression values, and the (regulator, target) edges to find in it."""

    name: str
    path: Path
    edges: pd.DataFrame

    @property
    def held_out(self) -> bool:
        return not self.name.startswith(TUNING)

    def expression(self) -> pd.DataFrame:
        """Cells x genes."""
        separator = "\t" if self.path.suffix == ".txt" else ","
        table = pd.read_csv(self.path, sep=separator, header=None, skiprows=1, index_col=0)
        return table.dropna(axis=1, how="all").T.reset_index(drop=True)


def simulated() -> Iterator[KnownNetwork]:
    """The PIDC paper's GeneNetWeaver sets: six networks at three numbers of cells."""
    for path in sorted((DATA / "gnw" / "expression").iterdir()):
        truth = DATA / "gnw" / "truth" / f"{path.stem.rpartition('_')[0]}.tsv"
        pairs = pd.read_csv(truth, sep="\t", names=["gene_a", "gene_b", "present"])
        yield KnownNetwork(path.stem, path, pairs.loc[pairs.present == 1, ["gene_a", "gene_b"]])


def beeline() -> Iterator[KnownNetwork]:
    """Three of BEELINE's experiments, each against three kinds of reference."""
    for path in sorted((DATA / "beeline").glob("*/network_*.csv")):
        name = f"{path.parent.name.partition('_')[0]}_{path.stem.partition('_')[2]}"
        edges = pd.read_csv(path, usecols=[0, 1], header=0, names=["gene_a", "gene_b"])
        edges = edges[edges.gene_a != edges.gene_b].drop_duplicates()
        yield KnownNetwork(name, path.parent / "ExpressionData.csv.gz", edges)
