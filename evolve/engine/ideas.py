"""Programs that get local search of their own, before they have to compete with the elites."""

from random import Random
from typing import Any

from evolve.program import SEED_ID

_PATIENCE = 4  # assignments with no gain, before a climb is given up
_MOST = 6


class Ideas:
    """The model's new children, and climbs that are still gaining.

    One climb is always on its way, from the seed if need be. Without those fresh starts, whether a
    run succeeds depends on the first gain that it happens to find.
    """

    def __init__(self) -> None:
        self._assignments_left: dict[int, int] = {}
        self._taken: list[int] = []

    def take(self, rng: Random) -> int:
        left = self._assignments_left
        if not any(count > 1 or number in self._taken for number, count in left.items()):
            left[SEED_ID] = _PATIENCE
        (number,) = rng.choices(list(left), list(left.values()))
        left[number] -= 1
        if not left[number]:
            del left[number]
        self._taken = [*self._taken[-_MOST:], number]
        return number

    def add(self, number: int) -> None:
        """A new idea gets one assignment to show a gain."""
        waiting = [each for each, count in self._assignments_left.items() if count == 1]
        if len(waiting) >= _MOST:
            del self._assignments_left[waiting[0]]
        self._assignments_left[number] = 1

    def improved(self, parent: int, child: int) -> None:
        if parent in self._taken:
            self._assignments_left.pop(parent, None)
            self._assignments_left[child] = _PATIENCE

    def forget(self, numbers: set[int]) -> None:
        left = self._assignments_left
        self._assignments_left = {each: left[each] for each in left if each not in numbers}

    def state(self) -> Any:
        return [list(self._assignments_left.items()), self._taken]

    def restore(self, state: Any) -> None:
        self._assignments_left, self._taken = dict(state[0]), state[1]
