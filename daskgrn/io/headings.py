"""The words that people put above columns, which tell a header from a row of data."""

import re

_GENE = (
    "gene|feature|symbol|ensembl|ensg|entrez|hgnc|mgi|transcript|probe|locus|tf|regulator"
    "|transcriptionfactor"
)
_CELL = "cell|barcode|sample|obs|spot|well|timepoint|time|pseudotime|stage|day|hour"
_NEUTRAL = "id|name|index|row|label|identifier|external|official|short|tracking|ref|var|of|list"
_LABELS = re.compile(f"(?:(?:{_GENE}|{_CELL}|{_NEUTRAL})s?)*|unnamed0|indexlevel0")
_ANNOTATION = re.compile(
    "(?:cell|gene|seurat|orig|functional)?"
    "(?:type|cluster|class|group|batch|label|annotation|category|condition|donor|ident|stage"
    "|line|leiden|louvain|function|description|module|community)(?:s|id|name)?"
)
_NUMERIC_ANNOTATION = re.compile(
    "(?:gene|transcript)?length|start|end|(?:seurat)?clusters?|batch|leiden|louvain|(?:pseudo)?time"
    "|timepoint|n(?:genes|counts|umi|(?:count|feature)rna)|totalcounts|percent(?:mt|mito)"
)
_SUMMARY = re.compile(
    "(?:row|col|column|grand|base|overall)?(?:total|sum|mean|average|avg|aveexpr|median)s?"
    "(?:expr|expression|counts?|umis?|reads)?|stdev|variance|ncells(?:bycounts)?"
    "|n?(?:unmapped|multimapping|nofeature|ambiguous|toolowaqual|notaligned|alignmentnotunique)"
    "|x?(?:umap|tsne)[123]|(?:percent|pct)[a-z]{2,}|[a-z0-9]+score"
)
_END = "gene|node|protein|symbol|name|id"
_FIRST_END = re.compile(
    f"(?:{_END})+[a1x]|v1|(?:{_END})*"
    f"(?:tf|source|from|regulator|regulatory|transcriptionfactor)(?:{_END})*"
)
_SECOND_END = re.compile(f"(?:{_END})+[b2y]|v2|(?:{_END})*(?:target|to|tg)s?(?:{_END})*")


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def heads_labels(heading: str) -> bool:
    """Whether this could stand above a column of names: "", "Gene ID" or "barcode"."""
    return len(heading) < 40 and bool(_LABELS.fullmatch(_plain(heading)))


def kind_named(heading: str) -> str | None:
    """Whether such a heading speaks of "genes" or of "cells", if of only one."""
    if not heads_labels(heading):
        return None
    genes, cells = (bool(re.search(words, _plain(heading))) for words in (_GENE, _CELL))
    return None if genes == cells else "genes" if genes else "cells"


def heads_annotation(heading: str) -> bool:
    return bool(_ANNOTATION.fullmatch(_plain(heading)))


def heads_numeric_annotation(heading: str) -> bool:
    """Whether numbers under this heading describe a gene or a cell, and are no expression."""
    return heading[-1:].isalpha() and bool(_NUMERIC_ANNOTATION.fullmatch(_plain(heading)))


def heads_extra_line(label: str, among: str) -> bool:
    """Whether a line of numbers `among` "genes" or "cells" is a summary or a description."""
    if not label.lstrip("_")[:1].isalpha():
        return False
    summary = label.startswith("PC_") or _SUMMARY.fullmatch(_plain(label))  # PC1 is a gene
    return (
        bool(summary) or heads_numeric_annotation(label) or kind_named(label) not in (None, among)
    )


def edge_ends(header: list[str]) -> tuple[int, int] | None:
    """The columns of an edge's two genes, the regulator first, if the header names them."""
    first, second = (
        [at for at, heading in enumerate(header) if end.fullmatch(_plain(heading))]
        for end in (_FIRST_END, _SECOND_END)
    )
    if first and not second:  # TF, gene
        second = [at for at, name in enumerate(header) if at not in first and kind_named(name)]
    return (first[0], second[0]) if first and second else None
