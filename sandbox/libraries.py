"""Where imports come from, beside the standard library."""

from __future__ import annotations

import os
import site
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any


class Libraries:
    """Those that a task chooses are as untrusted as the task, so they wait to be admitted."""

    def __init__(self, setup: dict[str, Any]) -> None:
        sys.path[:0] = setup.get("libraries", [])
        self._installed, self._python = setup.get("installed"), setup.get("python")
        self.are_admitted = not (self._installed or self._python)
        if self._installed:
            os.environ["PYTHONPATH"] = self._installed  # for commands

    def admit(self) -> None:
        """Call it only where their code can do no harm."""
        if self.are_admitted:
            return
        self.are_admitted = True
        if self._installed:
            sys.path.insert(0, self._installed)
        if self._python:  # it was started without `site`, which runs an environment's .pth files
            _enter_environment(self._python)
        with suppress(ImportError):
            import_module("numpy.random")


def _enter_environment(python: str) -> None:
    sys.executable = python
    prefix = Path(python).parents[1]
    # Since 3.14, `site` leaves this to the start-up, which was that of the base interpreter.
    if sys.version_info >= (3, 14) and (prefix / "pyvenv.cfg").exists():
        sys.prefix = sys.exec_prefix = str(prefix)
        site.PREFIXES = [sys.prefix]
    site.main()
