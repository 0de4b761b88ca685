"""Names of genes and cells: matching them, making them unique, and showing them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

_ENSEMBL_VERSION = re.compile(r"^(ens[a-z]*\d{6,})\.\d+$")
# Apostrophes that are there already count too, so that escaping can be undone exactly.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def as_names(labels: Iterable[Any]) -> np.ndarray:
    """Labels of any type as an object array of str, in which a missing label is empty."""
    array = np.asarray(labels, dtype=object) if hasattr(labels, "dtype") else None
    if array is None or array.ndim != 1:
        array = np.fromiter(labels, dtype=object)
    if pd.api.types.infer_dtype(array, skipna=False) == "string":
        return array
    names = np.fromiter(
        (item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in array),
        dtype=object,
    )
    names[pd.isna(array)] = ""
    return names


class NameIndex:
    """Finds genes or cells by name or id.

    >>> NameIndex(["Sox2", "Actb"], ["ENSMUSG00000074637", "ENSMUSG00000029580"]).find(
    ...     ["ACTB", "ENSMUSG00000074637.7", "Nanog"]
    ... )
    array([ 1,  0, -1])
    """

    def __init__(self, names: Iterable[str], ids: Iterable[str] | None = None) -> None:
        self._spellings = [as_names(each) for each in (names, ids) if each is not None]

    def find(self, wanted: Iterable[str]) -> np.ndarray:
        """Each name's position, or -1.

        An exact name wins, then an exact id, then either regardless of letter case and Ensembl
        version, if only one entry fits. A name that repeats gives its first position.
        """
        codes, distinct = pd.factorize(as_names(wanted))
        labels = np.concatenate(self._spellings)
        positions = np.concatenate([np.arange(len(each)) for each in self._spellings])
        exact = pd.Series(positions, index=pd.Index(labels, dtype=object))
        found = _look_up(exact[~exact.index.duplicated()], distinct)
        if (missing := found < 0).any():
            loose = pd.DataFrame({"key": _loosely(labels), "at": positions}).drop_duplicates()
            unambiguous = loose.drop_duplicates("key", keep=False).set_index("key")["at"]
            found[missing] = _look_up(unambiguous, _loosely(distinct[missing]))
        found[distinct == ""] = -1
        return found[codes]


def _look_up(positions: pd.Series, keys: Iterable[str]) -> np.ndarray:
    return np.append(positions.to_numpy(np.int64), -1)[positions.index.get_indexer(keys)]


def _loosely(names: np.ndarray) -> list[str]:
    folded = (unicodedata.normalize("NFC", name).strip().casefold() for name in names)
    return [_ENSEMBL_VERSION.sub(r"\1", name) if name[:3] == "ens" else name for name in folded]


def some(names: Iterable[Any], limit: int = 5) -> str:
    """The first few names, on one line, for a message.

    >>> some(["a", "b", "c", "d"], limit=2)
    'a, b and 2 more'
    """
    every = list(names)
    shown = ", ".join(printable(str(name)) for name in every[:limit])
    return shown if len(every) <= limit else f"{shown} and {len(every) - limit:,} more"


def printable(text: str) -> str:
    """A user's text, short and free of line breaks and terminal codes."""
    text = text if len(text) <= 60 else text[:57] + "..."
    return text if text and text.isprintable() else repr(text)


def unique_genes(names: np.ndarray, ids: np.ndarray | None, notes: list[str]) -> np.ndarray:
    """Names with none empty or repeated. Repeats get -1, -2 and so on, as in scanpy."""
    names = names.copy()
    if len(unnamed := np.flatnonzero(names == "")):
        names[unnamed] = [(ids is not None and ids[at]) or f"gene_{at + 1}" for at in unnamed]
        notes.append(f"Genes without a name are called {some(names[unnamed], 3)}.")
    repeats = np.flatnonzero(pd.Index(names, dtype=object).duplicated())
    taken = set(names) if len(repeats) else set()
    copies: dict[str, int] = {}
    for at in repeats:
        name = names[at]
        while names[at] in taken:
            copies[name] = copies.get(name, 0) + 1
            names[at] = f"{name}-{copies[name]}"
        taken.add(names[at])
    if len(repeats):
        notes.append(f"Repeated gene names were made unique: {some(names[repeats], 3)}.")
    return names


def escape_formula(name: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + name if _FORMULA.match(name) else name


def cleaned(field: str) -> str:
    """A name as a table spells it: trimmed, with accents composed and any escape undone."""
    name = unicodedata.normalize("NFC", field.strip())
    return name[1:] if name.startswith("'") and _FORMULA.match(name) else name
