"""A process that computes nothing, so that a call to it costs the transfer alone."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from .wire import RETURN, Wire, WireClosed


class EchoWire(Wire):
    """Is told some answers, and then gives them, whatever it is asked."""

    def repeat(self) -> None:
        _, (answers,) = self._receive()
        self._send(self._encode(RETURN, None))
        for answer in answers:
            self._receive()
            self._send(self._encode(RETURN, answer))

    def _resolve(self, reference: Any) -> None:
        return None


def main(incoming: int, outgoing: int) -> None:
    wire = EchoWire(incoming, outgoing)
    with suppress(WireClosed):
        while True:
            wire.repeat()
