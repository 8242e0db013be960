"""Natural evolution strategies, in the exponential form (xNES; Glasmachers et al., 2010)."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from evolve.optimize.optimizer import Array, Optimizer, Options, best_first, rank_weights


class NaturalES(Optimizer):
    """Follows the natural gradient of a full Gaussian, by at most `max_kl` nats in each step."""

    def __init__(
        self, start: ArrayLike, *, max_kl: float = 1.0, **options: Unpack[Options]
    ) -> None:
        self._max_kl = max_kl
        super().__init__(start, **options)

    @property
    def mean(self) -> Array:
        return self._outer(self._mean)

    @property
    def covariance(self) -> Array:
        return np.asarray(self._factor @ self._factor.T * np.outer(self._step, self._step))

    def _begin(self) -> None:
        self._mean, self._factor = np.zeros(self.dimension), np.eye(self.dimension)

    def _propose(self) -> Array:
        self._noise = self._normal(self.batch)
        return np.asarray(self._mean + self._noise @ self._factor.T)

    def _learn(self, points: Array, values: Array) -> None:
        utilities = np.full(self.batch, -1 / self.batch)
        utilities[best_first(values)[: self.batch // 2]] += rank_weights(self.batch // 2)
        # In the coordinates of the noise, the Fisher matrix is the identity.
        move = utilities @ self._noise
        rate = 0.6 * (3 + np.log(self.dimension)) / self.dimension**1.5
        growth, axes = np.linalg.eigh(rate * (self._noise.T * utilities) @ self._noise)
        while (np.expm1(growth) - growth).sum() / 2 + move @ move / 2 > self._max_kl:
            move, growth = 0.9 * move, 0.9 * growth
        self._mean = self._inside(self._mean + self._factor @ move)
        self._factor = self._factor @ (axes * np.exp(growth / 2)) @ axes.T
