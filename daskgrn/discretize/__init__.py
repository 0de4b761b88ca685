"""Discretisers: from expression values to bins."""

from daskgrn.discretize.genes import METHODS, GeneBins, bin_edges, bin_genes, discretize

__all__ = ["METHODS", "GeneBins", "bin_edges", "bin_genes", "discretize"]
