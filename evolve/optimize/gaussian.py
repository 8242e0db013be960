"""Methods that sample a Gaussian, and move it to the best samples."""

import numpy as np

from evolve.optimize.optimizer import Array, Optimizer, best_first, rank_weights


class GreedySearch(Optimizer):
    """Moves to the best sample, if that is better. The radius grows then, and shrinks otherwise."""

    def _begin(self) -> None:
        self._mean, self._value, self._radius = np.zeros(self.dimension), np.inf, 1.0

    def _propose(self) -> Array:
        points = self._inside(self._mean + self._radius * self._normal(self.batch))
        if not self.evaluations:
            points[0] = self._mean
        return points

    def _learn(self, points: Array, values: Array) -> None:
        self._radius *= 1.2 if values.min() < self._value else 0.7
        if values.min() <= self._value and np.isfinite(values.min()):
            self._mean, self._value = points[values.argmin()], values.min()


class GaussianES(Optimizer):
    """An isotropic Gaussian, whose mean becomes the plain average of the better half."""

    def _begin(self) -> None:
        self._mean, self._radius = np.zeros(self.dimension), 1.0
        self._path = np.zeros(self.dimension)

    def _weights(self, count: int) -> Array:
        return np.full(count, 1 / count)

    def _propose(self) -> Array:
        self._noise = self._normal(self.batch)
        return self._mean + self._radius * self._noise

    def _learn(self, points: Array, values: Array) -> None:
        weights = self._weights(self.batch // 2)
        move = weights @ self._noise[best_first(values)[: len(weights)]]
        self._mean = self._inside(self._mean + self._radius * move)
        # Recent moves that add up to more than a random walk would call for a larger radius.
        rate = 1 / np.sqrt(self.dimension + 1)
        self._path = (1 - rate) * self._path + np.sqrt(
            rate * (2 - rate) / (weights @ weights)
        ) * move
        excess = self._path @ self._path / self.dimension - 1
        self._radius = min(self._radius * np.exp(min(rate * excess / 2, 0.5)), 1e12)


class WeightedGaussianES(GaussianES):
    """The same, with the better half weighted by rank."""

    def _weights(self, count: int) -> Array:
        return rank_weights(count)


class CrossEntropy(Optimizer):
    """Refits the mean and the covariance to the best fifth."""

    def _default_batch(self) -> int:
        return max(20, 10 * self.dimension)

    def _begin(self) -> None:
        self._mean, self._covariance = np.zeros(self.dimension), np.eye(self.dimension)

    def _propose(self) -> Array:
        spreads, axes = np.linalg.eigh(self._covariance)
        return self._inside(self._mean + self._normal(self.batch) * np.sqrt(abs(spreads)) @ axes.T)

    def _learn(self, points: Array, values: Array) -> None:
        elite = points[best_first(values)[: max(1, self.batch // 5)]]
        # Measured from the old mean, so that on a slope it stretches and does not collapse.
        moves = elite - self._mean
        self._covariance = 0.3 * self._covariance + 0.7 * moves.T @ moves / len(elite)
        self._mean = elite.mean(axis=0)
