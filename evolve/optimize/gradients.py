"""Methods that estimate the gradient, and step against it."""

from typing import Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from evolve.optimize.optimizer import Array, Optimizer, Options

Scheme = Literal["forward", "backward", "centred"]


class _Descent(Optimizer):
    """Moves by a length that grows while successive gradients agree, and else shrinks."""

    gradient: Array
    """The latest estimate, in the function's own units."""

    def _begin(self) -> None:
        self._point = np.zeros(self.dimension)
        self._length = 1.0
        self._direction = np.zeros(self.dimension)

    def _descend(self, gradient: Array) -> None:
        self.gradient = gradient / self._step
        direction = -gradient / (np.linalg.norm(gradient) or 1.0)
        agrees = direction @ self._direction >= 0 and direction.any()
        self._length *= 1.2 if agrees else 0.6
        self._direction = direction
        self._point = self._inside(self._point + self._length * self._perturbed(direction))

    def _perturbed(self, direction: Array) -> Array:
        return direction


class FiniteDifferences(_Descent):
    """Gradient descent. A batch is the point, and those `delta` steps away on each axis."""

    def __init__(
        self,
        start: ArrayLike,
        *,
        scheme: Scheme = "centred",
        delta: float = 1e-6,
        **options: Unpack[Options],
    ) -> None:
        self._signs = {"forward": [1], "backward": [-1], "centred": [1, -1]}[scheme]
        self._delta = delta
        super().__init__(start, **options)
        self._last_good = self._point

    def _propose(self) -> Array:
        offsets = [sign * self._delta * np.eye(self.dimension) for sign in self._signs]
        return self._inside(self._point + np.vstack([np.zeros(self.dimension), *offsets]))

    def _learn(self, points: Array, values: Array) -> None:
        if not np.isfinite(values[0]):
            self._length /= 2
            self._point = (self._point + self._last_good) / 2
            return
        self._last_good = self._point
        # A neighbour that failed is left out, which makes that difference one-sided.
        worked = np.isfinite(values[1:])
        rises = np.where(worked, values[1:] - values[0], 0).reshape(-1, self.dimension)
        runs = ((points[1:] - points[0]).sum(axis=1) * worked).reshape(-1, self.dimension)
        spread = (runs**2).sum(axis=0)
        self._descend((rises * runs).sum(axis=0) / np.where(spread > 0, spread, 1))


class NoisyGradientDescent(FiniteDifferences):
    """Adds Gaussian noise to each move, and restarts `reach` steps away once it has settled."""

    def __init__(
        self,
        start: ArrayLike,
        *,
        noise: float = 0.3,
        reach: float = 3.0,
        **options: Unpack[Options],
    ) -> None:
        self._noise, self._reach = noise, reach
        self.restarts = 0
        super().__init__(start, **options)

    def _perturbed(self, direction: Array) -> Array:
        noise: Array = self._noise * self._normal(1)[0] / np.sqrt(self.dimension)
        return direction + noise

    def _learn(self, points: Array, values: Array) -> None:
        super()._learn(points, values)
        if self._length < 100 * self._delta:
            self.restarts += 1
            self._begin()
            self._point = self._inside(self._reach * self._normal(1)[0])


class AntitheticES(_Descent):
    """OpenAI-ES: the gradient of the smoothed function, from pairs of opposite samples.

    With a `learning_rate` it takes plain gradient steps and keeps its sampling radius at `step`.
    """

    def __init__(
        self, start: ArrayLike, *, learning_rate: float | None = None, **options: Unpack[Options]
    ) -> None:
        self._learning_rate = learning_rate
        super().__init__(start, **options)

    def _default_batch(self) -> int:
        return 2 * super()._default_batch()

    def _propose(self) -> Array:
        self._directions = self._normal(self.batch // 2)
        self._radius = min(1.0, self._length)
        mirrored: Array = np.vstack([self._directions, -self._directions])
        return self._point + self._radius * mirrored

    def _learn(self, points: Array, values: Array) -> None:
        worked = values[np.isfinite(values)]
        worst = worked.max() + (np.ptp(worked) or 1.0) if worked.size else 0.0
        ahead, behind = np.split(np.minimum(values, worst), 2)
        gradient = (ahead - behind) / (2 * self._radius) @ self._directions / len(ahead)
        if self._learning_rate is None:
            self._descend(gradient)
            self._length = max(self._length, 1e-12)
        else:
            self.gradient = gradient / self._step
            self._point = self._inside(
                self._point - self._learning_rate * self.gradient / self._step
            )
