"""How much of the machine local search gets."""

import time
from typing import Any, NamedTuple

from evolve.engine.cores import SpareCores
from evolve.sample import Sample

_LEAST_SHARE, _MOST_SHARE = 0.02, 0.8
_TURN_SECONDS = 10.0  # of a worker
_MOST_CREDIT_SECONDS = 120.0
_HALF_LIFE_SECONDS = 600.0  # of what each side has gained and spent
_PRIOR_SECONDS = 20.0  # in which each side is expected to gain once, before it has shown more
_HOPE_FADES = 3


class Load(NamedTuple):
    """The jobs in flight."""

    sampling: int
    examining: int
    searching: int


class Share:
    """It follows the gain per second of local search, against that of the models.

    A model that computes on every core nearly stops when it has to share one, because its threads
    wait for each other at each step. Beside such a model, the two take turns.

    `cores` is given if a model is on this machine. Without `timed`, no clock is read.
    """

    def __init__(self, workers: int, cores: SpareCores | None, *, alone: bool, timed: bool) -> None:
        self.workers, self._cores, self._alone, self.timed = workers, cores, alone, timed
        self._local, self._model = [0.0, 0.0], [0.0, 0.0]
        self._hope = 1.0  # local search's expected gain in those seconds
        self._credit = _TURN_SECONDS if timed else 1.0
        self._credited_at = time.monotonic()
        self._has_heard_model = self._is_overdue = False
        self.has_the_machine = False
        """Whether it is local search's turn, so that no request may start."""

    @property
    def value(self) -> float:
        local, model = (
            (gain + hope) / (seconds + _PRIOR_SECONDS)
            for gain, seconds, hope in ((*self._local, self._hope), (*self._model, 1.0))
        )
        return min(max(local / (local + model), _LEAST_SHARE), _MOST_SHARE)

    def update(self, load: Load) -> None:
        """Say what is in flight."""
        if not self.timed:
            return
        if self._cores:
            self._cores.watch(model_is_alone=load.sampling > 0 == load.examining + load.searching)
        since, self._credited_at = self._credited_at, time.monotonic()
        if not self._has_begun_turn(load):
            self._earn(self._credited_at - since)
        is_due = self._credit >= _TURN_SECONDS
        goes_on = self.has_the_machine and (self._credit > 0 or load.searching > 0)
        self.has_the_machine = self._spare() == 0 and (is_due or goes_on)
        has_waited_long = self._is_overdue or self._credit >= _MOST_CREDIT_SECONDS
        self._is_overdue = self.has_the_machine and has_waited_long

    def allows(self, load: Load) -> bool:
        """Whether one more assignment may start."""
        if not self.timed:  # a child is examined in every round, so waiting for that would never do
            return not load.searching and (self._alone or self._credit > 0)
        is_idle = load.searching + load.examining < self.workers
        has_room = load.searching < (self._spare() or 0) or self._has_begun_turn(load)
        return is_idle and has_room and (self._alone or self._credit > 0)

    def local_spent(self, seconds: float, *, has_leeway: bool) -> None:
        """Where all valid variations give the same answers, a gain takes a new algorithm."""
        self._credit -= seconds
        odds = self._odds()
        self._hope = 1.0 if has_leeway else self._hope / _HOPE_FADES
        if self._credit > 0 and not has_leeway:  # it was earned on a hope that has faded
            self._credit *= self._odds() / odds
        _add(self._local, 0.0, seconds / self.workers)

    def local_gained(self, gain: float) -> None:
        _add(self._local, gain, 0.0)

    def model_made(self, sample: Sample, gain: float) -> None:
        # A child that is merely valid counts a little, so a fruitless search fades beside it.
        _add(self._model, gain if gain >= 0.5 else gain / 10, sample.seconds if self.timed else 1.0)
        self._has_heard_model = True
        if not self.timed:
            self._earn(1.0)

    def state(self) -> Any:
        return [self._local, self._model]

    def restore(self, state: Any) -> None:
        self._local, self._model = state

    def _has_begun_turn(self, load: Load) -> bool:
        """It begins with the last reply, unless that takes too long to come."""
        return self.has_the_machine and (self._is_overdue or not load.sampling)

    def _spare(self) -> int | None:
        """The workers that can run beside the model; None while that is being measured."""
        if not self._cores:
            return self.workers
        if self._cores.count is None:  # a model that answers before it is measured needs little
            return self.workers if self._has_heard_model else None
        return self._cores.count

    def _odds(self) -> float:
        return self.value / (1 - self.value)

    def _earn(self, seconds: float) -> None:
        earned = seconds * self._odds() * self.workers
        self._credit = min(self._credit + earned, _MOST_CREDIT_SECONDS)


def _add(record: list[float], gain: float, seconds: float) -> None:
    kept = 0.5 ** (seconds / _HALF_LIFE_SECONDS)
    record[:] = kept * record[0] + gain, kept * record[1] + seconds
