"""How many cores a model on this machine leaves free."""

import os
import time
from contextlib import suppress
from pathlib import Path

from evolve.evaluation.devices import usable_cores

_LONG_ENOUGH_SECONDS = 1.0
_MEMORY_SECONDS = 30.0


class SpareCores:
    """Measured over the moments in which the model works and no evaluation does."""

    def __init__(self) -> None:
        self._since: tuple[float, float] | None = None
        self._idle_seconds = self._seconds = 0.0

    @property
    def count(self) -> int | None:
        """None until it has been measured."""
        if self._seconds < _LONG_ENOUGH_SECONDS:
            return None
        return round(self._idle_seconds / self._seconds)

    def watch(self, *, model_is_alone: bool) -> None:
        """The time between two calls counts if the model was alone at both."""
        now = (time.monotonic(), _idle_seconds()) if model_is_alone else None
        if now and self._since:
            seconds, idle = now[0] - self._since[0], now[1] - self._since[1]
            kept = 0.5 ** (seconds / _MEMORY_SECONDS)
            self._seconds = kept * self._seconds + seconds
            self._idle_seconds = kept * self._idle_seconds + idle
        self._since = now


def _idle_seconds() -> float:
    """Of the cores that this process may use, since some fixed moment."""
    with suppress(OSError):
        rows = [line.split() for line in Path("/proc/stat").read_text().splitlines()]
        names = {f"cpu{core}" for core in os.sched_getaffinity(0)}
        return sum(int(row[4]) for row in rows if row[0] in names) / os.sysconf("SC_CLK_TCK")
    return time.monotonic() * max(1, usable_cores() // 2)  # with no way to tell, half of them
