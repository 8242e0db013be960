"""Gives an evaluation cores or a GPU that no other evaluation on this machine is using."""

import fcntl
import os
import platform
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

from evolve.resources import cache_folder

MOST_DEFAULT_WORKERS = 8


def is_timed(fixtures: Collection[str] | None) -> bool:
    return "measure" in (fixtures or ())


class Lease(NamedTuple):
    devices: dict[str, Any]
    """What the sandbox is told."""
    locks: ExitStack


class Devices:
    """The locks are files, so they hold between runs too, and end with their process."""

    def __init__(self, workers: int | None, gpus: Sequence[int]) -> None:
        cores = _physical_cores()
        self._gpus = gpus
        at_once = min(workers or MOST_DEFAULT_WORKERS, len(gpus) or len(cores), len(cores))
        # Shares of one size, so that times compare. The first cores have most other work.
        size = len(cores) // at_once
        self._shares = [cores[end - size : end] for end in range(len(cores), size - 1, -size)]
        del self._shares[at_once:]

    def capacity(self, *, timed: bool) -> int | None:
        """How many evaluations can run at once; None if any number can."""
        return len(self._shares) if timed else len(self._gpus) or None

    def try_lease(self, *, timed: bool) -> Lease | None:
        with ExitStack() as locks:
            devices: dict[str, Any] = {}
            if self._gpus:
                devices["gpu"] = next((n for n in self._gpus if _lock(locks, "gpu", [n])), None)
            if timed:
                devices["cores"] = next((s for s in self._shares if _lock(locks, "core", s)), None)
            return None if None in devices.values() else Lease(devices, locks.pop_all())


def usable_cores() -> int:
    return len(_allowed_cores())


def _allowed_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def _physical_cores() -> list[int]:
    """One hardware thread of each core, since two of them slow each other."""
    firsts: dict[str, int] = {}
    for core in _allowed_cores():
        siblings = Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")
        firsts.setdefault(siblings.read_text() if siblings.exists() else str(core), core)
    return list(firsts.values())


def _lock(locks: ExitStack, kind: str, numbers: Sequence[int]) -> bool:
    """Take all of them, or none."""
    folder = cache_folder() / "locks" / platform.node()  # a home folder may be shared
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as taken, suppress(BlockingIOError):
        for number in numbers:
            file = os.open(folder / f"{kind}-{number}", os.O_CREAT | os.O_RDWR, 0o600)
            taken.callback(os.close, file)
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        locks.push(taken.pop_all())
        return True
    return False
