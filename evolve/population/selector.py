"""The contract of a selector."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Protocol

from evolve.program import Program


@dataclass(frozen=True)
class Selection:
    parent: Program
    elites: Sequence[Program]
    """Other programs to learn from, the most useful first."""
    island: int = 0


class Selector(Protocol):
    """One island's archive, made as `Selector(config)`.

    Its state must follow from the calls to `add` alone, because a resume repeats those calls.
    """

    def wants(self, program: Program) -> bool:
        """Whether a program with these metrics is worth scoring on the remaining seeds."""

    def add(self, program: Program) -> None:
        """Offer a valid program. The best one must never be lost."""

    def select(self, rng: Random) -> Selection: ...

    def elites(self) -> Sequence[Program]:
        """What it keeps, best first."""
