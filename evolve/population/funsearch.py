"""FunSearch's island (Romera-Paredes et al., 2023), scaled to runs of hundreds of samples."""

import math
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from evolve.config import Config
from evolve.population.selector import Load, Selection, Selector
from evolve.program import Objectives, Program

Signature = tuple[str, ...]

_FIRST_TEMPERATURE = 1.0  # in units of the best cluster's lead over the median one
_PERIOD = 30  # programs on this island, in which the temperature falls to nothing
_PROGRAMS_IN_A_PROMPT = 2
_CLUSTERS_FOR_AN_ELITE = 4
_MOST_IN_A_CLUSTER = 4


class FunSearch(Selector):
    exchange = "reset"

    def __init__(self, config: Config) -> None:
        self._objectives = Objectives(config.objectives)
        self._most_clusters = _CLUSTERS_FOR_AN_ELITE * config.population.size
        self._clusters: dict[Signature, list[Program]] = {}  # both with the best first
        self._registered = 0

    def wants(self, program: Program) -> bool:
        rank = self._objectives.rank
        has_room = len(self._clusters) < self._most_clusters
        return has_room or rank(program) > rank(self.elites()[-1])

    def add(self, program: Program) -> None:
        self._registered += 1
        rank = self._objectives.rank
        cluster = self._clusters.setdefault(self._signature(program), [])
        cluster[:] = sorted([*cluster, program], key=rank, reverse=True)[:_MOST_IN_A_CLUSTER]
        ranked = sorted(self._clusters.items(), key=lambda item: rank(item[1][0]), reverse=True)
        self._clusters = dict(ranked[: self._most_clusters])

    def select(self, rng: Random, children: Mapping[int, int]) -> Selection:
        clusters = rng.choices(
            list(self._clusters.values()), self._softmax(), k=_PROGRAMS_IN_A_PROMPT
        )
        drawn = dict.fromkeys(_rather_short(cluster, rng) for cluster in clusters)
        parent, *earlier = sorted(drawn, key=self._objectives.rank, reverse=True)
        return Selection(parent, earlier, operator="best_shot")

    def elites(self) -> Sequence[Program]:
        return [cluster[0] for cluster in self._clusters.values()]

    def snapshot(self) -> Any:
        kept = [each.id for cluster in self._clusters.values() for each in cluster]
        return [kept, self._registered]

    def restore(self, snapshot: Any, load: Load) -> None:
        for program in load(snapshot[0]):
            self.add(program)
        self._registered = snapshot[1]

    def _signature(self, program: Program) -> Signature:
        """Its score on each seed. Unrounded, nearly every cluster would have one member."""
        return tuple(f"{result.metrics[self._objectives.first]:.4g}" for result in program.results)

    def _softmax(self) -> list[float]:
        scores = [self._objectives.merit(elite) / 2 for elite in self.elites()]
        lead = scores[0] - scores[len(scores) // 2] or scores[0] - scores[-1] or 1.0
        temperature = _FIRST_TEMPERATURE * (1 - self._registered % _PERIOD / _PERIOD)
        return [math.exp((score - scores[0]) / lead / temperature) for score in scores]


def _rather_short(cluster: Sequence[Program], rng: Random) -> Program:
    sizes = [program.source.size for program in cluster]
    weights = [math.exp((min(sizes) - size) / (max(sizes) or 1)) for size in sizes]
    return rng.choices(cluster, weights)[0]
