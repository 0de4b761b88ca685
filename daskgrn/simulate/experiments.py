"""The two ways to sample cells from a model: a population's snapshot, and a time course."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from daskgrn.errors import InputError
from daskgrn.io.names import NameIndex, some
from daskgrn.pipeline.progress import Bar
from daskgrn.simulate.checks import check_range, generator
from daskgrn.simulate.circuit import Circuit
from daskgrn.simulate.mass_action import MassAction
from daskgrn.simulate.thermodynamic import DECAY, Thermodynamic, translation

LIGAND = 20.0
MAX_VALUES = 100_000_000
"""Genes x cells."""

_PROTOCOLS = {"thermodynamic": (25, 41, 25), "mass-action": (20, 21, 50)}
"""The paper's time between records, records in a run, and runs."""

# A median of 12 mRNA keeps translation and binding, both half-saturated at 50, responsive.
_MEDIAN_MRNA, _MRNA_SPREAD = 12.0, 0.4
_SETTLING_STEPS = 20
_DURATION = 2 / DECAY
_VALUES_PER_BATCH = 4096


@dataclass(frozen=True, eq=False)
class Simulation:
    expression: pd.DataFrame
    """mRNA counts, cells x genes: an input for `infer`."""
    truth: pd.DataFrame
    """The columns regulator, target and sign."""
    cells: pd.DataFrame
    """Each cell's run and time in a time course; no columns for a population."""


def _simulation(circuit: Circuit, counts: np.ndarray, **cells: np.ndarray) -> Simulation:
    names = pd.Index([f"cell_{number + 1}" for number in range(len(counts))], name="cell")
    expression = pd.DataFrame(counts, names, pd.Index(circuit.genes, name="gene"), copy=False)
    return Simulation(expression, circuit.edges, pd.DataFrame(cells, names))


def _check_size(genes: int, cells: int) -> None:
    if genes * cells > MAX_VALUES:
        raise InputError(
            f"{genes:,} genes x {cells:,} cells is past the simulator's limit of {MAX_VALUES:,} "
            "values: ask for fewer."
        )


def population(
    circuit: Circuit,
    *,
    cells: int = 2000,
    variability: float = 0.4,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Simulation:
    """Independent cells from the thermodynamic model, each the end of a Gillespie run of its own.

    Cells differ in two ways that their network passes on. Each gene without a regulator meets
    its own ligand in a random half of the cells, and each gene's transcription is multiplied, in
    each cell, by a lognormal factor whose logarithm has the standard deviation `variability`.
    The result does not depend on `threads`.

    >>> from daskgrn.simulate import modular_circuit
    >>> population(modular_circuit(10), cells=50, seed=1).expression.shape
    (50, 10)
    """
    genes = len(circuit.genes)
    check_range("cells", cells, 1)
    check_range("variability", variability, 0, 2)
    threads = os.cpu_count() or 1 if threads is None else threads
    check_range("threads", threads, 1)
    _check_size(genes, cells)
    rng = generator(seed, "population")
    model = Thermodynamic(circuit)
    unregulated = np.ones((genes, 1), bool)
    unregulated[circuit.targets[circuit.targets != circuit.regulators]] = False
    # Promoter strengths that make `typical` the steady state under half the ligand.
    typical = _MEDIAN_MRNA * rng.lognormal(0, _MRNA_SPREAD, (genes, 1))
    promoters = DECAY * typical / model.transcription(_protein(typical), unregulated * LIGAND / 2)

    def sample(batch: np.ndarray, rng: np.random.Generator) -> int:
        shape = (genes, len(batch))
        ligand = LIGAND * (unregulated & (rng.random(shape) < 0.5))
        strength = promoters * rng.lognormal(0, variability, shape)
        # Starting near the cell's own steady state saves simulating the long way there.
        mrna = np.broadcast_to(typical, shape)
        for _ in range(_SETTLING_STEPS):
            mrna = strength * model.transcription(_protein(mrna), ligand) / DECAY
        start = rng.poisson(mrna), rng.poisson(_protein(mrna))
        batch[:] = model.advance(*start, ligand, strength, _DURATION, rng)[0].T
        return len(batch)

    counts = np.empty((cells, genes), np.int32)
    size = max(1, _VALUES_PER_BATCH // genes)
    batches = [counts[start : start + size] for start in range(0, cells, size)]
    hidden = None if progress else True  # None shows it on a terminal only
    with (
        ThreadPoolExecutor(threads) as pool,
        Bar(total=cells, unit="cell", leave=False, disable=hidden) as bar,
    ):
        for done in pool.map(sample, batches, rng.spawn(len(batches))):
            bar.update(done)
    return _simulation(circuit, counts)


def _protein(mrna: np.ndarray) -> np.ndarray:
    """The level at which protein settles."""
    return translation(mrna) / DECAY


def time_course(
    circuit: Circuit,
    *,
    model: str = "thermodynamic",
    stimulate: str | None = None,
    runs: int | None = None,
    seed: int = 0,
) -> Simulation:
    """The paper's protocol: runs from one random initial state, with a ligand from halfway on.

    Every record of every run is a cell. The "thermodynamic" model has 25 runs of 41 records up to
    time 1,000, and "mass-action" has 50 runs of 21 up to time 400. The ligand activates the gene
    `stimulate`: by default, the first that regulates another.

    >>> from daskgrn.simulate import three_gene_circuit
    >>> time_course(three_gene_circuit("chain"), model="mass-action").expression.shape
    (1050, 3)
    """
    if model not in _PROTOCOLS:
        raise InputError(f"There is no model {model!r}: choose {' or '.join(_PROTOCOLS)}.")
    interval, records, usual_runs = _PROTOCOLS[model]
    runs = usual_runs if runs is None else runs
    check_range("runs", runs, 1)
    _check_size(len(circuit.genes), runs * records)
    times = interval * np.arange(records)
    ligand = LIGAND * (times[:-1] >= times[-1] / 2)  # during the interval after each record
    course = _thermodynamic_course if model == "thermodynamic" else _mass_action_course
    states = course(
        circuit, _stimulated(circuit, stimulate), runs, ligand, interval, generator(seed, model)
    )
    counts = np.stack([state.astype(np.int32) for state in states], axis=1)
    return _simulation(
        circuit,
        counts.reshape(runs * records, -1),
        run=np.repeat(np.arange(runs) + 1, records),
        time=np.tile(times, runs),
    )


def _stimulated(circuit: Circuit, name: str | None) -> int:
    if name is None:
        return int(circuit.regulators[0]) if len(circuit.regulators) else 0
    gene = int(NameIndex(circuit.genes).find([name])[0])
    if gene < 0:
        raise InputError(f"There is no gene {name!r} to stimulate among {some(circuit.genes)}.")
    return gene


def _thermodynamic_course(
    circuit: Circuit,
    stimulated: int,
    runs: int,
    ligand: np.ndarray,
    interval: float,
    rng: np.random.Generator,
) -> Iterator[np.ndarray]:
    model = Thermodynamic(circuit)
    initial = rng.integers(0, 5, (2, len(circuit.genes), 1), endpoint=True)
    mrna, protein = np.repeat(initial, runs, axis=2)
    levels, strength = np.zeros(mrna.shape), np.ones(mrna.shape)
    yield mrna.T
    for level in ligand:
        levels[stimulated] = level
        mrna, protein = model.advance(mrna, protein, levels, strength, interval, rng)
        yield mrna.T


def _mass_action_course(
    circuit: Circuit,
    stimulated: int,
    runs: int,
    ligand: np.ndarray,
    interval: float,
    rng: np.random.Generator,
) -> Iterator[np.ndarray]:
    initial = rng.integers(0, 50, len(circuit.genes), endpoint=True)
    model = MassAction(circuit, stimulated, initial, runs)
    yield np.tile(initial, (runs, 1))
    for level in ligand:
        yield model.advance(level, interval, rng)
