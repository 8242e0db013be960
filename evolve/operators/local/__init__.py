"""Operators that need no model. Each tries many variations, and offers only its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Protocol

from evolve.source import Source


class Lab(Protocol):
    """Runs trials, all on one seed."""

    async def fitness(self, source: Source, *, guess: bool = False) -> float:
        """Higher is better, and a failure is minus infinity.

        With `guess`, a program that starts to behave like a known one gets that one's fitness.
        """


@dataclass(frozen=True)
class Assignment:
    parent: Source
    lab: Lab
    rng: Random
    trials: int
    """About how many to make."""
    donors: Sequence[Source] = ()
    """Other programs of the run, the failed ones too."""


class LocalOperator(Protocol):
    def applies(self, parent: Source) -> bool: ...

    async def vary(self, assignment: Assignment) -> Source | None:
        """A better program, if it finds one."""
