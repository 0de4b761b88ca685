"""The true network of a simulation: three-gene topologies, random modular ones and users' own."""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd

from daskgrn.errors import InputError
from daskgrn.io.tables import read_edge_list
from daskgrn.simulate.checks import check_range, generator

TOPOLOGIES: dict[str, list[tuple[str, str]]] = {
    "no-edge": [],
    "one-edge": [("X", "Y")],
    "chain": [("X", "Y"), ("Y", "Z")],
    "fan-out": [("X", "Y"), ("X", "Z")],
    "fan-in": [("X", "Z"), ("Y", "Z")],
    "feed-forward": [("X", "Y"), ("X", "Z"), ("Y", "Z")],
}
MAX_GENES = 50_000
_SIGNS = {
    **dict.fromkeys(["+", "activation", "activates", "activating", "unknown", "true", "yes"], 1),
    **dict.fromkeys(["-", "repression", "represses", "inhibition", "inhibits", "inhibiting"], -1),
    **dict.fromkeys(["false", "no"], 0),
}
_MODULE_SIZE = 12
_BETWEEN_MODULES = 0.3
"""The chance that a gene's second or later regulator comes from outside its module."""


@dataclass(frozen=True, eq=False)
class Circuit:
    """A signed, directed network. Edge k runs from gene `regulators[k]` to gene `targets[k]`."""

    genes: list[str]
    regulators: np.ndarray
    targets: np.ndarray
    signs: np.ndarray
    """1 where the regulator activates, -1 where it inhibits."""

    @property
    def edges(self) -> pd.DataFrame:
        """The columns regulator, target and sign: a truth for `evaluate`."""
        names = np.array(self.genes, dtype=object)
        return pd.DataFrame(
            {"regulator": names[self.regulators], "target": names[self.targets], "sign": self.signs}
        )


def _circuit(genes: list[str], edges: list[tuple[int, int, int]] | np.ndarray) -> Circuit:
    """Sorted by regulator, with each edge once."""
    rows = np.unique(np.array(edges, dtype=np.int64).reshape(-1, 3), axis=0)
    return Circuit(genes, *np.ascontiguousarray(rows.T))


def three_gene_circuit(topology: str) -> Circuit:
    """One of the paper's six topologies on the genes X, Y and Z, with activating edges.

    >>> three_gene_circuit("chain").edges
      regulator target  sign
    0         X      Y     1
    1         Y      Z     1
    """
    if topology not in TOPOLOGIES:
        raise InputError(f"There is no topology {topology!r}: choose {', '.join(TOPOLOGIES)}.")
    genes = list("XYZ")
    return _circuit(genes, [(genes.index(a), genes.index(b), 1) for a, b in TOPOLOGIES[topology]])


def modular_circuit(
    genes: int = 100,
    *,
    modules: int | None = None,
    regulators_per_gene: float = 1.6,
    inhibiting: float = 0.25,
    seed: int = 0,
) -> Circuit:
    """A random network without cycles, made of modules that each grow from one unregulated gene.

    Every other gene draws 1 + Poisson(`regulators_per_gene` - 1) regulators, preferring genes that
    have targets already, which makes hubs. Repeated draws count once. `modules` defaults to one
    for every 12 genes, and `inhibiting` is the chance that an edge inhibits.

    >>> circuit = modular_circuit(30, modules=3)
    >>> len(circuit.genes), len(set(circuit.targets))
    (30, 27)
    """
    check_range("genes", genes, 3, MAX_GENES)
    modules = max(1, round(genes / _MODULE_SIZE)) if modules is None else modules
    check_range("modules", modules, 1, genes // 2)
    check_range("regulators per gene", regulators_per_gene, 1, 20)
    check_range("inhibiting", inhibiting, 0, 1)
    rng = generator(seed, "circuit")
    # Shuffled, so that a method which breaks ties by gene order learns nothing from it.
    order = rng.permutation(genes).tolist()
    # A module's urn holds each of its genes once, and once more for each target that it has.
    urns = [[root] for root in order[:modules]]
    edges = []
    for position, gene in enumerate(order[modules:]):
        home = position % modules
        chosen = {}
        for draw in range(1 + rng.poisson(regulators_per_gene - 1)):
            module = home
            if draw and modules > 1 and rng.random() < _BETWEEN_MODULES:
                module = (home + int(rng.integers(1, modules))) % modules
            chosen[urns[module][rng.integers(len(urns[module]))]] = module
        for regulator, module in chosen.items():
            urns[module].append(regulator)
            edges.append((regulator, gene, -1 if rng.random() < inhibiting else 1))
        urns[home].append(gene)
    return _circuit([f"gene_{number + 1}" for number in range(genes)], edges)


def read_circuit(source: str | os.PathLike[str] | pd.DataFrame) -> Circuit:
    """A network from rows of regulator, target and, if present, a number or sign.

    A negative number, "-" or "repression" inhibits. A row with 0 is no edge, but its genes are
    simulated.

    >>> rows = pd.DataFrame({"tf": ["A", "A"], "target": ["B", "C"], "sign": [-1, 0]})
    >>> circuit = read_circuit(rows)
    >>> circuit.genes, circuit.signs.tolist()
    (['A', 'B', 'C'], [-1])
    """
    table = read_edge_list(source, words=_SIGNS)
    ends, genes = pd.factorize(table[["gene_a", "gene_b"]].to_numpy().ravel())
    check_range("The network's number of genes", len(genes), 1, MAX_GENES)
    signs = np.sign(table["value"].to_numpy(float)) if "value" in table else np.ones(len(table))
    rows = np.column_stack([ends.reshape(-1, 2), signs])
    circuit = _circuit(list(genes), rows[signs != 0])
    both_signs = circuit.edges.duplicated(["regulator", "target"])
    if both_signs.any():
        row = circuit.edges[both_signs].iloc[0]
        raise InputError(
            f"{row.regulator} both activates and inhibits {row.target}: keep one of the two rows."
        )
    return circuit
