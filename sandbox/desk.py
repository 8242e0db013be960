"""What a judge has no right to do itself, and asks its supervisor for."""

from __future__ import annotations

import json
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from . import candidate, commands, echo
from .fork_server import ForkServer
from .processes import COMMAND, Nursery
from .wire import WireClosed

_ORIGINALS_FOLDER = ".original"
_PATIENCE_SECONDS = 5
_MOST_REQUEST_BYTES = 2**24


class Line:
    """The judge's end. A request is a line of JSON, and so is its answer."""

    def __init__(self, handle: int) -> None:
        self._socket = socket.socket(fileno=handle)
        self._answers = self._socket.makefile("rb")
        self._turn = threading.Lock()

    def ask(self, *request: Any, pipes: Sequence[int] = ()) -> Any:
        data = json.dumps(request).encode() + b"\n"
        if len(data) >= _MOST_REQUEST_BYTES:
            raise ValueError(f"one call's prompts are larger than {_MOST_REQUEST_BYTES >> 20} MB")
        with self._turn:
            socket.send_fds(self._socket, [data[:1]], pipes)
            self._socket.sendall(data[1:])
            if answer := self._answers.readline():
                return json.loads(answer)
        raise WireClosed


class Desk:
    """The supervisor's end, for one evaluation."""

    def __init__(
        self, candidates: ForkServer, judges: Nursery, ask_engine: Callable[[Any], None]
    ) -> None:
        self._candidates, self._judges, self._ask_engine = candidates, judges, ask_engine
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(_PATIENCE_SECONDS)
        self.judges_end = theirs.detach()
        self._unread = bytearray()
        self._pipes: list[int] = []
        self._waiting_since: float | None = None
        self._waited = 0.0

    def seconds_waited(self) -> float:
        """For the engine's model. That is not the program's time."""
        return self._waited + (time.monotonic() - self._waiting_since if self._waiting_since else 0)

    def reply(self, answer: Any) -> None:
        self._waited, self._waiting_since = self.seconds_waited(), None
        with suppress(ConnectionError, TimeoutError):
            self.socket.sendall(json.dumps(answer).encode() + b"\n")

    def serve(self) -> bool:
        """Read what has arrived, and answer it if it is whole. False once the judge is gone."""
        with suppress(ConnectionError):
            data, pipes, *_ = socket.recv_fds(self.socket, 2**16, 3)
            self._unread += data
            self._pipes += pipes
            if data.endswith(b"\n") and len(self._unread) < _MOST_REQUEST_BYTES:
                self._carry_out(*json.loads(self._unread))
                self._forget()
            return bool(data) and len(self._unread) < _MOST_REQUEST_BYTES
        return False

    def close(self) -> None:
        self._forget()
        self.socket.close()

    def _forget(self) -> None:
        self._unread.clear()
        while self._pipes:
            os.close(self._pipes.pop())

    def _carry_out(self, verb: str, *details: Any) -> None:
        if verb == "model":
            self._waiting_since = time.monotonic()
            self._ask_engine({"question": details[0]})
            return
        if verb == "start":
            self._start(*details)
        elif verb == "end":
            self._end(*details)
        else:
            self._candidates.signal(signal.SIGSTOP if verb == "pause" else signal.SIGCONT)
        self.reply(None)

    def _start(self, party: str, role: str) -> None:
        if party == "candidate":
            self._candidates.start_command(self._pipes)
            return
        # The seed is the task's own, like the evaluator. Beside the judge, no candidate reaches it.
        main = {"original": candidate.main, COMMAND: commands.main, "echo": echo.main}[role]
        *wire, output = self._pipes
        self._judges.start(partial(_in_originals_folder, main, *wire), output, wire, role)

    def _end(self, party: str, role: str) -> None:
        if party == "candidate":
            self._candidates.end_command()
        else:
            self._judges.reap(role)


def _in_originals_folder(main: Callable[[int, int], None], incoming: int, outgoing: int) -> None:
    os.makedirs(_ORIGINALS_FOLDER, exist_ok=True)
    os.chdir(_ORIGINALS_FOLDER)
    main(incoming, outgoing)
