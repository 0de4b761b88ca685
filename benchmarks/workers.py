"""Two worker processes beside two threads: the whole command, in wall time.

python -m benchmarks.workers [GENES CELLS]
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from daskgrn.store.ledger import RECEIPTS
from tests.resuming import contents, infer, write_counts


def main() -> None:
    genes, cells = map(int, sys.argv[1:] or (16_000, 30_000))
    with tempfile.TemporaryDirectory() as name:
        folder, seconds, cpu, checksums = Path(name), {}, {}, []
        assert infer(write_counts(folder / "small.h5ad", 300, 9000), folder / "warm.zarr")[0] == 0
        data, store = write_counts(folder / "counts.h5ad", genes, cells), folder / "run.zarr"
        for where in ("--threads", "--workers"):
            started, used = time.perf_counter(), sum(os.times()[2:4])
            assert infer(data, store, where, "2") == (0, "")
            seconds[where] = time.perf_counter() - started
            cpu[where] = sum(os.times()[2:4]) - used
            checksums.append(contents(store / RECEIPTS))
            shutil.rmtree(store)
    assert checksums[0] == checksums[1]
    threads, workers = seconds.values()
    print(
        f"{genes:,} genes x {cells:,} cells: two threads {threads:.1f} s, two workers "
        f"{workers:.1f} s, a ratio of {workers / threads:.2f} (target 1.15); identical results"
    )
    print(f"CPU time: {cpu['--threads']:.1f} s and {cpu['--workers']:.1f} s")


if __name__ == "__main__":
    main()
