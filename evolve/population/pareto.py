"""The Pareto front: the programs that no other beats in every objective."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import compress
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolve.config import Config
from evolve.population.selector import Load, Selection, Selector
from evolve.program import Objectives, Program

_PLACES_FOR_AN_ELITE = 6


class Front:
    """Past `most` programs, the one in the most crowded place leaves. With `by_length`, being
    short is one more objective."""

    def __init__(self, objectives: Objectives, most: int, *, by_length: bool = False) -> None:
        self._objectives, self._most, self._by_length = objectives, most, by_length
        self.programs: list[Program] = []
        """Best first."""
        self._vectors = np.empty((0, len(objectives.directions) + by_length))

    def wants(self, program: Program) -> bool:
        vector, rank = self._vector(program), self._objectives.rank
        no_worse = np.flatnonzero((self._vectors >= vector).all(axis=1))
        return all(
            rank(program) > rank(self.programs[index]) and (self._vectors[index] == vector).all()
            for index in no_worse
        )

    def add(self, program: Program) -> None:
        if not self.wants(program):
            return
        vector, rank = self._vector(program), self._objectives.rank
        self._keep(np.any(vector < self._vectors, axis=1))
        own = rank(program)
        place = bisect_left(self.programs, True, key=lambda each: rank(each) < own)
        self.programs.insert(place, program)
        self._vectors = np.insert(self._vectors, place, vector, axis=0)
        if len(self.programs) > self._most:
            most_crowded = 1 + self.room()[1:].argmin()
            self._keep(np.arange(len(self.programs)) != most_crowded)

    def room(self) -> NDArray[np.float64]:
        """Each program's crowding distance, as in NSGA-II. The ends have the most."""
        room = np.zeros(len(self.programs))
        for column in self._vectors.T / 2:  # halved, so that no span overflows
            order = column.argsort(kind="stable")
            values = column[order]
            room[order[1:-1]] += (values[2:] - values[:-2]) / (values[-1] - values[0] or 1)
            room[order[[0, -1]]] += self._vectors.shape[1]
        return room

    def restore(self, programs: list[Program]) -> None:
        self.programs = programs
        self._vectors = np.vstack([self._vectors, *map(self._vector, programs)])

    def _keep(self, mask: NDArray[np.bool_]) -> None:
        self.programs, self._vectors = list(compress(self.programs, mask)), self._vectors[mask]

    def _vector(self, program: Program) -> NDArray[np.float64]:
        """Higher is better in each place."""
        values = [
            program.metrics[name] * (1 if direction == "max" else -1)
            for name, direction in self._objectives.directions.items()
        ]
        values[0] = self._objectives.merit(program)
        return np.array([*values, -program.source.size] if self._by_length else values, float)


class Pareto(Selector):
    """Parents come from the front's emptier parts. A lone objective is set against length."""

    def __init__(self, config: Config) -> None:
        most = _PLACES_FOR_AN_ELITE * config.population.size
        self._objectives = Objectives(config.objectives)
        self._front = Front(self._objectives, most, by_length=len(config.objectives) == 1)
        self._best: Program | None = None

    def wants(self, program: Program) -> bool:
        return self._is_best(program) or self._front.wants(program)

    def add(self, program: Program) -> None:
        # Among equals in the first objective, the first-ranked need not be on the front.
        self._best = program if self._is_best(program) else self._best
        self._front.add(program)

    def select(self, rng: Random, children: Mapping[int, int]) -> Selection:
        programs, room = self._front.programs, self._front.room().tolist()
        parent, other = rng.choices(programs, room, k=2)
        shown = dict.fromkeys([programs[0], other])
        return Selection(parent, [each for each in shown if each is not parent])

    def elites(self) -> Sequence[Program]:
        return list(dict.fromkeys([self._best, *self._front.programs])) if self._best else []

    def snapshot(self) -> Any:
        return [each.id for each in (self._best, *self._front.programs) if each]

    def restore(self, snapshot: Any, load: Load) -> None:
        self._best, *front = load(snapshot)
        self._front.restore(front)

    def _is_best(self, program: Program) -> bool:
        rank = self._objectives.rank
        return not self._best or rank(program) > rank(self._best)
