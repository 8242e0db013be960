"""Sums up how a candidate behaves in its first calls, so that a familiar one can be dropped."""

from __future__ import annotations

import zlib
from typing import Any


class Familiar(BaseException):
    """The candidate behaves like a known one. No `Exception`, so that it is not handled."""


class Behaviour:
    """Checksums of the judge's first `calls` messages and of the answers; with 0, of all."""

    def __init__(self, calls: int, known: list[int]) -> None:
        self._window, self._known = calls, set(known)
        self._calls = -1  # the first message carries the program itself
        self._questions, self._answers = 0, 1
        self.is_familiar = False

    def asked(self, message: memoryview) -> None:
        if self._is_watching():
            self._questions = zlib.crc32(message, self._questions)

    def answered(self, message: memoryview) -> None:
        if self._is_watching():
            self._answers = zlib.crc32(message, self._answers)
        self._calls += 1
        if self._calls == self._window > 0 and {self._questions, self._answers} & self._known:
            self.is_familiar = True
            raise Familiar

    def data(self) -> dict[str, Any]:
        return {"calls": self._calls, "questions": self._questions, "answers": self._answers}

    def _is_watching(self) -> bool:
        return self._calls >= 0 and (self._calls < self._window or not self._window)
