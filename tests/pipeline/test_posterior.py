"""The posterior stage, priors and refits, through the API and the command line."""

import os
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import daskgrn
from daskgrn import InputError, bayes
from daskgrn.cli.main import main
from daskgrn.errors import StoreError
from tests import runs

NAMES = [f"Gata{index}" for index in range(60)]
DATA = pd.DataFrame(runs.counts(60, 400), columns=NAMES)
PAIRS = pd.DataFrame(np.array(NAMES)[np.transpose(np.triu_indices(60, 1))], columns=["a", "b"])


@pytest.fixture
def store(tmp_path, monkeypatch):
    runs.use_small_blocks(monkeypatch, strip=16, panel=32)
    monkeypatch.chdir(tmp_path)
    daskgrn.infer(DATA, "run.zarr")
    return "run.zarr"


@pytest.fixture
def network(store):
    return daskgrn.open(store)


def weights_of(network):
    table = network.pairs(PAIRS["a"], PAIRS["b"])
    return table["prior_weight"].to_numpy()


def write(name, text):
    with open(name, "w", newline="") as file:
        file.write(text)
    return name


def summary_counts(network):
    line = network.summary().splitlines()[-1].partition("Without")[0]
    return [int(count.replace(",", "")) for count in re.findall(r"([\d,]+) at", line)]


@pytest.mark.parametrize(("statistic", "family"), [("mi", "gamma"), ("puc", "normal")])
def test_the_blocked_fit_is_the_fit_of_the_whole_array(network, statistic, family):
    options = {"null_bins": 12, "null_fraction": 0.85, "pi0": "estimate"}
    edges = network.refit(statistic=statistic, **options).edges(all=True)
    expected = bayes.fit(edges[statistic], family=family, **options)
    assert network.fit.parameters == pytest.approx(expected.parameters, rel=0.02)
    np.testing.assert_allclose(edges["posterior"], expected.posterior(edges[statistic]), atol=0.03)


def test_q_values_are_benjamini_hochberg_against_the_standard_normal(network):
    edges = network.edges(all=True).query("z < 5")
    everything = network.edges(all=True)
    expected = stats.false_discovery_control(stats.norm.sf(everything["z"].astype(float)))
    np.testing.assert_allclose(edges["q_value"], expected[edges.index], rtol=0.05)


@pytest.fixture(params=[None, 1.5, 8, -3])
def fused(network, request):
    prior = PAIRS.sample(300, random_state=0).assign(value=[1, 1, -1] * 100)
    return network if request.param is None else network.refit(prior=(prior, request.param))


def test_thresholds_and_the_summary_agree_with_the_full_table(fused):
    everything = fused.edges(all=True, score="posterior")
    assert everything["posterior"].is_monotonic_decreasing
    for threshold, count in zip((0.9, 0.95, 0.99), summary_counts(fused), strict=True):
        found = fused.edges(min_posterior=threshold, score="posterior")
        assert 0 < len(found) == count == (everything["posterior"] >= threshold).sum()
        pd.testing.assert_frame_equal(found, everything.head(count))
    pd.testing.assert_frame_equal(fused.edges(top=70, score="posterior"), everything.head(70))
    a, b = (pd.Index(NAMES).get_indexer(everything[end]) for end in ("gene_a", "gene_b"))
    np.testing.assert_array_equal(fused.scores["posterior"].values[b, a], everything["posterior"])


def test_fdr_gives_the_longest_list_whose_mean_local_fdr_is_low_enough(fused):
    everything = fused.edges(all=True, score="posterior")
    means = (1 - everything["posterior"].astype(float)).expanding().mean()
    found = fused.edges(fdr=0.05, score="posterior")
    pd.testing.assert_frame_equal(found, everything[means <= 0.05])


def test_priors_follow_equation_6_and_rank_the_edges(network):
    before = network.pairs(PAIRS["a"], PAIRS["b"])
    signed = PAIRS.head(200).assign(value=np.resize([1, -1, 0.5, 0], 200))
    network.refit(prior=[(signed, 2), PAIRS[100:300]])
    weights = np.zeros(len(PAIRS))
    weights[:200] += 2 * signed["value"]
    weights[100:300] += 1
    pi0 = np.exp(2.2) / (np.exp(2.2) + np.exp(weights))
    after = network.pairs(PAIRS["a"], PAIRS["b"])
    expected = np.clip(1 - pi0 * network.fit.density_ratio(after["z"]), 0, 1)
    np.testing.assert_allclose(after["posterior"], expected, atol=0.005)
    np.testing.assert_allclose(after["prior"], 1 - pi0, atol=3e-4)
    np.testing.assert_array_equal(after["posterior_without_priors"], before["posterior"])
    np.testing.assert_array_equal(after["posterior"][300:], before["posterior"][300:])
    assert network.edges().attrs["score"] == "posterior"
    assert "prior" not in network.refit().edges()


@pytest.mark.parametrize(
    "text",
    [
        "Gata0\tGata1\nGata0\tGata3\n",
        "TF,target\r\nGATA1,gata0\r\nGata0,Gata1\r\n\r\nGata3,Gata0\r\nSox2,Gata0\r\nGata2,Gata2\r\n",
        "Gata0 Gata1 1\nGata1 Gata0 0\nGata0 Gata3 +1\nGata0 Gata2 1\nGata2 Gata0 -1\n",
        "Gene1,Gene2,Type\nGata0,Gata1,+\nGata0,Gata3,-\n",
        "TF,Target,PMID\nGata0,Gata1,16153702\nGata0,Gata3,18555785\n",
        "Gata0 Gata1 999\nGata0 Gata3 400\n",
        "tf,target,mor\nGata0,Gata1,1\nGata0,Gata3,-1\n",
        "from,to,known\nGata0,Gata1,TRUE\nGata0,Gata2,FALSE\nGata0,Gata3,TRUE\n",
    ],
)
def test_edge_lists_as_people_write_them_mean_the_same(network, text):
    network.refit(prior=write("prior.txt", text) + ":2.5")
    assert weights_of(network).tolist() == [2.5, 0, 2.5] + [0] * (len(PAIRS) - 3)
    assert "2 edges matched" in network.summary()


@pytest.mark.parametrize("heading", [None, "importance", "EdgeWeight", "weight", "p_value"])
def test_a_ranked_file_gives_its_top_and_bottom_five_percent(network, heading):
    ranks = np.random.default_rng(0).permutation(1770)
    table = PAIRS.set_axis(["TF", "target"], axis=1)
    table[heading or "x"] = (1770 - ranks if heading == "p_value" else ranks) / 1770
    table.to_csv("ranked.csv", index=False, header=bool(heading))
    expected = 1 * (ranks >= 1770 - 88) - (ranks < 88)
    np.testing.assert_array_equal(weights_of(network.refit(prior="ranked.csv")), expected)
    as_given = weights_of(network.refit(prior="ranked.csv:2:signed"))
    np.testing.assert_allclose(as_given, 2 * table.iloc[:, 2], rtol=1e-6)


@pytest.mark.parametrize("context", ["gamma", "gaussian"])
def test_a_run_as_a_prior_is_its_table_of_edges(network, context):
    data = DATA.iloc[:200, ::-1].rename(columns=str.upper)
    other = daskgrn.infer(data, "other.zarr", context=context)
    expected = weights_of(network.refit(prior=other.edges(all=True)))
    assert (expected == 1).sum() == (expected == -1).sum() == 88
    for source in (other, "other.zarr", {"other.zarr": 1}):
        np.testing.assert_array_equal(weights_of(network.refit(prior=source)), expected)


@pytest.mark.parametrize(("heading", "low"), [("combined_score", 700), ("n_references", 1)])
def test_numbers_that_annotate_known_edges_are_ignored(network, heading, low):
    known = PAIRS[::30].assign(**{heading: low + np.arange(59) % (low // 4 + 8)})
    assert weights_of(network.refit(prior=known)).tolist() == ([1] + [0] * 29) * 59
    assert f"to use its column {heading}" in network.summary()


def test_a_cytoscape_network_is_an_edge_list(network):
    network.refit(prior=write("prior.sif", "Gata0 pp Gata1\nGata3 pd Gata0\n"))
    assert np.flatnonzero(weights_of(network)).tolist() == [0, 2]


@pytest.mark.parametrize(("cells", "genes"), [(600, 30), (600, 50), (1200, 50), (1200, 60)])
def test_a_null_that_takes_in_the_strongest_pair_is_never_reported(shared_data, cells, genes):
    data = shared_data / "pbmc3k" / "hg19"
    network = daskgrn.infer(data, cells=np.arange(2700) < cells, top_genes=genes)
    best = network.edges(score="z", top=1).iloc[0]
    assert best.z > 15
    assert best.posterior >= 0.9 or "use more genes" in network.summary()
    assert len(network.edges())


def test_the_last_of_a_networks_best_edges_is_no_evidence_against(network):
    assert set(weights_of(network.refit(prior=network.edges(top=60)))) == {0, 1}


def test_the_summary_gives_enrichment_and_warns_of_an_overpowering_weight(network):
    best = network.edges(top=10, score="z")[["gene_a", "gene_b"]]
    fold = len(PAIRS) / len(network.edges(min_posterior=0.9))
    assert f"Enrichment {fold:.1f}-fold" in network.refit(prior=(best, 4)).summary()
    assert "no evidence" not in network.summary()
    assert "10 edges reach 0.9 with no evidence" in network.refit(prior=[(best, 3)] * 2).summary()


def test_a_prior_that_matches_nothing_fails_before_anything_is_stored(tmp_path):
    prior = pd.DataFrame({"TF": ["Sox2"], "target": ["Nanog"]})
    with pytest.raises(InputError, match=r"Sox2, Nanog.*Gata0"):
        daskgrn.infer(DATA, tmp_path / "run.zarr", prior=prior)
    assert not (tmp_path / "run.zarr").exists()


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["--prior", "absent.tsv:2"], "absent.tsv does not exist"),
        (["--prior", "prior.tsv:heavy"], "give a number"),
        (["--prior", "prior.tsv:nan"], "give a number"),
        (["--prior", "prior.tsv:ranked"], "no column of scores"),
        (["--prior", "."], "not a daskgrn run"),
        (["--pi0", "90"], "--pi0"),
        (["--null-fraction", "0.001"], "earlier fit is kept"),
    ],
)
def test_a_mistake_is_one_line_and_keeps_the_earlier_fit(store, capsys, arguments, why):
    write("prior.tsv", "Gata0\tGata1\n")
    before = daskgrn.open(store).summary()
    assert main(["posterior", store, *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert why in line
    assert daskgrn.open(store).summary() == before


def test_a_refit_writes_one_object_and_equals_a_run_with_the_same_options(store, capsys):
    def stamps():
        paths = (os.path.join(at, name) for at, _, names in os.walk(store) for name in names)
        return {(path, os.stat(path).st_ino) for path in paths}

    before, prior = stamps(), write("a:b.tsv", "Gata0\tGata1\n") + ":2"
    assert main(["posterior", store, "--statistic", "MI", "--prior", prior]) == 0
    assert "Posterior from mi: gamma null" in capsys.readouterr().err
    assert [os.path.basename(path) for path, _ in stamps() - before] == ["posterior"]
    fresh = daskgrn.infer(DATA, statistic="mi", prior=prior)
    pd.testing.assert_frame_equal(daskgrn.open(store).edges(all=True), fresh.edges(all=True))


def fail_to_replace(monkeypatch, error):
    def replace(*_):
        raise error

    monkeypatch.setattr(os, "replace", replace)


def test_an_interrupted_refit_leaves_the_earlier_fit_whole(network, store, monkeypatch):
    before = network.edges(all=True)
    fail_to_replace(monkeypatch, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        network.refit(statistic="mi", prior=PAIRS.head(50))
    pd.testing.assert_frame_equal(daskgrn.open(store).edges(all=True), before)


def test_a_run_that_cannot_be_written_is_refitted_in_memory(network, store, monkeypatch):
    fail_to_replace(monkeypatch, PermissionError(13, "Permission denied"))
    assert network.refit(statistic="mi").statistic == "mi"
    assert "Permission denied" in network.unsaved
    assert daskgrn.open(store).statistic == "z"
    assert main(["posterior", store, "--statistic", "mi"]) == 2


def test_a_refit_never_lands_in_a_run_that_replaced_its_own(network, store):
    daskgrn.infer(DATA.head(300), store, overwrite=True)
    with pytest.raises(StoreError, match="overwritten"):
        network.refit(statistic="mi")


def test_the_command_refits_every_group(tmp_path):
    labels = pd.DataFrame({"half": ["x", "y"] * 200})
    daskgrn.infer(DATA, tmp_path / "g.zarr", cell_metadata=labels, group_by="half")
    assert main(["posterior", str(tmp_path / "g.zarr"), "--pi0", "0.8"]) == 0
    assert [group.fit.pi0 for group in daskgrn.open(tmp_path / "g.zarr").values()] == [0.8, 0.8]


def test_too_few_pairs_leave_the_scores_and_say_why_there_is_no_posterior():
    network = daskgrn.infer(DATA.iloc[:, :8], prior=PAIRS.head(3))
    assert network.fit is None
    assert re.search("too few pairs.*priors are unused", network.summary(), re.S)
    edges = network.edges(all=True)
    assert edges["posterior"].isna().all()
    assert edges["pidc"].notna().all()
    with pytest.raises(InputError, match="too few pairs"):
        network.edges(min_posterior=0.9)
