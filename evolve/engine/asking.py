"""Keeps the models' slots full, for as long as the budget allows and the replies are of use."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from random import Random

from evolve.engine.allowance import Allowance
from evolve.engine.budget import Progress
from evolve.engine.jobs import Jobs
from evolve.engine.ledger import Ledger
from evolve.errors import EvolveError
from evolve.evaluation import Pool
from evolve.operators.reflection import Answer, Reflection
from evolve.operators.sampler import Delivery, Sampler
from evolve.program import Program
from evolve.sample import Sample, kind_of

_MOST_FRUITLESS_SAMPLES = 80
_MOST_UNPROVEN_SAMPLES = 90  # with those in flight, however many slots there are


class Asking:
    def __init__(
        self,
        seed: int,
        jobs: Jobs,
        ledger: Ledger,
        sampler: Sampler,
        reflection: Reflection,
        allowance: Allowance,
        pool: Pool,
    ) -> None:
        self._seed, self._jobs, self._ledger, self._pool = seed, jobs, ledger, pool
        self.sampler, self._reflection, self.allowance = sampler, reflection, allowance
        allowance.proposals = partial(jobs.count, "sample")
        self._turn, self._draws = ledger.journal.totals.samples, 0
        self._fruitless: list[Sample] = []
        self.refused_by: str | None = None
        """The budget that the evaluator's own prompts have used up."""

    def start(self, progress: Progress, receive: Callable[[Delivery], None]) -> None:
        """Fill the free slots. Only now is a parent chosen, so it is the freshest there is."""
        jobs = self._jobs
        while jobs.count("sample", "exam") < self._backlog() and self._can_pay(progress):
            rng = Random(f"{self._seed} {self._turn} {self._draws}")
            if question := self._reflection.next(rng):
                jobs.start("sample", question, then=self._reflect)
            elif order := self.sampler.order(self._ledger.population, rng):
                self._reflection.earn()
                jobs.start("sample", self.sampler.fetch(order), then=receive)
            else:
                self._draws += 1
                return
            self._turn, self._draws = self._turn + 1, 0

    def learn(self, sample: Sample, child: Program | None, gain: float) -> None:
        self.sampler.learn(sample, child, gain)
        self._fruitless = [] if sample.outcome in ("ok", "gated") else [*self._fruitless, sample]

    def note_new_best(self) -> None:
        self._fruitless.clear()

    def stop_if_fruitless(self) -> None:
        if len(self._fruitless) >= _MOST_FRUITLESS_SAMPLES:
            causes = Counter((each.outcome, kind_of(each.error)) for each in self._fruitless)
            (outcome, error), count = causes.most_common(1)[0]
            raise EvolveError(
                f"Stopped early: none of the last {len(self._fruitless)} samples gave a new, valid "
                f"program. The commonest outcome, {count} times, was {outcome}: {error}. "
                "`evolve status` has advice."
            )

    def _backlog(self) -> int:
        if self.allowance.is_used:  # scoring a child costs more replies than making it
            return self._pool.size
        most = 2 * max(self._pool.size, self.sampler.ensemble.slots)
        has_borne_fruit = self._ledger.journal.totals.outcomes["ok"] > 0
        return most if has_borne_fruit else min(most, _MOST_UNPROVEN_SAMPLES - len(self._fruitless))

    def _can_pay(self, progress: Progress) -> bool:
        if progress.spent(in_flight=self._jobs.count("sample")):
            return False
        if self.allowance.is_used and (name := self.allowance.spent()):
            self.refused_by = None if self._jobs.count("sample", "exam") else name
            return False
        return True

    def _reflect(self, answer: Answer) -> None:
        if sample := self._reflection.finish(answer):
            self._ledger.receive(sample, None)
