import numpy as np
import pandas as pd
import pytest

import daskgrn

ODD_NAMES = [
    "<img src=x onerror=window.ran=1>",
    "</script><script>window.ran=1</script>",
    "<!--<script>",
    "=1+1",
    r"$\notacommand$",
    "{{ 7 * 7 }}",
    "__proto__",
    "_lead",
    "Naïve & 'quoted\"",
    "NA",
]


@pytest.fixture(scope="session")
def odd_names():
    return ODD_NAMES


@pytest.fixture(scope="session")
def run_path(tmp_path_factory):
    """Three programmes of ten genes, the first with odd names, and fifty independent genes."""
    rng = np.random.default_rng(0)
    rates = np.ones((400, 80))
    rates[:, :30] = np.repeat(rng.gamma(2, 1, (400, 3)), 10, axis=1)
    counts = rng.poisson(rates * np.tile(np.linspace(0.3, 2, 10), 8))
    names = [*ODD_NAMES, *(f"Gene{number}" for number in range(10, 80))]
    path = tmp_path_factory.mktemp("run") / "run.zarr"
    daskgrn.infer(pd.DataFrame(counts, columns=names), store=path, adjust="none")
    return path


@pytest.fixture(scope="session")
def network(run_path):
    return daskgrn.open(run_path)


@pytest.fixture(scope="session")
def labels(network):
    """Each programme's genes, under labels that are as odd as the names."""
    return pd.Series(np.repeat([ODD_NAMES[0], ODD_NAMES[4], "_third"], 10), network.genes[:30])


@pytest.fixture(scope="session")
def without_posterior():
    network = daskgrn.infer(np.random.default_rng(0).poisson(2, (200, 12)))
    assert network.fit is None
    return network


@pytest.fixture(scope="session")
def without_edges():
    network = daskgrn.infer(np.random.default_rng(1).poisson(2, (400, 60)), adjust="none")
    assert network.fit
    assert network.edges().empty
    return network
