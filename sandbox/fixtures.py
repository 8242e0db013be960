"""What an evaluator's function gets for the parameters that it names."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from . import solutions
from .desk import Line
from .errors import BrokenEvaluator
from .measure import Measure
from .model import Model
from .parties import Party
from .shell import Shell
from .wire import JudgeWire, Wire

NEED_A_DESK = frozenset({"original", "measure", "shell", "original_shell", "model"})


def fixtures_for(
    job: dict[str, Any], seed_program: dict[str, Any], wire: Wire, desk: int | None
) -> dict[str, Callable[[], Any]]:
    """The function that makes each."""
    line: Any = desk and Line(desk)
    candidate, original = Party("candidate", job, line), Party("original", seed_program, line)
    return {
        "program": lambda: _python(candidate).imported(wire, job["candidate_seed"]),
        "seed": lambda: job["seed"],
        "source": lambda: {path: _plain(text) for path, text in job["files"].items()},
        "shell": lambda: Shell(candidate),
        "original": lambda: _python(original).imported(
            JudgeWire(*original.start("original")), job["candidate_seed"]
        ),
        "original_shell": lambda: Shell(original),
        "measure": lambda: Measure(candidate, original, line),
        "model": lambda: Model(line),
        **{name: partial(job["given"].get, name) for name in job["given"]},
        "best": lambda: solutions.decode(job["given"].get("best")),
        "solution": lambda: solutions.decode(job["given"].get("solution")),
    }


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _python(party: Party) -> Party:
    if not party.entry.endswith(".py"):
        raise BrokenEvaluator(
            f"the fixtures `program` and `original` need Python; for {party.entry} "
            "use `shell` and `original_shell`, or `source`"
        )
    return party
