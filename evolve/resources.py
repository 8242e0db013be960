"""Finds what ships beside the code, and what other packages plug in."""

import os
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from typing import Any, Literal

from evolve.errors import UsageError, suggest


def bundled(name: Literal["migrations", "prompts", "sandbox", "tasks"]) -> Path:
    """A folder that lies inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name


def cache_folder() -> Path:
    """For what can be made again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "evolve")


def plugin(group: str, name: str) -> Any:
    """What some package has registered under `name`, in the entry points `evolve.<group>`."""
    known = _installed().select(group=f"evolve.{group}")
    if name not in known.names:
        kind = group.replace("_", " ")
        raise UsageError(f"{name} is not among the installed {kind}. {suggest(name, known.names)}")
    return known[name].load()


@cache
def _installed() -> EntryPoints:
    """Finding them reads every package's metadata."""
    return entry_points()
