"""Islands evolve apart. Now and then their best migrate, or the worse half of them is reset."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random
from typing import Any, Literal, Self

from evolve.config import Config
from evolve.population.pareto import Front
from evolve.population.selector import Load, Selection, Selector
from evolve.program import RERUN, SEED_ID, USER, Objectives, Program
from evolve.resources import plugin

_STAY = 3  # turns on one island, whose prompts begin alike and so hit a server's prefix cache
_MOST_ON_THE_FRONT = 200
_HOLDERS_SHARE = 0.5  # of the parents
_FRESH_STARTS = ("seed", "explore", USER)  # their children are worth having even if worse


@dataclass(frozen=True)
class Arrival:
    """A program comes to an island. The arrivals, in order, are the population's whole history.

    A `reset` empties the island first.
    """

    kind: Literal["seed", "birth", "migration", "reset"]
    program: Program
    island: int


class Population:
    best: Program

    def __init__(self, config: Config, selector: Callable[[Config], Selector]) -> None:
        self._config, self._selector = config, selector
        self._objectives = Objectives(config.objectives)
        self._children: Counter[int] = Counter()
        self._has_front = len(config.objectives) > 1
        self.clear()

    @classmethod
    def of(cls, config: Config) -> Self:
        """With the selector that the settings name."""
        return cls(config, plugin("selectors", config.population.selector))

    def clear(self) -> None:
        """Forget every arrival."""
        self._births = 0
        self._front = Front(self._objectives, _MOST_ON_THE_FRONT)
        self.islands = [
            self._selector(self._config) for _ in range(self._config.population.islands)
        ]
        self.holders: dict[int, Program] = {}
        """In search mode, the program that has each island's best solution."""

    def island_of(self, turn: int) -> int:
        return turn // _STAY % len(self.islands)

    def select(self, turn: int, rng: Random) -> Selection:
        island = self.island_of(turn)
        selection = self.islands[island].select(rng, self._children)
        # Gains shrink as solutions improve, so the latest gain would never get a child by its rank.
        if (holder := self.holders.get(island)) and rng.random() < _HOLDERS_SHARE:
            others = [each for each in selection.elites if each.source != holder.source]
            selection = replace(selection, parent=holder, elites=others)
        parent, elites = selection.parent, self.islands[island].elites()
        equals = [each for each in elites if each.metrics == parent.metrics and each is not parent]
        return replace(selection, island=island, equals=equals)

    def count_child(self, parent: int) -> None:
        self._children[parent] += 1

    def wants(self, program: Program) -> bool:
        """Whether a program with these metrics is worth scoring on the remaining seeds."""
        return (
            program.operator in _FRESH_STARTS
            or self.islands[program.island].wants(program)
            or (self._has_front and self._front.wants(program))
        )

    def found(self, seed: Program) -> list[Arrival]:
        return [self.replay(Arrival("seed", seed, island)) for island in range(len(self.islands))]

    def add(self, program: Program) -> list[Arrival]:
        birth = self.replay(Arrival("birth", program, program.island))
        return [birth, *map(self.replay, self._exchange(program))]

    def replay(self, arrival: Arrival) -> Arrival:
        if arrival.kind == "reset":
            self.islands[arrival.island] = self._selector(self._config)
        if arrival.program.operator != RERUN:
            self.islands[arrival.island].add(arrival.program)
        if arrival.program.gain is not None:
            holder = self.holders.get(arrival.island, arrival.program)
            self.holders[arrival.island] = max(holder, arrival.program, key=self._fitness)
        self._births += arrival.kind == "birth"
        if self._has_front:
            self._front.add(arrival.program)
        if arrival.kind == "seed" or self._beats_the_best(arrival.program):
            self.best = arrival.program
        return arrival

    def standings(self) -> dict[str, Any]:
        """Who is where, as JSON data."""
        elites = [(island, island.elites()) for island in self.islands]
        return {
            "best": self.best.id,
            "front": [each.id for each in self._front.programs or [self.best]],
            "holders": [holder.id for holder in self.holders.values()],
            "islands": [[each.id for each in kept] for _, kept in elites],
            "cells": [[island.cell(each) for each in kept] for island, kept in elites],
        }

    def snapshot(self) -> Any:
        """All that follows from the arrivals, as JSON data. None if the selector cannot say."""
        islands = [island.snapshot() for island in self.islands]
        if None in islands:
            return None
        return {
            "islands": islands,
            "births": self._births,
            "best": self.best.id,
            "front": [each.id for each in self._front.programs],
            "holders": [[island, holder.id] for island, holder in self.holders.items()],
        }

    def rebuild(self, snapshot: Any, load: Load) -> None:
        """In place of the arrivals that came before the snapshot."""
        for island, kept in zip(self.islands, snapshot["islands"], strict=True):
            island.restore(kept, load)
        self._births, (self.best,) = snapshot["births"], load([snapshot["best"]])
        self._front.restore(load(snapshot["front"]))
        holders = dict(snapshot["holders"])
        self.holders = dict(zip(holders, load(holders.values()), strict=True))

    def state(self) -> Any:
        """What does not follow from the arrivals."""
        elites = {elite.id for island in self.islands for elite in island.elites()}
        self._children = Counter({n: count for n, count in self._children.items() if n in elites})
        return list(self._children.items())

    def restore(self, state: Any) -> None:
        self._children = Counter(dict(state))

    def _fitness(self, program: Program) -> float:
        return self._objectives.fitness(program.metrics)

    def _beats_the_best(self, program: Program) -> bool:
        rank, merit = self._objectives.rank, self._objectives.merit
        if program.gain is not None:  # in search mode, it is the solution that counts
            return self._fitness(program) > self._fitness(self.best)
        # A rank reads the source, which few programs come close enough to need.
        return merit(program) >= merit(self.best) and rank(program) > rank(self.best)

    def _exchange(self, newborn: Program) -> list[Arrival]:
        is_due = self._births % self._config.population.migrate_every == 0
        if self.islands[0].exchange == "reset":
            return self._resets() if is_due else []
        if is_due:
            return self._migrations()
        if newborn is not self.best or self.holders:  # each island has solutions of its own
            return []
        # The first step from the seed is often the hardest, and need not be made twice.
        stuck = [i for i, each in enumerate(self.islands) if each.elites()[0].id == SEED_ID]
        return [Arrival("migration", newborn, island) for island in stuck]

    def _migrations(self) -> list[Arrival]:
        migrations = []
        for index, island in enumerate(self.islands):
            migrant = self.islands[index - 1].elites()[0]
            if all(elite.id != migrant.id for elite in island.elites()):
                migrations.append(Arrival("migration", migrant, index))
        return migrations

    def _resets(self) -> list[Arrival]:
        """Each island of the worse half starts again, from the best of one of the others."""
        rng = Random(f"{self._config.seed} reset {self._births}")
        leaders = [island.elites()[0] for island in self.islands]
        worst_first = sorted(
            range(len(leaders)), key=lambda i: (self._objectives.rank(leaders[i]), rng.random())
        )
        half = len(leaders) // 2
        return [
            Arrival("reset", leaders[rng.choice(worst_first[half:])], island)
            for island in worst_first[:half]
        ]
