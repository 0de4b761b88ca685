"""The pairs that an evaluation ranks, and which of them are true."""

from dataclasses import dataclass

import numpy as np

from daskgrn.errors import InputError


@dataclass(frozen=True)
class Candidates:
    """Every pair of a source and another evaluated gene. Genes are numbered as the caller's."""

    evaluated: np.ndarray
    """[gene]: whether the truth speaks of it."""
    sources: np.ndarray
    """[gene]: whether a candidate may start at it."""
    directed: bool
    true: np.ndarray
    """The true edges' keys, ascending."""

    @classmethod
    def from_truth(
        cls,
        ends: np.ndarray,
        is_edge: np.ndarray,
        genes: int,
        *,
        directed: bool,
        regulators_only: bool,
    ) -> Candidates:
        """From the truth's rows as [regulator or target, row], without self-loops."""
        evaluated = np.bincount(ends.ravel(), minlength=genes) > 0
        regulators = np.bincount(ends[0, is_edge], minlength=genes) > 0
        true = np.unique(pair_keys(ends[0, is_edge], ends[1, is_edge], genes, directed))
        candidates = cls(evaluated, regulators if regulators_only else evaluated, directed, true)
        if len(true) == candidates.count:
            raise InputError(
                f"all {len(true):,} candidate pairs are true edges, so any ranking is perfect; "
                "give the truth rows with 0 for pairs that are no edge, or evaluate more pairs"
            )
        return candidates

    @property
    def count(self) -> int:
        genes, sources = int(self.evaluated.sum()), int(self.sources.sum())
        return sources * (genes - 1) - (0 if self.directed else sources * (sources - 1) // 2)

    @property
    def true_ends(self) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(self.true, len(self.evaluated))

    def keys(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return pair_keys(a, b, len(self.evaluated), self.directed)

    def contain(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Whether each pair from a to b is a candidate. The two broadcast."""
        starts = self.sources[a] if self.directed else self.sources[a] | self.sources[b]
        return starts & self.evaluated[a] & self.evaluated[b] & (a != b)


def pair_keys(a: np.ndarray, b: np.ndarray, genes: int, directed: bool) -> np.ndarray:
    """One number for each pair: the same in both orders unless `directed`."""
    return a * genes + b if directed else np.minimum(a, b) * genes + np.maximum(a, b)
