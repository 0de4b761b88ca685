import io
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist

from daskgrn import InputError, report
from daskgrn.analysis import assortativity, assortativity_curve, communities
from daskgrn.analysis.graph import Graph
from daskgrn.report.layout import layout


@pytest.fixture
def ax():
    return Figure(figsize=(9, 6)).subplots()


def texts(ax):
    """What a reader sees. A formula would come out as separate glyphs, or fail to parse."""

    picture = io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture, format="svg")
    elements = ElementTree.fromstring(picture.getvalue()).findall(".//{*}text")
    return [element.text.strip() for element in elements]


def test_the_network_draws_every_edge_and_colours_by_label(network, labels, ax):
    report.plot_network(network, labels=labels, ax=ax)
    lines, dots = ax.collections
    assert len(lines.get_segments()) == len(network.edges())
    assert len(dots.get_offsets()) == len(communities(network))
    assert set(labels) <= set(texts(ax))


def test_a_large_network_says_what_it_leaves_out(ax):
    edges = pd.DataFrame(nx.barabasi_albert_graph(1600, 4, seed=0).edges).astype(str)
    report.plot_network(edges.set_axis(["gene_a", "gene_b"], axis=1), ax=ax)
    assert ax.get_title() == "1,600 genes, 6,384 edges (drawn: 1,500 and 4,000)"


def test_the_layout_is_seeded_and_keeps_genes_and_communities_apart():
    planted = nx.random_partition_graph([60, 30, 10, *[2] * 20], 0.9, 0.002, seed=0)
    edges = pd.DataFrame(planted.edges, columns=["gene_a", "gene_b"]).astype(str)
    graph, community = Graph.of(edges), communities(edges)
    position = layout(graph, community)
    assert np.array_equal(position, layout(graph, community))
    assert pdist(position).min() > 0.6
    assert pdist(position[community == 2]).max() < pdist(position).max() / 2


def test_the_neighbourhood_names_each_partner_as_text(network, odd_names, ax):
    report.plot_neighbourhood(network, "na", ax=ax)
    partners = network.edges(around=["NA"])["gene_b"]
    assert odd_names[4] in set(partners)
    assert {"NA", *partners} <= set(texts(ax))
    with pytest.raises(InputError, match="Nanog"):
        report.plot_neighbourhood(network, "Nanog", ax=ax)


def test_the_fit_shows_the_fdr_that_edges_use(network, ax):
    report.plot_fit(network, ax=ax)
    z, fdr = ax.figure.axes[1].lines[0].get_data()
    edges = network.edges(top=300).query(f"z < {z[-1]}")
    np.testing.assert_allclose(np.interp(edges["z"], z, fdr), 1 - edges["posterior"], atol=0.03)


def test_two_contexts_add_up_to_pidc(network, odd_names):
    genes = [odd_names[4], "Gene50"]
    pair = network.pairs(genes[:1], genes[1:]).iloc[0]
    halves = []
    for gene in genes:
        ax = report.plot_context(network, gene, ax=Figure().subplots())
        assert f"PUC with {gene}" in texts(ax)
        halves.append(np.interp(pair["puc"], *ax.figure.axes[1].lines[0].get_data()))
    assert sum(halves) == pytest.approx(pair["pidc"], abs=1e-3)


def test_joint_bins_give_the_pairs_mutual_information(network, odd_names, ax):
    genes = odd_names[4], "NA"
    report.plot_joint_bins(network, *genes, ax=ax)
    counts = np.array([int(text.get_text()) for text in ax.texts])
    p = counts.reshape(ax.images[0].get_array().shape) / network.cells
    independent = np.outer(p.sum(axis=1), p.sum(axis=0))
    mi = np.sum(p[p > 0] * np.log2(p[p > 0] / independent[p > 0]))
    assert mi == pytest.approx(network.pairs(*genes)["mi"][0], rel=1e-5)
    assert set(genes) <= set(texts(ax))


def test_assortativity_pictures_show_the_result(network, labels, odd_names):
    result = assortativity(network, labels)
    heatmap, histogram, curves = Figure().subplots(1, 3)
    report.plot_assortativity_heatmap(result, ax=heatmap)
    report.plot_assortativity_histogram(result, ax=histogram)
    curve = assortativity_curve(network, labels)
    report.plot_assortativity_curve({odd_names[4] * 2: curve}, ax=curves)
    assert np.array_equal(heatmap.images[0].get_array().diagonal(), result.by_group.assortativity)
    assert sum(bar.get_height() for bar in histogram.patches) == 100
    assert histogram.lines[0].get_xdata()[0] == result.value
    assert np.array_equal(curves.lines[0].get_ydata(), curve["assortativity"])
    assert {*labels, odd_names[4] * 2} <= set(texts(heatmap))


def test_pictures_of_nothing_say_so(without_edges, without_posterior):
    gene = without_edges.genes[0]
    nothing = assortativity(without_edges, {gene: "one"})
    axes = Figure().subplots(1, 4)
    report.plot_network(without_edges, ax=axes[0])
    report.plot_neighbourhood(without_edges, gene, ax=axes[1])
    report.plot_assortativity_heatmap(nothing, ax=axes[2])
    report.plot_assortativity_histogram(nothing, ax=axes[3])
    assert all("no " in ax.texts[0].get_text().lower() for ax in axes)
    with pytest.raises(InputError, match="no posterior"):
        report.plot_fit(without_posterior)
