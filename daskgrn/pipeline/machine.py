"""How much memory this process may use."""

from contextlib import suppress
from pathlib import Path


def memory_limit(root: Path = Path("/")) -> int:
    """The machine's memory, or the tightest limit on this process's cgroup or one above it.

    A container has its limit at the top of the tree, and a Slurm job part of the way down.
    """
    import psutil

    limits = [psutil.virtual_memory().total]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(root: Path) -> list[Path]:
    membership, files = root / "proc/self/cgroup", []
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"  # version 1 or 2
        own = Path(group.lstrip("/"))
        files += [root / "sys/fs/cgroup" / controllers / up / name for up in (own, *own.parents)]
    return files
