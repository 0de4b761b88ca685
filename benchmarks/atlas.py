"""20,000 genes x 794,170 cells, 7% non-zero, from an h5ad file. It needs 30 GB of disk."""

import tempfile
from pathlib import Path

import daskgrn
from benchmarks.inputs import write_droplets
from benchmarks.measure import command, show


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        data, store = Path(folder, "atlas.h5ad"), Path(folder, "atlas.zarr")
        share = write_droplets(data, 20_000, 794_170, level=-3.77)
        print(f"{share:.1%} non-zero, {data.stat().st_size / 1e9:.1f} GB. The dry run says:")
        print(daskgrn.infer(data, dry_run=True, progress=False), flush=True)
        cost = command("infer", data, "-o", store)
        network = daskgrn.open(store)
        size = sum(path.stat().st_size for path in store.rglob("*") if path.is_file())
        print(f"{cost}; {network.bin_counts.mean():.1f} bins; {size / 1e9:.1f} GB stored")
        print(network.summary())
        show("minutes", cost.wall / 60, most=60)
        show("peak GB", cost.memory / 1e9, most=12)


if __name__ == "__main__":
    main()
