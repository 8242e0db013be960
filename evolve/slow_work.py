"""Shows how slow work goes on, and says nothing of work that turns out quick."""

import logging
import time
from collections import deque

log = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 2.0


class SlowWork:
    def __init__(self, title: str) -> None:
        self._title = title
        self._next = time.monotonic() + _SECONDS_BETWEEN_LINES
        self._lines: deque[str] = deque(maxlen=6)

    @property
    def last_words(self) -> str:
        """For an error message."""
        return "\n".join(self._lines)

    def report(self, text: str) -> None:
        self._lines.extend(line.strip()[:200] for line in text.splitlines() if line.strip())
        if self._lines and time.monotonic() >= self._next:
            self._next = time.monotonic() + _SECONDS_BETWEEN_LINES
            log.info("%s: %s", self._title, self._lines[-1][:100])
