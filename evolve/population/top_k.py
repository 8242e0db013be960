"""Keeps an island's k best programs."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from evolve.config import Config
from evolve.population.selector import Load, Selection, Selector
from evolve.program import Objectives, Program


class TopK(Selector):
    def __init__(self, config: Config) -> None:
        self._objectives = Objectives(config.objectives)
        self._size = config.population.size
        self._elites: list[Program] = []

    def wants(self, program: Program) -> bool:
        rank = self._objectives.rank
        if twins := self._twins(program):
            return rank(program) > rank(twins[0])
        return not self._elites or rank(program) > rank(self._elites[-1])

    def add(self, program: Program) -> None:
        merit = self._objectives.merit
        if len(self._elites) == self._size and merit(program) < merit(self._elites[-1]):
            return
        # Of programs with equal scores, the first-ranked stays, and the newest so that the search
        # can drift across a plateau. More of them would crowd out every other idea.
        dropped = self._twins(program)[0 if self.wants(program) else 1 :]
        kept = [each for each in self._elites if each not in dropped]
        self._elites = sorted([*kept, program], key=self._objectives.rank, reverse=True)
        del self._elites[self._size :]

    def select(self, rng: Random, children: Mapping[int, int]) -> Selection:
        # The root keeps a good parent ahead of a poor one that has merely had fewer turns.
        weights = [
            1 / place / (1 + children.get(elite.id, 0)) ** 0.5
            for place, elite in enumerate(self._elites, start=1)
        ]
        (parent,) = rng.choices(self._elites, weights)
        twins = self._twins(parent)
        return Selection(parent, [each for each in self._elites if each not in twins])

    def elites(self) -> Sequence[Program]:
        return self._elites

    def snapshot(self) -> Any:
        return [elite.id for elite in self._elites]

    def restore(self, snapshot: Any, load: Load) -> None:
        self._elites = load(snapshot)

    def _twins(self, program: Program) -> list[Program]:
        merit = self._objectives.merit
        own = merit(program)
        return [each for each in self._elites if merit(each) == own]
