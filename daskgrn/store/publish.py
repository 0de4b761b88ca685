"""The Zarr metadata. It is written last, so no Zarr reader can open an unfinished run."""

import warnings
from typing import Any

import numpy as np

from daskgrn.store.ledger import SCRATCH, receipt_key
from daskgrn.store.run import FINISHED, FORMAT_VERSION, MATRICES, Run

DIMENSIONS = ("gene_a", "gene_b")


def publish(run: Run) -> None:
    with run.ledger.block(FINISHED) as writer:
        for key, content in _metadata(run).items():
            writer.verbatim(key, content.to_bytes())


def withdraw(run: Run) -> None:
    """Mark a run as unfinished, before any of it is recomputed."""
    run.ledger.forget(FINISHED)
    run.objects.delete(["zarr.json", *(f"{name}/zarr.json" for name in MATRICES)])


def tidy(run: Run) -> None:
    """Leave nothing that is temporary, half written or damaged."""
    run.ledger.forget("planes")  # all that this stage wrote is scratch
    run.objects.delete([SCRATCH])
    run.objects.delete_partials()
    # A later stage recomputes its blocks that have no receipt when it is next asked for.
    for ledger in run.ledger.workspaces().values():
        for stage in ledger.stages():
            bad = [block for block in ledger.recorded(stage) if not ledger.is_whole(stage, block)]
            ledger.objects.delete([receipt_key(stage, block) for block in bad])


def _metadata(run: Run) -> dict[str, Any]:
    import zarr
    from zarr.codecs import Crc32cCodec

    files: dict[str, Any] = {}
    store, grid = zarr.storage.MemoryStore(files), run.grid
    about = {"format_version": FORMAT_VERSION, "settings": dict(run.settings)}
    group = zarr.create_group(store, attributes={"daskgrn": about})
    for name in MATRICES:
        matrix = run.matrix(name)
        group.create_array(
            name,
            shape=(grid.genes, grid.genes),
            chunks=(grid.strip_size, grid.panel_size),
            dtype=matrix.dtype,
            fill_value=matrix.fill,
            compressors=[Crc32cCodec()],
            dimension_names=DIMENSIONS,
            attributes={"comment": "Symmetric; only gene_a < gene_b is stored."},
        )
    genes = run.input()["genes"]
    for name in DIMENSIONS:
        names = group.create_array(
            name,
            shape=genes.shape,
            chunks=genes.shape,
            dtype=str,
            compressors=[Crc32cCodec()],
            dimension_names=[name],
        )
        names[:] = np.asarray(genes, object)
    with warnings.catch_warnings():
        # It spares readers a listing, in which Zarr would warn about parts/.
        warnings.filterwarnings("ignore", "Consolidated metadata")
        zarr.consolidate_metadata(store)
    # The root goes last: it is what makes the run open.
    return dict(sorted(files.items(), key=lambda item: item[0] == "zarr.json"))
