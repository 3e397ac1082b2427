"""How much memory this process may use, so that work which cannot fit is refused at once."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_MEMBERSHIPS = Path("/proc/self/cgroup")
_CONTROL_GROUPS = Path("/sys/fs/cgroup")


def check_memory(bytes_needed: float, work: str, remedy: str) -> None:
    """Raise a ValueError, naming `work` and its `remedy`, if it needs more memory than there is."""
    present = memory_limit()
    if bytes_needed > present:
        raise ValueError(
            f"{work} needs about {bytes_needed / 1e9:,.1f} GB of memory, and there is "
            f"{present / 1e9:,.1f} GB here; {remedy}"
        )


def memory_limit() -> int:
    """The machine's bytes of memory, or fewer where a container or a batch job sets a limit."""
    limits = [psutil.virtual_memory().total]
    for path in _limit_files():
        with suppress(OSError, ValueError):  # no such group, or "max"
            limits.append(int(path.read_text()))
    return min(limits)


def _limit_files() -> Iterator[Path]:
    """Where Linux states the limit of this process's control group, and of each one above it."""
    try:
        memberships = _MEMBERSHIPS.read_text().splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, name = membership.split(":", 2)
        group = PurePosixPath(name.lstrip("/"))
        for folder in (group, *group.parents):
            if not controllers:  # version 2
                yield _CONTROL_GROUPS / folder / "memory.max"
            elif "memory" in controllers.split(","):
                yield _CONTROL_GROUPS / "memory" / folder / "memory.limit_in_bytes"
