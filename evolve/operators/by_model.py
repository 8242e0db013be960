"""What a model can be asked for."""

from collections.abc import Sequence
from typing import Protocol

from evolve.population import Selection
from evolve.program import Program


class ModelOperator(Protocol):
    template: str
    """The prompt template of its request."""
    writes_edits: bool
    """Whether it asks for SEARCH/REPLACE edits, and not for whole blocks."""
    needs_a_plan: bool
    """Whether the model has to say something first, and the bandit has no choice."""

    def parents(self, selection: Selection, failures: Sequence[Program]) -> Sequence[Program]:
        """The program to change, then any to draw on. With none, it does not apply for now."""


class Rewrite:
    template = "rewrite.j2"
    writes_edits = False
    needs_a_plan = False

    def parents(self, selection: Selection, failures: Sequence[Program]) -> Sequence[Program]:
        return [selection.parent]


class Edit(Rewrite):
    template = "edit.j2"
    writes_edits = True


class Crossover(Rewrite):
    template = "crossover.j2"

    def parents(self, selection: Selection, failures: Sequence[Program]) -> Sequence[Program]:
        return [selection.parent, selection.elites[0]] if selection.elites else []


class Repair(Rewrite):
    template = "repair.j2"
    needs_a_plan = True  # a small model that starts with the code copies it, fault and all

    def parents(self, selection: Selection, failures: Sequence[Program]) -> Sequence[Program]:
        return failures[-1:]


class Explore(Rewrite):
    template = "explore.j2"


class BestShot(Rewrite):
    template = "best_shot.j2"

    def parents(self, selection: Selection, failures: Sequence[Program]) -> Sequence[Program]:
        return [selection.parent, *selection.elites[:1]]
