"""The contract of a selector."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Literal, NamedTuple, Protocol

from evolve.program import Program

Load = Callable[[Iterable[int]], list[Program]]
"""From ids to programs, in the same order."""


@dataclass(frozen=True)
class Selection:
    parent: Program
    elites: Sequence[Program]
    """Other programs to learn from, the most useful first."""
    island: int = 0
    operator: str | None = None
    """The model operator to use, in place of the bandit's choice."""
    equals: Sequence[Program] = ()
    """The island's other elites with the parent's very metrics."""


class Cell(NamedTuple):
    """Where an elite lies on a map."""

    place: Sequence[int]
    descriptors: Mapping[str, float]


class Selector(Protocol):
    """One island's archive, made as `Selector(config)`. Subclass it to get the defaults.

    Its state must follow from the calls to `add` alone, because a resume repeats those calls.
    With `snapshot` and `restore`, it repeats only the latest.
    """

    exchange: Literal["migration", "reset"] = "migration"
    """How good programs spread between islands."""

    def add(self, program: Program) -> None:
        """Offer a valid program. The best one must never be lost."""

    def select(self, rng: Random, children: Mapping[int, int]) -> Selection:
        """`children` says, by id, how many a model has been asked for from each elite."""

    def elites(self) -> Sequence[Program]:
        """What it keeps, best first."""

    def wants(self, program: Program) -> bool:
        """Whether a program with these metrics is worth scoring on the remaining seeds."""
        return True

    def cell(self, elite: Program) -> Cell | None:
        return None

    def snapshot(self) -> Any:
        """Its whole state as JSON data, with ids for programs. None if it cannot say."""
        return None

    def restore(self, snapshot: Any, load: Load) -> None:
        """Called on a new selector."""
        return
