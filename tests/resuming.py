"""Small inputs, and ways to compare runs."""

import numpy as np

from daskgrn.store.grid import Grid

SCORES = ("mi", "puc", "pidc", "clr", "z", "sign")


def counts(genes=60, cells=400, seed=0):
    """Cells x genes, with a few shared programmes and uneven depth."""
    rng = np.random.default_rng(seed)
    programmes = rng.gamma(2, 0.5, (cells, max(1, genes // 4)))
    means = rng.lognormal(0, 1, genes) * programmes[:, np.arange(genes) % programmes.shape[1]]
    return rng.poisson(means * rng.lognormal(0, 0.3, (cells, 1))).astype(np.float64)


def matrices(network, names=SCORES):
    return {name: network.scores[name].to_numpy() for name in names}


def assert_identical(one, other):
    assert list(one.genes) == list(other.genes)
    for name, values in matrices(one).items():
        np.testing.assert_array_equal(values, other.scores[name], err_msg=name)


def use_small_blocks(monkeypatch, strip=8, panel=16, cells=150):
    """Give a small input several strips, panels and blocks of cells."""

    def fit(detected, all_cells):
        return Grid(len(detected), all_cells, strip, panel, cells)

    monkeypatch.setattr(Grid, "fit", fit)
