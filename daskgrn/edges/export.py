"""Edges as files: which format, what it selects by default, and what is written."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from daskgrn.edges.directed import directed_batches
from daskgrn.edges.selection import Selection, select_in_each
from daskgrn.errors import InputError
from daskgrn.io import writers
from daskgrn.io.atomic import output
from daskgrn.io.location import Location
from daskgrn.io.names import as_names
from daskgrn.options import FORMATS, Query, flag
from daskgrn.version import __version__

if TYPE_CHECKING:
    from daskgrn.network import Network

_TABLES = ("tsv", "csv", "parquet")
_SUFFIXES = {".csv": "csv", ".parquet": "parquet", ".pq": "parquet", ".graphml": "graphml"}
_OTHER_PROGRAMS_SUFFIXES = (".xlsx", ".xls", ".json", ".gml", ".gexf", ".sif", ".h5ad", ".feather")
_PYSCENIC_REGULATORS = 50  # the most that its modules take for one target


def export(
    source: "Network | Mapping[str, Network]",
    path: str | os.PathLike[str] | None,
    format: str | None,
    query: Query,
    say: Callable[[str], None] = lambda _: None,
) -> None:
    """Write a network's edges, or each group's, to a file or to standard output."""
    suffix = "" if path is None else Location(os.path.abspath(path)).suffix
    format = _choose_format(format, suffix)
    networks = dict(source) if isinstance(source, Mapping) else {None: source}
    if None not in networks and format not in _TABLES:
        labels = ", ".join(map(str, networks))
        raise InputError(f"--format {format} holds one network; choose --group from {labels}.")
    for network in networks.values():
        refuse_replacing_input(network, path)
    query = _with_default_selection(query, format, say)
    options = {field.name: getattr(query, field.name) for field in fields(query)}
    with output(path) as stream:  # first, so that a bad path fails before any work
        selections = select_in_each(networks, options, say)
        for note in dict.fromkeys(note for each in selections.values() for note in each.notes):
            say(note)
        if format == "parquet":
            rows = writers.write_parquet(_table(selections), stream, _about(networks, selections))
        elif format in _TABLES:
            separator = "," if format == "csv" else "\t"
            rows = writers.write_delimited(_table(selections), stream, separator)
        else:
            rows = _write_for_tool(selections[None], stream, format, suffix)
    if not rows:
        say("No edge passes this selection; for the best ones anyway, use --top N.")
    elif path is not None:
        say(f"Wrote {rows:,} row{'s' * (rows > 1)} to {Path(path).name} ({format}).")


def refuse_replacing_input(network: "Network", path: str | os.PathLike[str] | None) -> None:
    """Stop at a file that exists under the name of the run's input, whose folder is not stored."""
    file = Path(path or "").expanduser()
    if file.is_file() and f" file {file.name}: " in network.summary().partition("\n")[0]:
        raise InputError(f"That would replace the run's input {path}; name another file.")


def _choose_format(format: str | None, suffix: str) -> str:
    if format is None and suffix in _OTHER_PROGRAMS_SUFFIXES:
        raise InputError(f"Cannot write {suffix} files; use .tsv, .csv, .parquet or .graphml.")
    format = (format or _SUFFIXES.get(suffix, "tsv")).lower()
    if format not in FORMATS:
        raise InputError(f"There is no format {format!r}; choose {', '.join(FORMATS)}.")
    return format


def _with_default_selection(query: Query, format: str, say: Callable[[str], None]) -> Query:
    if format == "matrix":
        for field in fields(query):
            applies = field.name in ("score", "tolerance", "among", "all")
            if not applies and getattr(query, field.name) is not None:
                raise InputError(f"--format matrix holds every pair; leave out {flag(field.name)}.")
        return replace(query, all=True)
    if format == "pyscenic" and query.regulators is None:
        say("Every gene counts as a regulator; give pySCENIC's list of TFs with --regulators.")
    if query.selects:
        return query
    if format == "pyscenic":
        say(f"Each target's best {_PYSCENIC_REGULATORS} regulators. For others, use --per-gene K.")
        return replace(query, per_gene=_PYSCENIC_REGULATORS)
    if format in ("beeline", "networkinference"):
        say("Every pair, as that tool expects. For fewer, use --top N.")
        return replace(query, all=True)
    return query


def _write_for_tool(selection: Selection, stream: IO[bytes], format: str, suffix: str) -> int:
    if format == "graphml":
        return writers.write_graphml(selection.batches(), stream)
    if format == "matrix":
        genes = selection.genes[selection.among]
        separator = "," if suffix == ".csv" else "\t"
        writers.write_matrix(selection.matrix_rows(), genes, stream, separator)
        return len(genes)
    # pySCENIC takes the separator from the suffix; BEELINE's .csv holds tabs.
    separator = "," if format == "pyscenic" and suffix != ".tsv" else "\t"
    headings = ("Gene1", "Gene2", "EdgeWeight")
    if format == "pyscenic":
        headings = ("TF", "target", "importance")
    ranks = format != "networkinference"
    batches = directed_batches(selection, headings, for_ranking=ranks)
    return writers.write_delimited(
        batches, stream, separator, header=ranks, for_spreadsheets=False, precise=True
    )


def _table(selections: Mapping[Any, Selection]) -> Iterator[pd.DataFrame]:
    if None in selections:
        yield from selections[None].batches()
        return
    columns = None
    for label, selection in selections.items():
        for batch in selection.batches():
            columns = batch.columns if columns is None else columns
            group = pd.Categorical.from_codes(np.zeros(len(batch), np.int8), [label])
            yield batch.reindex(columns=columns).assign(group=group)


def _about(
    networks: "Mapping[Any, Network]", selections: Mapping[Any, Selection]
) -> dict[str, Any]:
    """What a colleague needs to know of a table: the run, and how its edges were selected."""
    runs = {}
    for label, selection in selections.items():
        network = networks[label]
        asked = {field.name: getattr(selection.query, field.name) for field in fields(Query)}
        asked = {name: _plain(value) for name, value in asked.items() if value is not None}
        runs[label] = {
            "genes": len(network.genes),
            "cells": network.cells,
            "settings": network.settings,
            "summary": network.summary(),
            "selection": asked | {"score": selection.score},
        }
    return {"version": __version__} | runs.get(None, {"groups": runs})


def _plain(value: Any) -> Any:
    """An option as JSON. A file is named without its folder, which is no colleague's business."""
    if isinstance(value, str | os.PathLike):
        return Location(os.fspath(value)).name
    return np.asarray(value).item() if np.isscalar(value) else list(as_names(value))
