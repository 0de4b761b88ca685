"""Where genes go in a picture: each community fills a disc, and linked discs lie close.

One force layout of a whole transcriptome is slow and gives a hairball. Distances are in units
of the room that one gene needs.
"""

import numpy as np
import pandas as pd

from daskgrn.analysis.graph import Graph, seeded_igraph

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
MOST_GENES = 1500  # more are dust on a screen
GAP = 0.9
LINKS_PER_GENE = 4
WEAK_PULL = 0.1


def layout(graph: Graph, community: pd.Series, seed: int = 0) -> np.ndarray:
    """Each gene's x and y. Edges come best first. A gene without a community joins its best
    partner's, at the rim."""
    known = community.reindex(graph.genes).fillna(0).to_numpy(dtype=int)
    disc = np.unique(_adopt(known, graph.ends), return_inverse=True)[1]
    ends_disc = disc[graph.ends]
    crossing = ends_disc[:, 0] != ends_disc[:, 1]
    inner = graph.ends[~crossing]
    inner = inner[turns(inner) < LINKS_PER_GENE]  # the rest only pull everything together
    links = pd.Series(disc[inner[:, 0]]).groupby(disc[inner[:, 0]]).indices
    position = np.zeros((len(disc), 2))
    with seeded_igraph(seed):
        for number, members in pd.Series(disc).groupby(disc).indices.items():
            ends = np.searchsorted(members, inner[links.get(number, [])])
            position[members] = _fill_disc(ends, known[members] > 0)
    return position + _pack(_radius(np.bincount(disc)), ends_disc[crossing])[disc]


def turns(ends: np.ndarray) -> np.ndarray:
    """For each edge, 0 if it is either gene's first, 1 if it is either gene's second, and so on."""
    genes = pd.Series(ends.ravel())
    return genes.groupby(genes).cumcount().to_numpy().reshape(-1, 2).min(axis=1)


def _sunflower(count: int) -> np.ndarray:
    """Points that fill a disc evenly, from the centre outwards."""
    step = np.arange(count) + 0.5
    angle = step * GOLDEN_ANGLE
    return _radius(step)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])


def _radius(genes: np.ndarray) -> np.ndarray:
    return np.sqrt(genes / np.pi)


def _adopt(known: np.ndarray, ends: np.ndarray) -> np.ndarray:
    group = known.tolist()
    unused = max(group, default=0) + 1
    for a, b in ends[(known[ends] == 0).any(axis=1)].tolist():
        if not group[a] and not group[b]:
            group[a] = unused
            unused += 1
        group[a], group[b] = group[a] or group[b], group[b] or group[a]
    return np.array(group, dtype=int)


def _fill_disc(ends: np.ndarray, is_member: np.ndarray) -> np.ndarray:
    """A force layout, whose genes then take the nearest free seats of a sunflower."""
    import igraph

    count = len(is_member)
    seats = _sunflower(count)
    if count > 3:
        forces = igraph.Graph(count, ends.tolist()).layout_fruchterman_reingold(
            weights=np.where(is_member[ends].all(axis=1), 1, WEAK_PULL).tolist(),
            seed=seats.tolist(),
            niter=int(np.clip(40_000 / count, 30, 300)),
        )
        wanted = np.array(forces.coords) @ [1, 1j]
        wanted -= np.median(wanted.real) + 1j * np.median(wanted.imag)
        outwards = np.lexsort([np.abs(wanted), ~is_member])
        taken = np.empty_like(seats)
        # Ring by ring, genes and seats pair off in order of angle.
        rings = np.floor(_radius(np.arange(count)) + 0.2)
        seat_order = np.lexsort([np.arctan2(seats[:, 1], seats[:, 0]), rings])
        taken[outwards[np.lexsort([np.angle(wanted[outwards]), rings])]] = seats[seat_order]
        seats = taken
    return seats - seats.mean(axis=0)


def _pack(radii: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Largest first, each disc takes the free spot nearest the middle, on the side of its links."""
    radii = radii + GAP / 2
    spots = _sunflower(6000) @ [1, 1j]
    spots *= 2.5 * np.sqrt(np.sum(radii**2)) / np.abs(spots[-1])
    room = np.full(len(spots), np.inf)
    centres = np.full(len(radii), np.nan, dtype=complex)
    both_ways = np.concatenate([links, links[:, ::-1]])
    partners = pd.Series(both_ways[:, 1]).groupby(both_ways[:, 0]).indices
    placed: list[int] = []
    for disc in np.argsort(-radii, kind="stable"):
        linked = centres[both_ways[partners.get(disc, []), 1]]
        linked = linked[~np.isnan(linked)]
        middle = np.average(centres[placed], weights=radii[placed] ** 2) if placed else 0
        offset = spots - ((2 * middle + linked.mean()) / 3 if len(linked) else middle)
        distance = np.hypot(offset.real, 1.2 * offset.imag)  # pictures are wider than tall
        overlap = np.maximum(radii[disc] - room, 0)
        centres[disc] = spots[np.argmin(distance + 1e6 * overlap)]
        room = np.minimum(room, np.abs(spots - centres[disc]) - radii[disc])
        placed.append(disc)
    return np.column_stack([centres.real, centres.imag])
