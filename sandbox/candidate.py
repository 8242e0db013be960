"""The candidate's process: it imports the program and answers the judge."""

from __future__ import annotations

import os
import random
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from types import CodeType, ModuleType
from typing import Any

from .data import link
from .project import Tree, import_entry
from .wire import Wire, WireClosed

Files = tuple[dict[str, str], dict[str, str]]
"""The texts of a program, and the places of the public data, by their paths."""


class CandidateWire(Wire):
    def __init__(self, incoming: int, outgoing: int) -> None:
        super().__init__(incoming, outgoing)
        self._folder = os.getcwd()
        self.share(self._load)

    def _load(self, files: Files, entry: str, seed: int, tree: Tree | None) -> ModuleType:
        seed_libraries(seed)
        if tree:
            self._folder = tree["root"]
            return import_entry(tree)
        place(*files)
        sys.path.insert(0, self._folder)
        if "/" in entry:  # part of a package, whose imports may be relative
            return import_module(entry[:-3].removesuffix("/__init__").replace("/", "."))
        return run_module(
            compile(files[0][entry].encode(), f"{self._folder}/{entry}", "exec", dont_inherit=True)
        )

    def attribute(self, owner: Any, name: str) -> Any:
        value = getattr(owner, name)
        if not (callable(value) or isinstance(owner, ModuleType)):
            raise TypeError(f"{type(owner).__name__}.{name} is no method: return plain data")
        return value

    def explain(self, error: Exception) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.line for frame in frames if frame.filename.startswith(self._folder)]
        message = str(error.args[0]) if isinstance(error, KeyError) and error.args else str(error)
        return f"{message}, at `{lines[-1]}`" if lines else message


def place(texts: dict[str, str], links: dict[str, str]) -> None:
    """Write a program into the working folder."""
    link(links)
    for name, text in texts.items():
        if "/" in name:
            os.makedirs(os.path.dirname(name), exist_ok=True)
        with open(name, "wb", buffering=0) as file:
            file.write(text.encode())


def run_module(code: CodeType) -> ModuleType:
    """Import compiled code as its own module, even where a loaded library has the same name."""
    module = ModuleType(os.path.basename(code.co_filename).removesuffix(".py"))
    module.__file__ = code.co_filename
    sys.modules.setdefault(module.__name__, module)
    exec(code, vars(module))
    return module


def seed_libraries(seed: int) -> None:
    random.seed(seed)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(seed)


def main(incoming: int, outgoing: int) -> None:
    with suppress(WireClosed):
        CandidateWire(incoming, outgoing).serve()
