"""Unique information over every third gene, by sorting.

With s_k(X) = p(z_k) I_spec(z_k; X), the sum over Y of Unique_Y(Z; X) is the sum over k and Y of
max(s_k(X) - s_k(Y), 0). In sorted order that is rank * s_k(X) minus a prefix sum, so all triplets
of a target cost one sort per state. FastPIDC.jl and parensnet also sort.
"""

import math

import numpy as np

from daskgrn.jit import kernel

_NO_INFORMATION = 1e-12 * math.log(2)
_SMALLEST, _LARGEST = 1e-200, 1e200


def unique_shares(
    specific: np.ndarray, starts: np.ndarray, first_gene: int, cells: int, shares: np.ndarray
) -> None:
    """Fill shares[Z, X] with the sum over Y of Unique_Y(Z; X) / I(X; Z), and spoil `specific`.

    specific[state, X] is `cells` * s in nats. The targets Z are consecutive genes.
    """
    # NumPy's vectorised sort is several times as fast as any argsort, so each value carries its
    # gene in its lowest bits. For 20,000 genes, that leaves 37 bits of precision.
    gene_mask = (1 << specific.shape[1].bit_length()) - 1
    information = np.zeros(shares.shape)
    _tag(specific, specific.view(np.int64), starts, first_gene, gene_mask, information)
    specific.sort(axis=1)
    _sum_excess(specific.view(np.int64), starts, gene_mask, cells, information, shares)


@kernel
def _tag(
    specific: np.ndarray,
    keys: np.ndarray,
    starts: np.ndarray,
    first_gene: int,
    gene_mask: int,
    information: np.ndarray,
) -> None:
    for target in range(len(information)):
        total = information[target]
        for state in range(starts[target], starts[target + 1]):
            row = keys[state]
            for gene in range(len(row)):
                value = max(np.int64(row[gene]).view(np.float64), _SMALLEST)
                total[gene] += value
                row[gene] = np.float64(value).view(np.int64) & ~gene_mask | gene
            specific[state, first_gene + target] = _LARGEST  # sorts last, and is never read


@kernel
def _sum_excess(
    keys: np.ndarray,
    starts: np.ndarray,
    gene_mask: int,
    cells: int,
    information: np.ndarray,
    shares: np.ndarray,
) -> None:
    genes = keys.shape[1]
    unique = np.empty(genes)
    # Values that are equal but for rounding must leave exactly zero: a gamma fit would take
    # the logarithm of the remainder.
    absolute_noise, relative_noise = 4e-15 * cells * math.log(cells), (gene_mask + 16) * 2.0**-51
    for target in range(len(shares)):
        unique[:] = 0
        for state in range(starts[target], starts[target + 1]):
            row, below, rank = keys[state], 0.0, 0.0
            for place in range(genes - 1):
                value = np.int64(row[place] & ~gene_mask).view(np.float64)
                unique[np.uint64(row[place] & gene_mask)] += rank * value - below
                below += value
                rank += 1
        total, out = information[target], shares[target]
        for gene in range(genes):
            real = unique[gene] > absolute_noise + genes * relative_noise * total[gene]
            informative = total[gene] > _NO_INFORMATION * cells
            out[gene] = unique[gene] / total[gene] if real & informative else 0.0
