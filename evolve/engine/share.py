"""How much of the evaluators' time local search gets."""

import time
from typing import Any

from evolve.sample import Sample

_LEAST_SHARE = 0.02
_HEAD_START_SECONDS = 10.0
_HALF_LIFE_SECONDS = 600.0  # of what each side has gained and spent
_PRIOR = [1.0, 20.0]  # gain and seconds


class Share:
    """It follows the gain per second of local search, against that of the models.

    `most` is the number of workers that it may use at once. Without `timed`, no clock is read.
    """

    def __init__(self, *, workers: int, most: int, alone: bool, timed: bool) -> None:
        self._workers, self._most, self._alone, self.timed = workers, most, alone, timed
        self._local, self._model = [0.0, 0.0], [0.0, 0.0]
        self._credit = _HEAD_START_SECONDS if timed else 1.0
        self._credited_at = time.monotonic()

    @property
    def value(self) -> float:
        local, model = (
            (gain + _PRIOR[0]) / (seconds + _PRIOR[1])
            for gain, seconds in (self._local, self._model)
        )
        return min(max(2 * local / (local + model), _LEAST_SHARE), 1.0)

    def allows(self, searching: int, examining: int) -> bool:
        if self.timed:
            now = time.monotonic()
            self._earn(now - self._credited_at)
            self._credited_at = now
        # In lockstep a child is examined in every round, so its turn would never come.
        is_idle = searching < self._most and (
            searching + examining < self._workers or not self.timed
        )
        return is_idle and (self._alone or self._credit > 0)

    def local_spent(self, seconds: float) -> None:
        self._credit -= seconds
        _add(self._local, 0.0, seconds)

    def local_gained(self, gain: float) -> None:
        _add(self._local, gain, 0.0)

    def model_made(self, sample: Sample, gain: float) -> None:
        # A child that is merely valid counts a little, so a fruitless search fades beside it.
        _add(self._model, gain if gain >= 0.5 else gain / 10, sample.seconds if self.timed else 1.0)
        if not self.timed:
            self._earn(1.0)

    def state(self) -> Any:
        return [self._local, self._model]

    def restore(self, state: Any) -> None:
        self._local, self._model = state

    def _earn(self, seconds: float) -> None:
        self._credit = min(self._credit + seconds * self.value * self._most, _HEAD_START_SECONDS)


def _add(record: list[float], gain: float, seconds: float) -> None:
    kept = 0.5 ** (seconds / _HALF_LIFE_SECONDS)
    record[:] = kept * record[0] + gain, kept * record[1] + seconds
