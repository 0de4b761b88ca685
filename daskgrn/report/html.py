"""The report: one HTML file that needs no network and no server."""

from __future__ import annotations

import base64
import io
import os
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from daskgrn.analysis import assortativity, hubs, match_labels
from daskgrn.analysis.labels import Labels, MatchedLabels
from daskgrn.errors import InputError
from daskgrn.groups import one_network
from daskgrn.io.atomic import replacing
from daskgrn.io.names import some
from daskgrn.report.assortativity_plots import (
    plot_assortativity_heatmap,
    plot_assortativity_histogram,
)
from daskgrn.report.content import page_data, shortlist
from daskgrn.report.score_plots import plot_fit
from daskgrn.report.style import GREY, group_colours
from daskgrn.version import __version__

if TYPE_CHECKING:
    from daskgrn.network import Network

# pyvis is installed for this file alone, which starts with its licence notice.
VIS_NETWORK = "pyvis/lib/vis-9.1.2/vis-network.min.js"
MOST_COMMUNITIES = 16
MOST_HUBS = 15


def write_report(
    network: Network,
    path: str | os.PathLike[str],
    *,
    labels: Labels | None = None,
    score: str | None = None,
    title: str = "Gene network",
) -> None:
    """Write the summary, the fit, an interactive network and an edge table to one HTML file.

    `labels` colour the genes and add their assortativity. The slider is a threshold on `score`:
    by default the posterior, or PIDC in a run that has none.

    >>> import daskgrn, tempfile
    >>> network = daskgrn.infer(np.random.default_rng(0).poisson(2, (200, 12)))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(network, f"{folder}/report.html")
    """
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write {path}: a report is a web page; name a .html file")
    network = one_network(network, None, "groups[label]")
    matched = None if labels is None else match_labels(labels, network)
    chosen = shortlist(network, score)
    passing = chosen.edges[: chosen.passing]
    genes = hubs(passing, top=None)
    community = genes.set_index("gene")["community"]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("daskgrn.report", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters["count"] = "{:,}".format
    page = templates.get_template("report.html").render(
        title=title,
        version=__version__,
        network=network,
        chosen=chosen,
        linked_genes=len(genes),
        hubs=genes[:MOST_HUBS].to_dict("records"),
        community_count=community.nunique(),
        communities=_communities(genes),
        fit_picture=network.fit and _picture(plot_fit, network, 6.4, 3.8),
        labelled=matched and _labelled(passing, matched),
        data=page_data(network, chosen, community, matched),
        library=Path(str(distribution("pyvis").locate_file(VIS_NETWORK))).read_text("utf-8"),
    )
    with replacing(path) as temporary:
        Path(temporary).write_text(page, encoding="utf-8")


def _communities(genes: pd.DataFrame) -> list[dict[str, Any]]:
    colours = group_colours(genes["community"])
    members = genes[genes["community"] <= MOST_COMMUNITIES].groupby("community")["gene"]
    return [
        {"number": number, "colour": colours.get(number, GREY), "genes": names.tolist()}
        for number, names in members
    ]


def _labelled(edges: pd.DataFrame, labels: MatchedLabels) -> dict[str, Any]:
    section: dict[str, Any] = {
        "genes": len(labels.by_gene),
        "unmatched": labels.unmatched and some(labels.unmatched, 20),
        "result": None,
    }
    known = edges[["gene_a", "gene_b"]].isin(list(labels.by_gene.index)).all(axis=1)
    result = assortativity(edges[known], labels.by_gene)
    if not np.isnan(result.value):
        section["result"] = result
        section["heatmap"] = _picture(plot_assortativity_heatmap, result, 6.2, 5)
        section["histogram"] = _picture(plot_assortativity_histogram, result, 5.4, 3.6)
    return section


def _picture(plot: Callable[..., Axes], subject: Any, width: float, height: float) -> str:
    figure = Figure(figsize=(width, height))
    plot(subject, ax=figure.subplots())
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=150, bbox_inches="tight")
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
