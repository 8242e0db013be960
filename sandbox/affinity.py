"""Keeps both ends of a quick conversation on one core: waking another costs more than a call."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from . import linux

ANY_CORE = -1
_ROUND = 256  # messages
_FREE = 4  # at the start of each round, so that the scheduler can move the pair to a better core
_QUICK_SECONDS = 0.0005


class Affinity:
    """The judge leads, and the candidate follows the core that each message names."""

    def __init__(self) -> None:
        self._allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
        self._core = ANY_CORE
        self._messages = 0
        self._round_began = time.monotonic()
        self._was_quick = False

    def lead(self) -> int:
        self._messages += 1
        if self._messages == _ROUND:
            began, self._round_began, self._messages = self._round_began, time.monotonic(), 0
            self._was_quick = self._round_began - began < _ROUND * _QUICK_SECONDS
            self.follow(ANY_CORE)
        elif self._messages == _FREE and self._was_quick and len(self._allowed) > 1:
            self.follow(linux.call("sched_getcpu"))
        return self._core

    def follow(self, core: int) -> None:
        if core != self._core:
            self._core = core
            with suppress(OSError):
                os.sched_setaffinity(0, self._allowed if core == ANY_CORE else {core})
