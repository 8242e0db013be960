"""The process that forks candidates.

A fork inherits memory, so this one starts before the task arrives and is never sent any of it.
"""

from __future__ import annotations

import json
import os
import socket
import traceback
from functools import partial

from . import candidate
from .folders import wipe
from .isolation import Isolation
from .processes import Ending, Nursery


class ForkServer:
    """The supervisor's handle on it."""

    def __init__(self, isolation: Isolation, file_bytes: int) -> None:
        self._orders, theirs = socket.socketpair()
        self._process = os.fork()
        if not self._process:
            try:
                self._orders.close()
                os.closerange(0, 2)  # the engine's stream
                os.open(os.devnull, os.O_RDONLY)
                os.open(os.devnull, os.O_WRONLY)
                _serve(theirs, isolation, file_bytes)
            except BaseException:  # noqa: BLE001 (a child must never return to its parent's loop)
                traceback.print_exc()
            finally:
                os._exit(0)
        theirs.close()
        self._answer()

    def start(self, pipes: list[int], preload: list[str]) -> None:
        """Fork a candidate. The pipes are its wire, in and out, and its output."""
        socket.send_fds(self._orders, [json.dumps(preload).encode()], pipes)
        self._answer()

    def end(self) -> Ending:
        self._orders.send(b"end")
        return Ending(*json.loads(self._answer()))

    def close(self) -> None:
        self._orders.close()
        os.waitpid(self._process, 0)

    def _answer(self) -> bytes:
        if answer := self._orders.recv(1024):
            return answer
        raise OSError("the candidates' fork server has ended")


def _serve(orders: socket.socket, isolation: Isolation, file_bytes: int) -> None:
    isolation.enter_fork_server()
    nursery = Nursery(isolation, isolation.candidate, file_bytes)
    orders.send(b"ready")
    try:
        while (order := socket.recv_fds(orders, 2**16, 3))[0]:
            message, pipes = order[:2]
            if pipes:
                nursery.preload(json.loads(message))
                orders.send(b"starting")
                nursery.start(partial(candidate.main, *pipes[:2]), pipes[2], pipes[:2])
                for pipe in pipes:
                    os.close(pipe)
            else:
                ending = nursery.end()
                for folder in isolation.shared:
                    wipe(folder)
                orders.send(json.dumps(ending).encode())
    finally:
        nursery.end()
