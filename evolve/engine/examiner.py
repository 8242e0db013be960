"""Takes a child through the stages, the run's seeds, and a duel with the leader."""

import asyncio
import math
from dataclasses import replace
from functools import partial
from statistics import pstdev

from evolve.config import Config
from evolve.engine.bench import Bench
from evolve.engine.duels import Duels
from evolve.engine.ledger import Ledger
from evolve.engine.search_mode import Searches
from evolve.evaluation import Job, Pool, evaluation_seed
from evolve.program import SEED_ID, Objectives, Program, Result, combine

_DOUBT = 2.0  # standard deviations that a child may have lost by bad luck


class Examiner:
    def __init__(self, pool: Pool, ledger: Ledger, config: Config) -> None:
        self._ledger, self._run_seed = ledger, config.seed
        self._objectives = Objectives(config.objectives)
        self.repeats = config.repeats or 1
        self.bench = Bench(pool, ledger.journal, config)
        self._duels = Duels(self.bench, ledger, self._objectives)
        is_search = "best" in pool.fixtures["evaluate"]
        self.searches = Searches(self.bench, ledger, config) if is_search else None

    async def examine(self, child: Program) -> Program:
        """Score it seed by seed, for as long as it may become an elite."""
        if self.searches:
            return await self.searches.examine(child)
        if not child.results and (stop := await self._gates(child, "score", Job(child.source, 0))):
            return replace(child, results=(stop,))
        while not child.results or (not self.is_complete(child) and self._has_a_chance(child)):
            self.bench.journal.commit()  # the last result is stored with the outcome
            child = await self._on_more_seeds(child)
        return await self._duels.judged(child) if self.is_complete(child) else child

    def is_complete(self, child: Program) -> bool:
        return len(child.results) == self.repeats

    async def trial(self, job: Job, parent: Program) -> Result:
        stop = await self._gates(parent, "trial", job)
        return stop or await self.bench.evaluate(parent, "trial", job)

    async def _on_more_seeds(self, child: Program) -> Program:
        """Once it has shown a chance, its seeds spread over a cluster's free workers."""
        done = len(child.results)
        indices = range(done, self.repeats)[: self.bench.pool.width if done else 1]
        jobs = [Job(child.source, evaluation_seed(self._run_seed, "score", n)) for n in indices]
        results = await asyncio.gather(*map(self.bench.run, jobs))
        recorded = map(partial(self.bench.record, child, "score"), jobs, results, strict=True)
        return replace(child, results=(*child.results, *recorded))

    async def _gates(self, program: Program, purpose: str, job: Job) -> Result | None:
        return await self.bench.gates(program, purpose, job, self._ledger.population.best)

    def _has_a_chance(self, child: Program) -> bool:
        if not child.result.ok:
            return False
        # Some seeds are easier than others, so its mean is projected from an elite's on the same.
        population = self._ledger.population
        parent = self._ledger.lookup(child.parents[0])
        elite = parent if self.is_complete(parent) and parent.result.ok else population.best
        so_far = combine(elite.results[: len(child.results)]).metrics
        projected = {
            name: elite.metrics[name] + (value - so_far[name]) if name in elite.metrics else value
            for name, value in child.metrics.items()
        }
        first = self._objectives.first
        if child.metrics[first] != so_far[first]:
            projected[first] += self._objectives.orient(self._doubt(elite, len(child.results)))
        return population.wants(replace(child, results=(Result("ok", projected),)))

    def _doubt(self, elite: Program, seeds: int) -> float:
        """How much better than its projection a child may turn out."""
        spread = max(
            pstdev(map(self._objectives.fitness_of, program.results))
            for program in (elite, self._ledger.lookup(SEED_ID))
        )
        return _DOUBT * spread * math.sqrt(1 / seeds - 1 / self.repeats)
