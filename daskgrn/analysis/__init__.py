"""What a network says: communities, hubs, assortativity, and how two networks differ."""

from daskgrn.analysis.comparison import Comparison, compare
from daskgrn.analysis.labels import match_labels
from daskgrn.analysis.mixing import Assortativity, assortativity, assortativity_curve
from daskgrn.analysis.structure import communities, hubs

__all__ = [
    "Assortativity",
    "Comparison",
    "assortativity",
    "assortativity_curve",
    "communities",
    "compare",
    "hubs",
    "match_labels",
]
