"""The paper's thermodynamic model of mRNA and protein, by Gillespie's direct method."""

from typing import Any

import numpy as np
from scipy import sparse

from daskgrn.jit import helper, kernel
from daskgrn.simulate.circuit import Circuit

DECAY = 0.02
TRANSCRIPTION = 2.0
TRANSLATION = 2.0
DISSOCIATION = 50.0
BASAL, ACTIVATED, INHIBITED = 0.1, 5.0, 0.001
"""Relative transcription from a gene that is unbound, bound by activators only, or inhibited."""


def translation(mrna: Any) -> Any:
    """The propensity r(x)."""
    return TRANSLATION * mrna / (mrna + DISSOCIATION)


def transcription(
    activators: Any, activators_squared: Any, inhibitors: Any, inhibitors_squared: Any
) -> Any:
    """The propensity f(y, s), from the sums of the regulators' levels and of their squares.

    It is the mean rate over the states in which none, one or two regulators are bound, each
    weighted by the product of their y / k. The pairs' products sum to (sum² - sum of squares) / 2.
    """
    k = DISSOCIATION
    activated = activators * k + (activators * activators - activators_squared) / 2
    inhibited = inhibitors * (k + activators) + (inhibitors * inhibitors - inhibitors_squared) / 2
    rate = BASAL * k * k + ACTIVATED * activated + INHIBITED * inhibited
    return TRANSCRIPTION * rate / (k * k + activated + inhibited)


_translation, _transcription = helper(translation), helper(transcription)


class Thermodynamic:
    """The model on one circuit. States are arrays of genes x runs."""

    def __init__(self, circuit: Circuit) -> None:
        genes = len(circuit.genes)
        signs = sparse.csr_array(
            (circuit.signs, (circuit.regulators, circuit.targets)), shape=(genes, genes)
        )
        self._graph = [part.astype(np.int64) for part in (signs.indptr, signs.indices, signs.data)]
        self._activators, self._inhibitors = (signs > 0).T, (signs < 0).T

    def transcription(self, protein: np.ndarray, ligand: np.ndarray) -> np.ndarray:
        """Every gene's propensity. A gene's ligand is one more activator."""
        return transcription(*self._bound(protein, ligand))

    def _bound(self, protein: np.ndarray, ligand: np.ndarray) -> list[np.ndarray]:
        return [
            self._activators @ protein + ligand,
            self._activators @ protein**2 + ligand**2,
            self._inhibitors @ protein,
            self._inhibitors @ protein**2,
        ]

    def advance(
        self,
        mrna: np.ndarray,
        protein: np.ndarray,
        ligand: np.ndarray,
        strength: np.ndarray,
        duration: float,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """mRNA and protein after `duration`, with transcription multiplied by `strength`."""
        columns = [mrna, protein, strength, *self._bound(protein, ligand), np.zeros(mrna.shape)]
        runs = np.ascontiguousarray(np.transpose(columns), dtype=np.float64)
        _gillespie(runs, *self._graph, float(duration), rng)
        return runs[..., _MRNA].T, runs[..., _PROTEIN].T


# A gene's state fills one cache line. _ACTIVATORS and _INHIBITORS each start a sum and its squares.
_MRNA, _PROTEIN, _STRENGTH, _ACTIVATORS, _INHIBITORS, _TRANSCRIPTION = 0, 1, 2, 3, 5, 7


@helper
def _transcribe(state: np.ndarray, gene: int) -> None:
    state[gene, _TRANSCRIPTION] = state[gene, _STRENGTH] * _transcription(
        state[gene, _ACTIVATORS],
        state[gene, _ACTIVATORS + 1],
        state[gene, _INHIBITORS],
        state[gene, _INHIBITORS + 1],
    )


@helper
def _update(tree: np.ndarray, state: np.ndarray, gene: int) -> None:
    """Put a gene's total propensity in its leaf, and redo the sums above it."""
    mrna = state[gene, _MRNA]
    total = state[gene, _TRANSCRIPTION] + DECAY * (mrna + state[gene, _PROTEIN])
    total += _translation(mrna)
    node = len(tree) // 2 + gene
    while node > 1:
        tree[node] = total
        total += tree[node ^ 1]
        node >>= 1
    tree[1] = total


@kernel
def _gillespie(
    runs: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
    signs: np.ndarray,
    duration: float,
    rng: np.random.Generator,
) -> None:
    """Advance each run in place. A tree of sums finds the reacting gene in log(genes) steps."""
    genes = runs.shape[1]
    leaves = 1
    while leaves < genes:
        leaves *= 2
    tree = np.zeros(2 * leaves)
    for run in range(len(runs)):
        state = runs[run]
        for gene in range(genes):
            _transcribe(state, gene)
            _update(tree, state, gene)
        time = rng.standard_exponential() / tree[1]
        while time < duration:
            draw = rng.random() * tree[1]
            node = 1
            while node < leaves:
                left = tree[2 * node]
                right = draw >= left
                draw -= left * right
                node = 2 * node + right
            gene = min(node - leaves, genes - 1)  # rounding can step past the last gene
            mrna, protein = state[gene, _MRNA], state[gene, _PROTEIN]
            # Transcription comes last: it is always possible, so rounding cannot empty a count.
            translated = DECAY * protein + _translation(mrna)
            if draw >= translated:
                state[gene, _MRNA] += -1.0 if draw < translated + DECAY * mrna else 1.0
            else:
                change = -1.0 if draw < DECAY * protein else 1.0
                state[gene, _PROTEIN] += change
                for edge in range(starts[gene], starts[gene + 1]):
                    target = targets[edge]
                    column = _ACTIVATORS if signs[edge] > 0 else _INHIBITORS
                    state[target, column] += change
                    state[target, column + 1] += 2 * protein * change + 1
                    _transcribe(state, target)
                    _update(tree, state, target)
            _update(tree, state, gene)
            time += rng.standard_exponential() / tree[1]
