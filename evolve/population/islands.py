"""Islands evolve apart, and now and then each sends its best to the next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from evolve.config import Config
from evolve.population.selector import Selection, Selector
from evolve.program import SEED_ID, Objectives, Program

_STAY = 3  # turns on one island, whose prompts begin alike and so hit a server's prefix cache


@dataclass(frozen=True)
class Arrival:
    """A program comes to an island. The arrivals, in order, are the population's whole history."""

    kind: Literal["seed", "birth", "migration"]
    program: Program
    island: int


class Population:
    best: Program

    def __init__(self, config: Config, selector: Callable[[Config], Selector]) -> None:
        self._objectives = Objectives(config.objectives)
        self._migrate_every = config.population.migrate_every
        self._births = 0
        self.islands: Sequence[Selector] = [
            selector(config) for _ in range(config.population.islands)
        ]

    def select(self, turn: int, rng: Random) -> Selection:
        island = turn // _STAY % len(self.islands)
        return replace(self.islands[island].select(rng), island=island)

    def found(self, seed: Program) -> list[Arrival]:
        return [self.replay(Arrival("seed", seed, island)) for island in range(len(self.islands))]

    def add(self, program: Program) -> list[Arrival]:
        arrivals = [self.replay(Arrival("birth", program, program.island))]
        if self._births % self._migrate_every == 0:
            arrivals += [self.replay(migration) for migration in self._migrations()]
        elif program is self.best:
            # The first step from the seed is often the hardest, and need not be made twice.
            stuck = [i for i, each in enumerate(self.islands) if each.elites()[0].id == SEED_ID]
            arrivals += [self.replay(Arrival("migration", program, island)) for island in stuck]
        return arrivals

    def replay(self, arrival: Arrival) -> Arrival:
        self.islands[arrival.island].add(arrival.program)
        self._births += arrival.kind == "birth"
        rank = self._objectives.rank
        if arrival.kind == "seed" or rank(arrival.program) > rank(self.best):
            self.best = arrival.program
        return arrival

    def _migrations(self) -> list[Arrival]:
        migrations = []
        for index, island in enumerate(self.islands):
            migrant = self.islands[index - 1].elites()[0]
            if all(elite.id != migrant.id for elite in island.elites()):
                migrations.append(Arrival("migration", migrant, index))
        return migrations
