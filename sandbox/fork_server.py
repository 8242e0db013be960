"""The process that forks candidates.

A fork inherits memory, so this one starts before the task arrives and is never sent any of it.
"""

from __future__ import annotations

import json
import os
import socket
import traceback
from collections.abc import Sequence
from functools import partial
from typing import Any

from . import candidate, commands
from .folders import wipe
from .isolation import Isolation
from .processes import COMMAND, MAIN, Ending, Nursery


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

    def start(self, pipes: list[int], preload: list[str], devices: dict[str, Any]) -> None:
        """Fork a candidate. The pipes are its wire, in and out, and its output."""
        self._order("start", MAIN, preload, devices, pipes=pipes)

    def start_command(self, pipes: list[int]) -> None:
        """Fork a process beside it, to run a command."""
        self._order("start", COMMAND, pipes=pipes)

    def end_command(self) -> None:
        self._order("reap", COMMAND)

    def signal(self, number: int) -> None:
        self._order("signal", number)

    def end(self) -> Ending:
        return Ending(*json.loads(self._order("end")))

    def close(self) -> None:
        self._orders.close()
        os.waitpid(self._process, 0)

    def _order(self, *order: Any, pipes: Sequence[int] = ()) -> bytes:
        socket.send_fds(self._orders, [json.dumps(order).encode()], pipes)
        return self._answer()

    def _answer(self) -> bytes:
        if answer := self._orders.recv(1024):
            return answer
        raise OSError("the candidates' fork server has ended")


def _serve(orders: socket.socket, isolation: Isolation, file_bytes: int) -> None:
    isolation.enter_fork_server()
    nursery = Nursery(isolation, isolation.candidate, file_bytes)
    isolation.admit_libraries()
    nursery.preload(["numpy.random"])
    orders.send(b"ready")
    try:
        while (order := socket.recv_fds(orders, 2**16, 3))[0]:
            verb, *details = json.loads(order[0])
            if verb == "start":
                _start(nursery, orders, order[1], *details)
                continue
            answer = getattr(nursery, verb)(*details)
            if verb == "end":
                for folder in isolation.shared:
                    wipe(folder)
            orders.send(json.dumps(answer).encode())
    finally:
        nursery.end()


def _start(
    nursery: Nursery, orders: socket.socket, pipes: list[int], role: str, *equipment: Any
) -> None:
    if role == MAIN:
        preload, devices = equipment
        nursery.preload(preload)
        nursery.assign(devices)
    orders.send(b"starting")
    *wire, output = pipes
    main = candidate.main if role == MAIN else commands.main
    nursery.start(partial(main, *wire), output, wire, role)
    for pipe in pipes:
        os.close(pipe)
