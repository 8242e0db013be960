"""The judge's hold on the candidate, and on the original that it is compared with."""

from __future__ import annotations

import os
import threading
from typing import Any

from .candidate import Files
from .desk import Line
from .processes import wide_pipe
from .project import Tree
from .wire import CALL, Wire


class Party:
    """A program's files, and the processes that run them."""

    def __init__(self, name: str, program: dict[str, Any], line: Line | None) -> None:
        self._name, self._line = name, line
        self.tree: Tree | None = program.get("tree")
        self._files: Files = {} if self.tree else program["files"], program["links"]
        self.entry: str = self.tree["file"] if self.tree else program["entry"]
        self._are_placed = False
        self.wire: Wire | None = None
        self.one_command = threading.Lock()
        self.command_seconds: list[float] = []

    def imported(self, wire: Wire, seed: int) -> Any:
        """The program as a module, in the process at the wire's other end."""
        self.wire, self._are_placed = wire, self._are_placed or not self.tree
        return wire.ask(CALL, 0, (self._files, self.entry, seed, self.tree), None)

    def unplaced(self) -> Files | None:
        """The files, if this is the first process in the program's folder."""
        were_placed, self._are_placed = self._are_placed, True
        return None if were_placed else self._files

    def start(self, role: str) -> tuple[int, int]:
        """Have a process started. Returns the pipes from it and to it."""
        assert self._line
        calls, answers = wide_pipe(), wide_pipe()
        self._line.ask("start", self._name, role, pipes=[calls[0], answers[1], 1])
        os.close(calls[0])
        os.close(answers[1])
        return answers[0], calls[1]

    def end(self, role: str) -> None:
        assert self._line
        self._line.ask("end", self._name, role)
