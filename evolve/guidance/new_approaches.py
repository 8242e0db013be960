"""Asks for a wholly different program at the start of a run, and when an island stagnates."""

from dataclasses import replace
from typing import Any

from evolve.config import Config
from evolve.guidance.contract import Attempt, Guidance
from evolve.population import Selection
from evolve.program import Objectives


class NewApproaches(Guidance):
    def __init__(self, config: Config) -> None:
        self._settings, self._objectives = config.prompt, Objectives(config.objectives)
        self._requests = 0
        self._peaks: list[float | None] = [None] * config.population.islands
        self._fruitless = [0] * config.population.islands

    def steer(self, selection: Selection) -> Selection:
        island, programs = selection.island, (selection.parent, *selection.elites)
        peak = max(self._objectives.fitness(each.metrics) for each in programs)
        if (before := self._peaks[island]) is None or peak > before:  # by whatever means
            self._peaks[island], self._fruitless[island] = peak, 0
        self._requests += 1
        is_stagnant = 0 < self._settings.patience <= self._fruitless[island]
        if self._requests > self._settings.first_round and not is_stagnant:
            return selection
        self._fruitless[island] = 0
        return replace(selection, operator="explore")

    def observe(self, attempt: Attempt) -> None:
        self._fruitless[attempt.sample.island] += 1

    def state(self) -> Any:
        return [self._requests, self._peaks, self._fruitless]

    def restore(self, state: Any) -> None:
        self._requests, self._peaks, self._fruitless = state
