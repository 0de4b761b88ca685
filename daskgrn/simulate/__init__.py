"""Single-cell data with a known network, from the Gillespie models of Chan et al. (2017).

`population` makes independent cells on a network of any size, and `time_course` follows the
paper's protocol. `dropout` and `droplets` add technical noise to the values of either.
"""

from daskgrn.simulate.circuit import Circuit, modular_circuit, read_circuit, three_gene_circuit
from daskgrn.simulate.experiments import Simulation, population, time_course
from daskgrn.simulate.files import write
from daskgrn.simulate.noise import droplets, dropout

__all__ = [
    "Circuit",
    "Simulation",
    "droplets",
    "dropout",
    "modular_circuit",
    "population",
    "read_circuit",
    "three_gene_circuit",
    "time_course",
    "write",
]
