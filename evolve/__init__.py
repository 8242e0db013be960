"""Improve a program against an evaluator, with a language model and local search."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each name is imported when it is first used, so that importing the package costs nothing.
_HOMES = {
    "api.checking": ["check"],
    "api.comparison": ["compare"],
    "api.launch": ["open_run", "resume", "runs", "start"],
    "api.run": ["Run"],
    "api.scoring": ["score", "tune"],
    "engine": ["Progress"],
    "errors": ["EvolveError", "UsageError"],
    "program": ["Program", "Result"],
    "store": ["Event"],
    "store.steering": ["Command"],
    "task": ["Task"],
    "web.one_file": ["write_report"],
}

if TYPE_CHECKING:
    from evolve.api.checking import check as check
    from evolve.api.comparison import compare as compare
    from evolve.api.launch import open_run as open_run
    from evolve.api.launch import resume as resume
    from evolve.api.launch import runs as runs
    from evolve.api.launch import start as start
    from evolve.api.run import Run as Run
    from evolve.api.scoring import score as score
    from evolve.api.scoring import tune as tune
    from evolve.engine import Progress as Progress
    from evolve.errors import EvolveError as EvolveError
    from evolve.errors import UsageError as UsageError
    from evolve.program import Program as Program
    from evolve.program import Result as Result
    from evolve.store import Event as Event
    from evolve.store.steering import Command as Command
    from evolve.task import Task as Task
    from evolve.web.one_file import write_report as write_report
else:
    __all__ = [name for names in _HOMES.values() for name in names]

    def __dir__() -> list[str]:
        return __all__

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"evolve.{home}"), name)
        raise AttributeError(f"module 'evolve' has no attribute {name!r}")
