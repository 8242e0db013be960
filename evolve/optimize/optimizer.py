"""What every optimiser shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


class Options(TypedDict, total=False):
    step: ArrayLike
    bounds: tuple[ArrayLike, ArrayLike] | None
    batch: int | None
    seed: int | None


class Optimizer(ABC):
    """Minimises from `start`. Call `ask` and `tell` in turn.

    `step` is the scale of a first move, for all coordinates or for each.
    `bounds` is (lower, upper).
    `batch` is the number of points that `ask` gives, where the method leaves a choice.

    A subclass works in units of `step` around `start`, and never sees either.
    """

    def __init__(
        self,
        start: ArrayLike,
        *,
        step: ArrayLike = 1.0,
        bounds: tuple[ArrayLike, ArrayLike] | None = None,
        batch: int | None = None,
        seed: int | None = None,
    ) -> None:
        self._start = np.atleast_1d(np.asarray(start, dtype=float))
        self._step, self._lower, self._upper = (
            np.broadcast_to(np.asarray(each, dtype=float), self._start.shape)
            for each in (step, *((-np.inf, np.inf) if bounds is None else bounds))
        )
        if self._start.ndim != 1 or not self._start.size or not np.isfinite(self._start).all():
            raise ValueError("start must be a vector of finite numbers")
        if not (self._step > 0).all() or (batch is not None and batch < 2):
            raise ValueError("step must be positive, and batch at least 2")
        if not ((self._lower <= self._start) & (self._start <= self._upper)).all():
            raise ValueError("start must lie within the bounds")
        self.dimension = self._start.size
        self.batch = batch or self._default_batch()
        self.best, self.best_value = self._start.copy(), np.inf
        self.evaluations = 0
        self._rng = np.random.default_rng(seed)
        self._asked: Array | None = None
        self._begin()

    def ask(self) -> Array:
        """Points to evaluate, one a row. They may be evaluated in parallel."""
        if self._asked is None:
            self._asked = self._propose()
        return self._outer(self._asked)

    def tell(self, values: Sequence[float | None] | Array) -> None:
        """The points' values, in order. None or a value that is not finite marks a failure."""
        scores = np.array(values, dtype=float)
        if self._asked is None or scores.shape != self._asked.shape[:1]:
            raise ValueError("tell takes one value for each point of the last ask")
        points, self._asked = self._asked, None
        scores[~np.isfinite(scores)] = np.inf
        self.evaluations += len(scores)
        if scores.min() < self.best_value:
            self.best, self.best_value = self._outer(points[scores.argmin()]), float(scores.min())
        self._learn(points, scores)

    @abstractmethod
    def _begin(self) -> None: ...

    @abstractmethod
    def _propose(self) -> Array: ...

    @abstractmethod
    def _learn(self, points: Array, values: Array) -> None:
        """Failed points have the value infinity."""

    def _default_batch(self) -> int:
        return 4 + int(3 * np.log(self.dimension))

    def _normal(self, rows: int) -> Array:
        return self._rng.standard_normal((rows, self.dimension))

    def _inside(self, points: Array) -> Array:
        lower, upper = ((edge - self._start) / self._step for edge in (self._lower, self._upper))
        return np.asarray(np.clip(points, lower, upper))

    def _outer(self, points: Array) -> Array:
        return np.asarray(np.clip(self._start + self._step * points, self._lower, self._upper))


def best_first(values: Array) -> NDArray[np.intp]:
    return np.argsort(values, kind="stable")


def rank_weights(count: int) -> Array:
    """Weights that sum to 1 and fall with the logarithm of the rank."""
    weights: Array = np.log(count + 0.5) - np.log(np.arange(1, count + 1))
    return weights / float(weights.sum())


def minimize(
    function: Callable[[Array], float | None], optimizer: Optimizer, evaluations: int
) -> Optimizer:
    """Ask and tell for as many whole batches as fit in `evaluations`."""
    while optimizer.evaluations + len(points := optimizer.ask()) <= evaluations:
        optimizer.tell([function(point) for point in points])
    return optimizer
