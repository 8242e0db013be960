"""Keeps an island's k best programs."""

from collections.abc import Sequence
from random import Random

from evolve.config import Config
from evolve.population.selector import Selection
from evolve.program import Objectives, Program


class TopK:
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
        # Of programs with equal scores, the first-ranked stays, and the newest so that the search
        # can drift across a plateau. More of them would crowd out every other idea.
        dropped = self._twins(program)[0 if self.wants(program) else 1 :]
        kept = [each for each in self._elites if each not in dropped]
        self._elites = sorted([*kept, program], key=self._objectives.rank, reverse=True)
        del self._elites[self._size :]

    def select(self, rng: Random) -> Selection:
        weights = [1 / place for place in range(1, len(self._elites) + 1)]
        (parent,) = rng.choices(self._elites, weights)
        return Selection(parent, [each for each in self._elites if each not in self._twins(parent)])

    def elites(self) -> Sequence[Program]:
        return self._elites

    def _twins(self, program: Program) -> list[Program]:
        fitness = self._objectives.fitness
        return [each for each in self._elites if fitness(each.metrics) == fitness(program.metrics)]
