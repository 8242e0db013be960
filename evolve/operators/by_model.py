"""What a model can be asked for."""

import re
from collections.abc import Sequence
from typing import Protocol

from evolve.population import Selection
from evolve.program import Program
from evolve.sample import Style

_BEFORE_A_VALUE = re.compile(r"(?m)^[ \t]+(return|\w[\w.,\[\] ]* [-+*/]?=)(?= )")
_DEFINITION = re.compile(r"(?m)^\s*(def|class) ")
_LONGEST_ENDING = 400  # characters


class ModelOperator(Protocol):
    template: str
    """The prompt template of its request."""
    writes_edits: bool
    """Whether it asks for SEARCH/REPLACE edits, and not for whole blocks."""
    style: Style | None
    """The one that it needs, in place of the bandit's choice."""

    def parents(self, selection: Selection, failures: Sequence[Program]) -> Sequence[Program]:
        """The program to change, then any to draw on. With none, it does not apply for now."""

    def openings(self, block: str) -> Sequence[str]:
        """The code that the reply may be made to begin with. With none, it does not apply."""


class Rewrite:
    template = "rewrite.j2"
    writes_edits = False
    style: Style | None = None

    def parents(self, selection: Selection, failures: Sequence[Program]) -> Sequence[Program]:
        return [selection.parent]

    def openings(self, block: str) -> Sequence[str]:
        return [""]


class Complete(Rewrite):
    """The model goes on from a point in the parent, and does not see what stood there.

    A small model that sees a formula copies it with other constants. This way it writes another.
    """

    template = "complete.j2"
    style = "code"

    def openings(self, block: str) -> Sequence[str]:
        values = _BEFORE_A_VALUE.finditer(block, max(0, len(block) - _LONGEST_ENDING))
        ends = (value.end() for value in values)
        return [block[:end].lstrip("\n") for end in ends if not _DEFINITION.search(block, end)]


class Edit(Rewrite):
    template = "edit.j2"
    writes_edits = True


class Crossover(Rewrite):
    template = "crossover.j2"

    def parents(self, selection: Selection, failures: Sequence[Program]) -> Sequence[Program]:
        return [selection.parent, selection.elites[0]] if selection.elites else []


class Repair(Rewrite):
    template = "repair.j2"
    style = "plan"  # a small model that starts with the code copies it, fault and all

    def parents(self, selection: Selection, failures: Sequence[Program]) -> Sequence[Program]:
        return failures[-1:]


class Explore(Rewrite):
    template = "explore.j2"


class BestShot(Rewrite):
    template = "best_shot.j2"

    def parents(self, selection: Selection, failures: Sequence[Program]) -> Sequence[Program]:
        return [selection.parent, *selection.elites[:1]]
