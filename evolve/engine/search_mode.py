"""Search mode: each program starts from its island's best solution, and counts by its gain."""

import asyncio
import math
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count
from random import Random

from evolve.config import Config
from evolve.engine.bench import Bench
from evolve.engine.ledger import Ledger
from evolve.evaluation import Job, evaluation_seed, first_seed
from evolve.operators.local import Assignment
from evolve.program import Objectives, Program, Result
from evolve.source import Source


@dataclass(frozen=True)
class SearchAttempt:
    """One run of a search."""

    job: Job
    start: int
    """The program whose solution it was given."""
    result: Result
    gain: float
    """Minus infinity if it failed."""


class Searches:
    def __init__(self, bench: Bench, ledger: Ledger, config: Config) -> None:
        self.bench, self.seed, self._ledger = bench, config.seed, ledger
        self._objectives = Objectives(config.objectives)
        self._solution = lru_cache(2 * config.population.islands)(bench.journal.run.solution)

    async def examine(self, child: Program) -> Program:
        if child.results:  # the run was killed before its gain was stored
            return replace(child, gain=0.0)
        job = Job(child.source, first_seed(self.seed))
        if attempt := await self._inherited(child, job):
            return self.credit(child, attempt)
        job, holder = self.started(job, child.island)
        if stop := await self.bench.gates(child, "score", job, holder):
            return replace(child, results=(stop,))
        return self.credit(child, await self.attempt(job, holder))

    def started(self, job: Job, island: int) -> tuple[Job, Program]:
        """The job with the island's best solution, and the program that found that."""
        holder = self._ledger.population.holders[island]
        return replace(job, given={"best": self._solution(holder.id)}), holder

    async def attempt(self, job: Job, holder: Program) -> SearchAttempt:
        result, fitness = await self._run(job), self._objectives.fitness_of
        return SearchAttempt(job, holder.id, result, fitness(result) - fitness(holder.result))

    def credit(self, child: Program, attempt: SearchAttempt) -> Program:
        result = self.bench.record(child, "score", attempt.job, attempt.result, attempt.start)
        return replace(child, results=(result,), gain=attempt.gain if result.ok else None)

    async def _inherited(self, child: Program, job: Job) -> SearchAttempt | None:
        """After a rescore, a program starts from its own solution, if that is still valid."""
        if not (former := self.bench.journal.run.solution(child.id, outdated=True)):
            return None
        job = replace(job, given={"best": former})
        if (result := await self._run(job)).ok:
            return SearchAttempt(job, child.id, result, 0.0)
        self.bench.record(child, "trial", job, result, child.id)
        return None

    async def _run(self, job: Job) -> Result:
        result = await self.bench.run(job)
        if result.ok and result.solution is None:
            return replace(result, status="invalid", metrics={}, feedback="there is no solution")
        return result


class Prospect:
    """A lab whose fitness is the gain. It stops at the first, so that no solution is lost."""

    def __init__(
        self, searches: Searches, parent: Program, island: int, rng: Random, *, rerun: bool
    ) -> None:
        self._searches, self._parent, self._island, self._rerun = searches, parent, island, rerun
        series = rng.getrandbits(32)
        self._seeds = (evaluation_seed(searches.seed, "trial", (series, n)) for n in count())
        self._turn = asyncio.Lock()
        self.evaluations = 0
        self.find: SearchAttempt | None = None

    async def fitness(self, source: Source, *, guess: bool = False) -> float:
        async with self._turn:
            if self.find or (source == self._parent.source and not self._rerun):
                return 0.0
            self.evaluations += 1
            gain = await self._try(Job(source, next(self._seeds), background=True))
            self._searches.bench.journal.commit()
            return gain

    async def _try(self, job: Job) -> float:
        searches, parent = self._searches, self._parent
        job, holder = searches.started(job, self._island)
        if await searches.bench.gates(parent, "trial", job, holder):
            return -math.inf
        attempts = [await searches.attempt(job, holder)]
        if attempts[0].gain > 0 and not self._rerun:
            # A change that makes no difference gains as often as its parent, and would pile up.
            attempts.insert(0, await searches.attempt(replace(job, source=parent.source), holder))
        best = max(attempts, key=lambda attempt: attempt.gain)
        self.find = best if best.gain > 0 else None
        for attempt in attempts:
            if attempt is not self.find:  # which is recorded with the program that it becomes
                searches.bench.record(parent, "trial", attempt.job, attempt.result, attempt.start)
        return best.gain


class Rerun:
    """The local operator that runs a search again as it is, with other random numbers."""

    def applies(self, parent: Source) -> bool:
        return True

    async def vary(self, assignment: Assignment) -> Source | None:
        for _ in range(assignment.trials):
            await assignment.lab.fitness(assignment.parent)
        return None
