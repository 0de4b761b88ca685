"""The direct score as a matrix: the shortlisted pairs' scores, laid over a view of z."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from daskgrn.edges.scores import Score
from daskgrn.pipeline.direct import find_evidence
from daskgrn.pipeline.runner import Runner
from daskgrn.scores.direct import below_shortlist, shortlisted_scores
from daskgrn.store.grid import as_slice
from daskgrn.store.pairs import PairMatrix
from daskgrn.store.run import Run


@dataclass(frozen=True, kw_only=True)
class _DirectMatrix(PairMatrix):
    z: PairMatrix
    listed: sparse.csr_array = field(compare=False)

    def chunk(self, strip: int, panel: int) -> np.ndarray:
        scores = below_shortlist(self.z.chunk(strip, panel))
        rows, columns = as_slice(self.grid.strip(strip)), as_slice(self.grid.panel(panel))
        listed = self.listed[rows, columns].tocoo()
        scores[listed.coords] = listed.data
        return scores


def direct(run: Run, runner: Runner) -> Score:
    a, b, scores = shortlisted_scores(find_evidence(run, runner))
    kept, genes = scores > 0, run.grid.genes
    listed = sparse.csr_array((scores[kept], (a[kept], b[kept])), (genes, genes))
    return Score(_DirectMatrix(run.objects, run.grid, "direct", z=run.matrix("z"), listed=listed))
