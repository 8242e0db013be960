"""Plain resampling: the baseline that evolution has to beat."""

from collections.abc import Mapping
from random import Random
from typing import Any

from evolve.population.selector import Load, Selection
from evolve.population.top_k import TopK
from evolve.program import SEED_ID, Program


class Resample(TopK):
    """Keeps the best programs, but asks for every child from the seed, and shows no other."""

    _seed: Program

    def add(self, program: Program) -> None:
        if program.id == SEED_ID:
            self._seed = program
        super().add(program)

    def select(self, rng: Random, children: Mapping[int, int]) -> Selection:
        return Selection(self._seed, [], operator="rewrite")

    def restore(self, snapshot: Any, load: Load) -> None:
        (self._seed,) = load([SEED_ID])
        super().restore(snapshot, load)
