"""The paper's mass-action model of gene copies and their products, by Gillespie's direct method."""

import numpy as np

from daskgrn.errors import InputError
from daskgrn.jit import kernel
from daskgrn.simulate.circuit import Circuit

COPIES = 2
TRANSCRIPTION = 1.0
DECAY = 0.05
ON, OFF = 0.01, 0.25
ACTIVATED, INHIBITED = 10.0, 0.1
MAX_SIZE = 50
"""Genes plus edges. Each step weighs every reaction, so time grows with the square of this."""

# Species 0 is always one molecule: the second reactant of a first-order reaction.
_ONE, _LIGAND, _FIRST_PRODUCT = 0, 1, 2


class MassAction:
    """Runs of the model on one circuit, whose gene `stimulated` the ligand activates."""

    def __init__(self, circuit: Circuit, stimulated: int, initial: np.ndarray, runs: int) -> None:
        genes = len(circuit.genes)
        if genes + len(circuit.signs) > MAX_SIZE:
            raise InputError(
                f"The mass-action model takes up to {MAX_SIZE} genes and edges together, not "
                f"{genes + len(circuit.signs):,}: use a smaller network or the thermodynamic model."
            )
        self._products = product = _FIRST_PRODUCT + np.arange(genes)
        free = product + genes
        bindings = [
            *zip(product[circuit.regulators], circuit.targets, circuit.signs, strict=True),
            (_LIGAND, stimulated, 1),
        ]
        reactions = []  # rate, reactants, products
        for gene in range(genes):
            # The paper prints k_txn · x_i, under which a gene at zero would never start again.
            reactions.append((TRANSCRIPTION, [free[gene]], [free[gene], product[gene]]))
            reactions.append((DECAY, [product[gene]], []))
        for bound, (regulator, gene, sign) in enumerate(bindings, start=free[-1] + 1):
            reactions.append((ON, [free[gene], regulator], [bound]))
            reactions.append((OFF, [bound], [free[gene], regulator]))
            reactions.append(
                (ACTIVATED if sign > 0 else INHIBITED, [bound], [bound, product[gene]])
            )

        species = free[-1] + 1 + len(bindings)
        self._rates = np.array([rate for rate, _, _ in reactions])
        self._reactants = np.array([[*used, _ONE][:2] for _, used, _ in reactions], np.int64)
        self._changes = np.zeros((len(reactions), species))
        for change, (_, used, made) in zip(self._changes, reactions, strict=True):
            change[used] -= 1
            change[made] += 1
        self._changes[:, _LIGAND] = 0  # its level is held constant
        self._state = np.zeros((runs, species))
        self._state[:, _ONE], self._state[:, product], self._state[:, free] = 1, initial, COPIES

    def advance(self, ligand: float, duration: float, rng: np.random.Generator) -> np.ndarray:
        """Each gene's unbound product after `duration`, as runs x genes."""
        self._state[:, _LIGAND] = ligand
        _gillespie(self._state, self._rates, self._reactants, self._changes, float(duration), rng)
        return self._state[:, self._products]


@kernel
def _gillespie(
    runs: np.ndarray,
    rates: np.ndarray,
    reactants: np.ndarray,
    changes: np.ndarray,
    duration: float,
    rng: np.random.Generator,
) -> None:
    """Advance each run in place. A propensity is its rate times its two reactants' counts."""
    cumulative = np.empty(len(rates))
    for run in range(len(runs)):
        state = runs[run]
        time = 0.0
        while True:
            total = 0.0
            for k in range(len(rates)):
                total += rates[k] * state[reactants[k, 0]] * state[reactants[k, 1]]
                cumulative[k] = total
            time += rng.standard_exponential() / total
            if time >= duration:
                break
            draw = rng.random() * total
            reaction = 0
            for k in range(len(rates) - 1):
                reaction += cumulative[k] <= draw
            for species in range(len(state)):
                state[species] += changes[reaction, species]
