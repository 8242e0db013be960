"""Learns which choices give the most gain for their cost."""

from random import Random
from typing import Any

_MEMORY = 0.99  # of earlier evidence at each new outcome, since what pays changes as a run matures
_PRIOR_WEIGHT = 2.0  # an untried choice counts as this many average tries
_EVIDENCE = 1.5  # events that an average gain counts as; more makes it explore less


class Bandit:
    """Thompson sampling. Gain is taken as a Poisson process in cost, with a gamma belief."""

    def __init__(self) -> None:
        self._arms: dict[str, list[float]] = {}  # gain, cost and tries
        self._total = [0.0, 0.0, 0.0]

    def draw(self, arm: str, rng: Random, optimism: float = 1.0) -> float:
        """A plausible gain per cost, as a multiple of the average."""
        total_gain, total_cost, tries = self._total
        typical_gain = (total_gain + 0.1) / (tries + 1)
        typical_cost = total_cost / tries if total_cost else 1.0
        gain, cost, own_tries = self._arms.get(arm, (0.0, 0.0, 0.0))
        # Each try also uses up a sample, so failing fast is not free.
        cost = max(cost, own_tries * typical_cost / 2)
        shape = _EVIDENCE * (gain / typical_gain + _PRIOR_WEIGHT * optimism)
        return rng.gammavariate(shape, 1 / (_EVIDENCE * (cost / typical_cost + _PRIOR_WEIGHT)))

    def learn(self, arm: str, gain: float, cost: float) -> None:
        for record in (*self._arms.values(), self._total):
            record[:] = [value * _MEMORY for value in record]
        for record in (self._arms.setdefault(arm, [0.0, 0.0, 0.0]), self._total):
            record[:] = record[0] + gain, record[1] + cost, record[2] + (cost > 0)

    def state(self) -> Any:
        return [self._arms, self._total]

    def restore(self, state: Any) -> None:
        self._arms, self._total = state
