"""Which side of a table holds the genes, judged from its labels alone.

Shape and values are never used: panels have fewer genes than cells, and pilots have more.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daskgrn.errors import InputError
from daskgrn.io.headings import kind_named
from daskgrn.io.names import printable
from daskgrn.io.numbers import is_missing

_SAMPLE = 1000
_ENOUGH, _STRONG = 2, 3
_GENE_ID = re.compile(
    r"(?<![A-Z])ENS[A-Z]*[GT]\d{6,}|^(FBgn\d{7}|WBGene\d{8}|AT[1-5CM]G\d{5}|Y[A-P][LR]\d{3}[WC]"
    r"|LOC\d{5,}|[NX][MR]_\d{6,}|Zm\d{5}[a-z]+\d{6}|PF3D7_\d+|(LOC_)?Os\d\dg\d+|Solyc\d\dg\d+)"
)
_GENE_NUMBER = re.compile(r"^(gene|feature)[\W_]?(\d+|[a-z])$", re.IGNORECASE)
_BARCODE = re.compile(r"[ACGT]{8,}")
_CELL_NUMBER = re.compile(
    r"(cell|sample|barcode|spot|^obs)s?[\W_]?\d|^(cell|sample)[\W_]?[a-z]$|^([SED]R[RSX]|GSM)\d{5}",
    re.IGNORECASE,
)
_WELL = re.compile(r"(?:^|[\W_])([A-P])(0?[1-9]|1\d|2[0-4])(?:$|[\W_])")
_SYMBOL = re.compile(r"([A-Z]{2,7}|[A-Za-z][a-z]{1,6})(\d{1,3}[A-Za-z]{0,2}\d{0,2})?(-\w{1,4})?")
# Large families and common markers of vertebrates. Each group counts once, so that cells which
# are named after one marker are not taken for genes.
_FAMILY = re.compile(
    r"(M?RP[LS]|ZNF|ZFP|SLC|TMEM|CCDC|FAM|LINC|KRT|COL|SOX|GATA|KLF|PAX|TBX|WNT|FGFR?|BMP|IL|CD|CDH"
    r"|CDK|CCL|CXCL|IRF|STAT|SMAD|EIF|ATP|COX|RAB|USP|DDX|TRIM|MYH|MYL|S100A|TCF|RUNX|NOTCH|TP|E2F"
    r"|POU|MS4A|NKG|BRCA)\d{1,3}[A-Z]?\d{0,2}|(HOX|FOX|NDUF|PSM|HSP|TUB|CCN|ITG|DNMT)[A-Z]\d{1,2}"
    r"|(MT|HLA)-\w+|(ACTB|GAPDH|MALAT1|B2M|NANOG|MYC|JUN|FOS|VIM|LYZ|GNLY|EPCAM|PTPRC|MKI67|EGFR)"
)


@dataclass(frozen=True)
class _Sign:
    """What one side's labels look like."""

    kind: str
    """Either "genes" or "cells"."""
    reason: str
    weight: int = _ENOUGH
    """Signs that agree add up. Even one of weight 0 casts doubt on those that are not strong."""


def is_identifier(label: str) -> bool:
    """Whether a label is plainly one gene or one cell."""
    return names_cell(label) or bool(_GENE_ID.search(label) or _GENE_NUMBER.search(label))


def names_cell(label: str) -> bool:
    return bool(_BARCODE.search(label) or _CELL_NUMBER.search(label))


def are_gene_ids(labels: Sequence[str] | np.ndarray) -> bool:
    return _share(_GENE_ID, _sample(labels)) > 0.5


def orient(
    name: str,
    rows: np.ndarray | None,
    columns: np.ndarray | None,
    corner: str,
    genes_in: str | None,
    notes: list[str],
) -> str:
    """Where a file's genes are, "rows" or "columns". Without clear evidence it stops."""
    verdict, reason = judge(rows, columns, corner)
    if genes_in is not None:
        doubt = f", although {reason}" if verdict not in (None, genes_in) else ""
        notes.append(f"Genes are in {genes_in}, as asked{doubt}.")
        return genes_in
    if verdict is None:
        raise InputError(
            f"cannot tell whether the genes of {name} are its rows or its columns: {reason}; "
            "add --genes-in rows or --genes-in columns"
        )
    notes.append(f"Genes are in {verdict}: {reason}.")
    return verdict


def refuse_transposed(name: str, rows: np.ndarray, columns: np.ndarray, corner: str = "") -> None:
    """Stop if data whose cells should be rows has labels that say otherwise."""
    verdict, reason = judge(rows, columns, corner)
    if verdict == "rows":
        raise InputError(
            f"cells should be the rows of {name}, but {reason}; pass genes_in='rows' "
            "(--genes-in rows) if it is transposed, or genes_in='columns' if it is not"
        )


def judge(
    rows: np.ndarray | None, columns: np.ndarray | None, corner: str = ""
) -> tuple[str | None, str]:
    """The side that holds the genes, or None, and why. Strong signs overrule weak ones."""
    votes: list[tuple[str, _Sign, str]] = []
    for side, other, labels in (("rows", "columns", rows), ("columns", "rows", columns)):
        if labels is not None and (sign := _sign(labels)):
            reason = f"the {side[:-1]} labels {sign.reason} ({printable(labels[0])})"
            votes.append((side if sign.kind == "genes" else other, sign, reason))
    if rows is not None and (kind := kind_named(corner)):
        reason = f"the first column is headed {printable(corner)}"
        votes.append(("rows" if kind == "genes" else "columns", _Sign(kind, reason), reason))
    votes = [vote for vote in votes if vote[1].weight == _STRONG] or votes
    if len({side for side, _, _ in votes}) > 1:
        return None, ", but ".join(reason for _, _, reason in votes)
    if sum(sign.weight for _, sign, _ in votes) < _ENOUGH:
        return None, "its labels do not show it"
    return votes[0][0], ", and ".join(reason for _, _, reason in votes[:2])


def _sample(labels: Sequence[str] | np.ndarray) -> list[str]:
    spread = labels[:: max(1, len(labels) // _SAMPLE)]
    return [label for label in spread if not is_missing(label)]


def _share(pattern: re.Pattern[str] | str, labels: list[str]) -> float:
    search = re.compile(pattern).search
    return sum(search(label) is not None for label in labels) / max(1, len(labels))


def _sign(all_labels: np.ndarray) -> _Sign | None:
    labels = _sample(all_labels)
    if not labels:
        return None
    if _share(_GENE_ID, labels) > 0.5:
        return _Sign("genes", "are gene ids", weight=_STRONG)
    if _share(_GENE_NUMBER, labels) > 0.5:
        return _Sign("genes", "name genes", weight=_STRONG)
    if _share(_BARCODE, labels) > 0.5:
        return _Sign("cells", "are barcodes", weight=_STRONG)
    if _share(_CELL_NUMBER, labels) > 0.5:
        return _Sign("cells", "name cells", weight=_STRONG)
    repeat = len(labels) >= 4 and 2 * len(set(labels)) <= len(labels)
    families = [match.group(match.lastindex or 0) for match in _families(labels)]
    if len(set(families)) >= 3 and len(families) >= 0.03 * len(labels):
        # Repeated symbols may be a gene's probes, or the gene knocked out in each cell.
        return _Sign("genes", "are gene symbols", weight=0 if repeat else _STRONG)
    if repeat:
        return _Sign("cells", "repeat, as stages or times do")
    return _weak_sign(labels)


def _families(labels: list[str]) -> list[re.Match[str]]:
    return [match for label in labels if (match := _FAMILY.fullmatch(label.upper()))]


def _weak_sign(labels: list[str]) -> _Sign | None:
    if _share(r"^[Gg]_?\d+$", labels) > 0.9:
        return _Sign("genes", "are numbered like genes")
    if _share(r"^[CcSs]_?\d+$", labels) > 0.9:
        return _Sign("cells", "are numbered like cells")
    if _share(r"^\d{1,18}$", labels) == 1:
        numbers = np.sort([int(label) for label in labels])
        if numbers[-1] > 20 * len(labels) and len(set(np.diff(numbers))) > len(labels) / 4 + 1:
            return _Sign("genes", "could be Entrez ids", weight=0)
        return _Sign("cells", "are numbers", weight=1)
    if _share(r"^-?\d+([.,]\d+)?$", labels) == 1:
        return _Sign("cells", "are numbers, as times are")
    wells = [match.groups() for label in labels if (match := _WELL.search(label))]
    if len(wells) >= max(24, 0.9 * len(labels)):
        letters, places = (len(set(part)) for part in zip(*wells, strict=True))
        if letters >= 4 and places >= 6:
            return _Sign("cells", "are wells of a plate")
    # Cells' names come from a few templates; genes' symbols begin in many ways.
    symbols = [match for label in labels if (match := _SYMBOL.fullmatch(label))]
    stems = {match.group(1).upper() for match in symbols}
    unlike_words = sum(match.group().isupper() or any(match.group(2, 3)) for match in symbols)
    if (
        len(symbols) >= 0.6 * len(labels)
        and len(stems) >= max(3, min(len(labels) / 2, 100))
        and unlike_words >= len(symbols) / 4
    ):
        # A few samples, such as WT1, KO1 and HET1, look just the same.
        return _Sign("genes", "are shaped like gene symbols", weight=1 + (len(stems) >= 8))
    return None
