"""Methods that keep a population of points."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from evolve.optimize.optimizer import Array, Optimizer, Options, best_first


class _Population(Optimizer):
    def _default_batch(self) -> int:
        return max(16, 5 * self.dimension)

    def _begin(self) -> None:
        self.batch = max(4, self.batch)
        self._members = self._inside(2 * self._normal(self.batch))
        self._members[0] = 0
        self._values = np.full(self.batch, np.inf)

    def _propose(self) -> Array:
        return self._inside(self._breed()) if self.evaluations else self._members.copy()

    def _breed(self) -> Array:
        raise NotImplementedError


class DifferentialEvolution(_Population):
    """DE/rand/1/bin: a trial takes a `crossover` share from the mutant a + `weight` (b - c)."""

    def __init__(
        self,
        start: ArrayLike,
        *,
        weight: float = 0.7,
        crossover: float = 0.9,
        **options: Unpack[Options],
    ) -> None:
        self._weight, self._crossover = weight, crossover
        super().__init__(start, **options)

    def _breed(self) -> Array:
        order = self._rng.random((self.batch, self.batch)) + np.eye(self.batch)  # never itself
        a, b, c = self._members[np.argsort(order)[:, :3].T]
        from_mutant = self._rng.random(self._members.shape) < self._crossover
        from_mutant[np.arange(self.batch), self._rng.integers(self.dimension, size=self.batch)] = (
            True
        )
        return np.where(from_mutant, a + self._weight * (b - c), self._members)

    def _learn(self, points: Array, values: Array) -> None:
        better = values <= self._values
        self._members[better], self._values[better] = points[better], values[better]


class PopulationMethod(_Population):
    """Tournament parents, crossover or convex recombination, mutation, and elitism."""

    def _breed(self) -> Array:
        rivals = self._rng.integers(self.batch, size=(2, self.batch, 2))
        mothers, fathers = self._members[rivals.min(axis=2)]  # members are kept best first
        crossover = self._rng.integers(2, size=mothers.shape)
        convex = self._rng.random((self.batch, 1))
        share = np.where(self._rng.random((self.batch, 1)) < 0.5, crossover, convex)
        # Mutations are of many sizes around the population's own spread.
        sizes = self._members.std(axis=0) * np.exp(self._rng.normal(-0.5, 1, (self.batch, 1)))
        return np.asarray(
            share * mothers + (1 - share) * fathers + sizes * self._normal(self.batch)
        )

    def _learn(self, points: Array, values: Array) -> None:
        elite = self.batch // 2
        members = np.vstack([points, self._members[:elite]])
        values = np.concatenate([values, self._values[:elite]])
        kept = best_first(values)[: self.batch]
        self._members, self._values = members[kept], values[kept]
