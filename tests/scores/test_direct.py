import numpy as np
import pytest
from scipy import sparse

from daskgrn.scores import direct
from daskgrn.scores.terms import fit_terms, terms_of
from tests import literal_direct


def scores(values, z, strata, block_size=1000):
    matrix, genes = sparse.csr_array(values), len(values)
    curves, means = fit_terms(matrix, strata)
    shortlist = direct.Shortlist(genes, genes)
    shortlist.offer(np.where(np.eye(genes), np.nan, z), 0)
    blocks = (slice(at, at + block_size) for at in range(0, len(strata), block_size))
    evidence = direct.weigh_partners(
        np.arange(genes),
        shortlist.partners,
        direct.background_genes(curves["variance"]),
        (terms_of(matrix[:, block], strata[block], curves, means) for block in blocks),
    )
    a, b, score = direct.shortlisted_scores(evidence)
    return dict(zip(zip(a.tolist(), b.tolist(), strict=True), score.tolist(), strict=True))


def example(kind, genes=24, cells=700):
    rng = np.random.default_rng(genes)
    signal = rng.normal(size=(genes, 3)) @ rng.normal(size=(3, cells)) / 2
    signal += rng.normal(size=signal.shape)
    counts = rng.poisson(np.exp(signal + rng.uniform(-5, 1, (genes, 1))))
    values = {
        "counts": counts,
        "binary": counts > 0,
        "dense": np.exp(signal),
        "offset": 1000 + signal,
        "negative": np.where(abs(signal) > 0.5, signal, 0),
    }[kind].astype(float)
    return values, abs(np.corrcoef(values)).astype(np.float32)


@pytest.mark.parametrize("groups", [1, 9])
@pytest.mark.parametrize("kind", ["counts", "binary", "dense", "offset", "negative"])
def test_scores_equal_the_literal_form(kind, groups, monkeypatch):
    monkeypatch.setattr(direct, "PARTNERS", 10)
    monkeypatch.setattr(direct, "BACKGROUND", 15)
    values, z = example(kind)
    strata = np.arange(700, dtype=np.int32) % groups
    expected = literal_direct.direct(values, z, strata, partners=10, background=15)
    assert len(expected) < 24 * 23 / 2
    assert scores(values, z, strata) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("genes", [2, 3, 8, 9])
def test_few_genes_equal_the_literal_form(genes):
    values, z = example("dense", genes)
    strata = np.zeros(700, np.int32)
    expected = literal_direct.direct(values, z, strata)
    assert scores(values, z, strata) == pytest.approx(expected, abs=1e-3)


def test_blocks_of_cells_that_cut_across_strata_add_up():
    values, z = example("counts", genes=45)
    strata = np.arange(700) // 40
    expected = literal_direct.direct(values, z, strata)
    assert scores(values, z, strata, block_size=61) == pytest.approx(expected, abs=1e-3)


def test_shortlist_is_the_same_from_transposed_pieces_and_breaks_ties_by_gene_order():
    z = np.random.default_rng(0).integers(0, 9, (5, 300)).astype(np.float32)
    shortlist = direct.Shortlist(5, 301)
    shortlist.offer(z[:, :170].T, 0, transposed=True)
    shortlist.offer(z[:, 170:], 170)
    assert shortlist.partners.tolist() == np.argsort(-z, kind="stable")[:, :100].tolist()


def test_a_gene_that_the_strata_explain_depends_on_nothing():
    values, z = example("dense")
    strata = np.arange(700, dtype=np.int32) % 3
    values[0], values[1] = 0.1 * strata, 0.7 + strata
    assert scores(values, z, strata)[0, 1] == 0


def test_a_chance_meeting_of_rare_genes_ranks_below_a_modest_dependence():
    rng = np.random.default_rng(0)
    values = rng.poisson(1.0, (60, 2000)).astype(float)
    values[1] += rng.binomial(values[0].astype(int), 0.25)
    values[2:4] = 0
    values[2, [0, 1, 2]] = values[3, [0, 1, 3]] = 1
    z = np.corrcoef(values).astype(np.float32)
    found = scores(values, z, np.zeros(2000, np.int32))
    assert z[2, 3] > 2 * z[0, 1]
    assert found[0, 1] > found[2, 3]
