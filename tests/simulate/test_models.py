"""The two models against their equations and the moments that follow from them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.sparse.linalg import spsolve

from daskgrn import simulate
from daskgrn.simulate.mass_action import MassAction
from daskgrn.simulate.thermodynamic import Thermodynamic


def circuit(*rows):
    return simulate.read_circuit(pd.DataFrame(rows, columns=["regulator", "target", "sign"]))


def literal_transcription(regulators):
    """The sum over states with at most two of the (level, sign) regulators bound."""
    states = [state for bound in range(3) for state in combinations(regulators, bound)]
    weights = [np.prod([level / 50 for level, _ in state]) for state in states]
    rates = [
        0.1 if not state else 0.001 if any(sign < 0 for _, sign in state) else 5 for state in states
    ]
    return 2 * np.dot(weights, rates) / sum(weights)


def assert_mean(samples, expected):
    assert abs(samples.mean() - expected) < 4 * samples.std() / np.sqrt(len(samples))


@pytest.mark.parametrize("seed", range(12))
def test_transcription_equals_the_sum_over_binding_states(seed):
    rng = np.random.default_rng(seed)
    signs = rng.integers(-1, 2, 6)
    model = Thermodynamic(circuit(*[(f"R{k}", "T", sign) for k, sign in enumerate(signs)]))
    protein = rng.integers(0, 100, (7, 1)).astype(float)  # R0, T, R1, ...
    ligand = np.full((7, 1), 20.0 * (seed % 2))
    bound = [pair for pair in zip(np.delete(protein, 1), signs, strict=True) if pair[1]]
    expected = literal_transcription([*bound, (ligand[1, 0], 1)])
    assert model.transcription(protein, ligand)[1, 0] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("duration", "ligand"), [(30, 0), (300, 0), (100, 20)])
def test_a_lone_gene_s_mrna_is_poisson_at_all_times(duration, ligand):
    model = Thermodynamic(simulate.three_gene_circuit("no-edge"))
    empty = np.zeros((3, 1500))
    rng = np.random.default_rng(0)
    mrna, _ = model.advance(empty, empty, empty + ligand, empty + 1, duration, rng)
    mean = literal_transcription([(ligand, 1)]) / 0.02 * (1 - np.exp(-0.02 * duration))
    for gene in mrna:
        assert_mean(gene, mean)
        assert_mean((gene - mean) ** 2, mean)
    assert abs(np.corrcoef(mrna)[np.triu_indices(3, 1)]).max() < 0.1


def test_steady_states_balance_production_and_decay():
    """λ E[x] = E[f(y)] and λ E[y] = E[r(x)] hold exactly, with feedback and self-regulation too."""
    rows = [("A", "B", 1), ("A", "C", 1), ("B", "C", -1), ("D", "C", 1), ("C", "A", -1)]
    network = circuit(*rows, ("E", "E", 1), ("E", "C", -1))
    empty = np.zeros((5, 600))
    mrna, protein = Thermodynamic(network).advance(
        empty, empty, empty, empty + 0.5, 700, np.random.default_rng(1)
    )
    for gene in range(5):
        incoming = network.targets == gene
        rates = [
            literal_transcription(list(zip(levels, network.signs[incoming], strict=True)))
            for levels in protein[network.regulators[incoming]].T
        ]
        assert_mean(0.02 * mrna[gene] - 0.5 * np.array(rates), 0)
        assert_mean(0.02 * protein[gene] - 2 * mrna[gene] / (mrna[gene] + 50), 0)


def test_protein_noise_matches_the_master_equation():
    """Solve one gene's stationary distribution over (mRNA, protein), far into both tails."""
    size = 60

    def births(rates):
        return sparse.diags_array([rates[:-1], -np.r_[rates[:-1], 0]], offsets=[-1, 0])

    level = np.arange(size, dtype=float)
    decay = sparse.diags_array([0.02 * level[1:], -0.02 * level], offsets=[1, 0])
    master = sparse.kronsum(decay, decay + births(np.full(size, 0.2)))
    master += sparse.kron(sparse.diags_array(2 * level / (level + 50)), births(np.ones(size)))
    master = sparse.vstack([master.tocsr()[1:], np.ones((1, size**2))], format="csc")
    joint = spsolve(master, np.r_[np.zeros(size**2 - 1), 1]).reshape(size, size)

    empty = np.zeros((3, 1500))
    mrna, protein = Thermodynamic(simulate.three_gene_circuit("no-edge")).advance(
        empty, empty, empty, empty + 1, 600, np.random.default_rng(2)
    )
    assert_mean(protein.ravel(), joint.sum(axis=0) @ level)
    assert_mean(protein.ravel() ** 2, joint.sum(axis=0) @ level**2)
    assert_mean((mrna * protein).ravel(), level @ joint @ level)


def test_mass_action_gives_basal_and_stimulated_means():
    model = MassAction(simulate.three_gene_circuit("no-edge"), 0, np.zeros(3), 1000)
    products = model.advance(20, 200, np.random.default_rng(0))
    bound = 0.01 * 20 / (0.01 * 20 + 0.25)
    assert_mean(products[:, 0], 2 * (10 * bound + (1 - bound)) / 0.05)
    assert_mean(products[:, 1], 40)  # from zero, where the misprinted propensity would stay
    assert_mean((products[:, 2] - 40) ** 2, 40)


@pytest.mark.parametrize(("sign", "rate"), [(1, 10), (-1, 0.1)])
def test_mass_action_binding_reaches_its_equilibrium(sign, rate):
    """Binding obeys detailed balance, so the free regulator stays Poisson with mean 40."""
    model = MassAction(circuit(("A", "B", sign)), 0, np.zeros(2), 1000)
    products = model.advance(0, 200, np.random.default_rng(0))
    bound = 0.01 * 40 / (0.01 * 40 + 0.25)
    assert_mean(products[:, 0], 40)
    assert_mean(products[:, 1], 2 * (rate * bound + 1 - bound) / 0.05)
    assert np.sign(stats.pearsonr(*products.T).statistic) == sign
