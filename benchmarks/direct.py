"""What the direct score adds to `infer` on pbmc3k, in CPU time: python -m benchmarks.direct"""

import time

import anndata

import daskgrn
from benchmarks.known_networks import DATA


def core_seconds(data: anndata.AnnData) -> tuple[float, float]:
    start = time.process_time()
    network = daskgrn.infer(data, threads=1, progress=False)
    network.edges(top=1000)
    middle = time.process_time()
    network.edges(score="direct", top=1000)
    return middle - start, time.process_time() - middle


def main() -> None:
    data = anndata.read_h5ad(DATA / "pbmc3k" / "pbmc3k_counts.h5ad")
    core_seconds(data[:, :1000].copy())  # compiles
    infer, direct = core_seconds(data)
    print(f"infer {infer:.1f} core-s, direct {direct:.1f}: {direct / infer:.2f} (target <= 1)")


if __name__ == "__main__":
    main()
