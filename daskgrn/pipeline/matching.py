"""Matches a user's list of genes to those of the data."""

import numpy as np

from daskgrn.errors import InputError, NoMatchError
from daskgrn.io.names import NameIndex, some
from daskgrn.io.tables import read_names
from daskgrn.options import Names, flag


def match_names(
    listed: Names,
    names: np.ndarray,
    ids: np.ndarray | None,
    option: str,
    notes: list[str],
    hint: str = "",
) -> np.ndarray:
    """A mask of the names that are listed. Those that match nothing go in the notes."""
    if getattr(listed, "dtype", None) == np.bool_:
        raise InputError(f"`{option}` takes names, not a mask: use adata.var_names[mask].")
    wanted = np.array(read_names(listed), object)
    found = NameIndex(names, ids).find(wanted)
    if not (found >= 0).any():
        raise NoMatchError(
            f"No name in {flag(option)} matches: it has {some(wanted) or 'none'}, "
            f"and the data has {some(names)}.{hint}"
        )
    if len(missing := wanted[found < 0]):
        notes.append(
            f"{len(missing):,} of the {len(wanted):,} names in {flag(option)} match nothing: "
            f"{some(missing, 10)}."
        )
    return np.isin(np.arange(len(names)), found)
