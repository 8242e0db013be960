"""The candidate's process: it imports the program and answers the judge."""

from __future__ import annotations

import random
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from .wire import Wire, WireClosed


class CandidateWire(Wire):
    def __init__(self, incoming: int, outgoing: int) -> None:
        super().__init__(incoming, outgoing)
        self._folder = Path.cwd()
        self.share(self._load)

    def _load(self, files: dict[str, str], entry: str, seed: int) -> ModuleType:
        for name, text in files.items():
            path = self._folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        seed_libraries(seed)
        sys.path.insert(0, str(self._folder))
        return import_file(self._folder, entry)

    def attribute(self, owner: Any, name: str) -> Any:
        value = getattr(owner, name)
        if not (callable(value) or isinstance(owner, ModuleType)):
            raise TypeError(f"{type(owner).__name__}.{name} is no method: return plain data")
        return value

    def explain(self, error: Exception) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.line for frame in frames if frame.filename.startswith(str(self._folder))]
        message = str(error.args[0]) if isinstance(error, KeyError) and error.args else str(error)
        return f"{message}, at `{lines[-1]}`" if lines else message


def import_file(folder: Path, name: str) -> ModuleType:
    """Import a file as its own module, even where a loaded library has the same name."""
    dotted = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    if "/" in name:
        return import_module(dotted)
    module = ModuleType(dotted)
    module.__file__ = str(folder / name)
    sys.modules.setdefault(dotted, module)
    exec(compile((folder / name).read_bytes(), module.__file__, "exec"), vars(module))
    return module


def seed_libraries(seed: int) -> None:
    random.seed(seed)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(seed)


def main(incoming: int, outgoing: int) -> None:
    with suppress(WireClosed):
        CandidateWire(incoming, outgoing).serve()
