"""What the direct score adds to `infer` on pbmc3k, in CPU time: python -m benchmarks.direct"""

import tempfile
from pathlib import Path

from benchmarks.measure import PBMC3K, command, show


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, options in (("compiles.zarr", ("--top-genes", 1000)), ("run.zarr", ())):
            store = Path(folder, name)
            infer = command("infer", PBMC3K, "-o", store, *options)
            direct = command("edges", store, "--score", "direct", "--top", 1000)
    print(f"infer {infer}; edges --score direct {direct}")
    show("direct / infer, CPU", direct.cpu / infer.cpu, most=1)


if __name__ == "__main__":
    main()
