"""The loop that keeps the models and the evaluators busy."""

import time
from collections.abc import Callable
from functools import partial

from evolve.config import Config
from evolve.engine.allowance import BudgetSpent
from evolve.engine.asking import Asking
from evolve.engine.budget import Progress
from evolve.engine.examiner import Examiner
from evolve.engine.helm import Helm
from evolve.engine.jobs import Jobs
from evolve.engine.ledger import Ledger
from evolve.engine.local_search import Finding, LocalSearch
from evolve.engine.share import Load
from evolve.operators.sampler import Delivery
from evolve.program import RERUN, SEED_ID, Objectives, Program
from evolve.sample import Sample

_TICK_SECONDS = 0.25
_GRACE_SECONDS = 3  # for the evaluations in hand, once the time is up


class Engine:
    def __init__(
        self,
        config: Config,
        jobs: Jobs,
        ledger: Ledger,
        asking: Asking,
        local_search: LocalSearch,
        examiner: Examiner,
    ) -> None:
        self._jobs, self._ledger = jobs, ledger
        self._asking, self._local_search, self._examiner = asking, local_search, examiner
        self._models = asking.sampler.ensemble.models
        self._helm = Helm(config, ledger, asking.sampler, local_search)
        asking.allowance.budget = lambda: self._helm.config.budget
        self._next_tick = 0.0

    async def run(self, watch: Callable[[Progress], None]) -> str:
        """Search until a budget is spent. Returns the budget's name."""
        for child, sample in self._ledger.unsettled():
            self._examine(child, sample)
        self._helm.begin()
        may_start = True
        try:
            await self._helm.obey(self._jobs, self._examine)
            while not (reason := self._asking.refused_by or self.progress().spent()):
                if may_start and not self._helm.is_paused:
                    self._start_jobs()
                if self._is_exhausted():
                    return "nothing left to try"
                may_start = await self._finish_jobs()
                self._asking.stop_if_fruitless()
                if self._tick(watch):
                    await self._helm.obey(self._jobs, self._examine)
            await self._wind_down(reason, watch)
            return reason
        finally:
            await self._jobs.cancel("sample", "exam", "search")
            watch(self.progress())

    def progress(self) -> Progress:
        journal, population = self._ledger.journal, self._ledger.population
        journal.elapsed()
        return Progress(
            journal.run.id,
            self._helm.config.budget,
            journal.totals,
            Objectives(self._helm.config.objectives),
            self._ledger.lookup(SEED_ID),
            population.best,
            [island.elites() for island in population.islands],
        )

    async def _finish_jobs(self) -> bool:
        """A child whose evaluation the budget cannot pay for is left for a resume."""
        try:
            return await self._jobs.finish(_TICK_SECONDS)
        except BudgetSpent as spent:
            self._asking.refused_by = spent.name
            return False

    def _tick(self, watch: Callable[[Progress], None]) -> bool:
        """Returns whether one was due."""
        if time.monotonic() < self._next_tick:
            return False
        self._next_tick = time.monotonic() + _TICK_SECONDS
        bench = self._examiner.bench
        outages = [bench.outage, bench.pool.outage, *(model.outage for model in self._models)]
        self._ledger.journal.save_states({"outages": list(filter(None, outages))})
        self._ledger.journal.keep_time()
        watch(self.progress())
        return True

    def _start_jobs(self) -> None:
        if not self._local_search.has_the_machine(self._load()):
            self._asking.start(self.progress(), self._receive)
        while search := self._local_search.next(self._load()):
            self._jobs.start("search", search, then=self._adopt)

    def _load(self) -> Load:
        return Load(
            self._jobs.count("sample"), self._jobs.count("exam"), self._jobs.count("search")
        )

    def _receive(self, delivery: Delivery) -> None:
        sample, child = self._ledger.receive(delivery.sample, delivery.child)
        if child:
            self._examine(child, sample)
        else:
            self._learn(sample, None, gain=0.0)

    def _adopt(self, finding: Finding) -> None:
        adopt = partial(self._ledger.adopt, finding.source, (finding.parent.id,))
        child = adopt(finding.operator, finding.island)
        self._local_search.finished(finding)
        if finding.attempt and (searches := self._examiner.searches):
            child = child or adopt(RERUN, finding.island)
            assert child
            self._settle(None, searches.credit(child, finding.attempt))
        elif child:
            self._examine(child, None)

    def _examine(self, child: Program, sample: Sample | None = None) -> None:
        self._jobs.start("exam", self._examiner.examine(child), then=partial(self._settle, sample))

    def _settle(self, sample: Sample | None, child: Program) -> None:
        best = self._ledger.population.best
        complete = self._examiner.is_complete(child)
        sample, gain = self._ledger.settle(child, sample, complete=complete)
        self._learn(sample, child, gain)
        if self._ledger.population.best is not best:
            self._asking.note_new_best()

    def _learn(self, sample: Sample | None, child: Program | None, gain: float) -> None:
        if child and child.id in self._ledger.banned:
            child = None  # it was on its way when its parent was banned
        self._local_search.observe(child, sample, gain)
        if sample:
            self._asking.learn(sample, child, gain)

    def _is_exhausted(self) -> bool:
        is_idle = not self._jobs.count("sample", "exam", "search")
        return is_idle and not self._models and self._local_search.is_exhausted

    async def _wind_down(self, reason: str, watch: Callable[[Progress], None]) -> None:
        """Let what is paid for be evaluated, as far as the time allows."""
        await self._jobs.cancel("search")
        if reason in ("minutes", "target"):
            await self._jobs.cancel("sample")
        minutes = self._helm.config.budget.minutes
        deadline = 60 * minutes + _GRACE_SECONDS if minutes else float("inf")
        while self._jobs.count("sample", "exam") and self._ledger.journal.elapsed() < deadline:
            await self._finish_jobs()
            self._tick(watch)
