"""Under noise, a program takes the lead only if it also beats the leader on fresh seeds."""

import asyncio
import math
from dataclasses import replace

from evolve.engine.bench import Bench
from evolve.engine.ledger import Ledger
from evolve.evaluation import Job
from evolve.intervals import interval
from evolve.program import Objectives, Program

_ROUNDS = (range(4), range(4, 8), range(8, 12))  # of seeds
_CONFIDENCE = 0.9  # two-sided, in each round
_FREE_RECHECKS, _RECHECKS_SHARE = 20, 0.02


class Duels:
    def __init__(self, bench: Bench, ledger: Ledger, objectives: Objectives) -> None:
        self._bench, self._ledger, self._objectives = bench, ledger, objectives
        self._turn = asyncio.Lock()
        self._heir: Program | None = None
        self._handicaps: dict[tuple[float, ...], float] = {}
        self._rechecks = 0
        self._has_seen_noise = bool(bench.journal.run.state("noisy"))

    async def judged(self, child: Program) -> Program:
        """The child: as it is, with a handicap that puts it behind the leader, or failed."""
        if not self._contends(child):
            return child
        async with self._turn:
            scores = self._scores(child)
            is_twin = len(set(scores)) > 1 and scores == self._scores(self._leader())
            if scores in self._handicaps:
                child = replace(child, handicap=self._handicaps[scores])
            if self._contends(child) and not is_twin and await self._is_noisy(child):
                child = await self._duel(child, self._leader())
            if child.handicap and len(set(scores)) > 1:  # its twins need no duel of their own
                self._handicaps[scores] = child.handicap
            if self._contends(child):
                self._heir = child
            return child

    def _leader(self) -> Program:
        """The last winner leads at once, though the population gets it a moment later."""
        best = self._ledger.population.best
        if self._heir is None or self._ledger.has_settled(self._heir):
            return best
        return max(best, self._heir, key=self._objectives.rank)

    def _contends(self, child: Program) -> bool:
        rank = self._objectives.rank
        return child.result.ok and rank(child) > rank(self._leader())

    def _scores(self, program: Program) -> tuple[float, ...]:
        return tuple(map(self._objectives.fitness_of, program.results))

    async def _is_noisy(self, child: Program) -> bool:
        vary = self._objectives.vary
        if self._has_seen_noise or vary(child.results) or vary(self._leader().results):
            return True
        # A child may be random where the seed was not. One in every few is enough to notice that.
        allowed = _FREE_RECHECKS + _RECHECKS_SHARE * self._bench.journal.totals.evaluations
        if len(child.results) > 1 or child.result.solution is not None or self._rechecks > allowed:
            return False
        self._rechecks += 1
        job = self._bench.fresh_job(child, "duel", child.id, -1)
        self._has_seen_noise = vary([child.result, await self._bench.evaluate(child, "duel", job)])
        self._bench.journal.save_states({"noisy": self._has_seen_noise})
        return self._has_seen_noise

    async def _duel(self, child: Program, leader: Program) -> Program:
        fitness = self._objectives.fitness_of
        leads: list[float] = []
        for indices in _ROUNDS:
            pairs = await self._bench.pairs(child, leader, "duel", indices)
            if failure := next((own for own, _ in pairs if not own.ok), None):
                self._bench.record(child, "score", Job(child.source, 0), failure)
                return replace(child, results=(*child.results, failure))
            if not all(other.ok for _, other in pairs):
                return child
            leads += [fitness(own) - fitness(other) for own, other in pairs]
            lead = interval(leads, _CONFIDENCE)
            if lead.low > 0:
                return child
            if lead.mean <= 0:
                break
        own, bar = self._objectives.merit(child), self._objectives.merit(leader)
        past_rounding = 4 * math.ulp(max(abs(own), abs(bar)))
        return replace(child, handicap=own - bar + max(-lead.mean, past_rounding))
