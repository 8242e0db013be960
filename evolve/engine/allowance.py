"""Holds the replies that the evaluator asks for to the run's budget, and records them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evolve.config import Budget
from evolve.engine.budget import shares
from evolve.errors import UsageError
from evolve.evaluation import WorkerPool
from evolve.sample import Sample
from evolve.store import Journal, Totals

log = logging.getLogger(__name__)

_PAID = ("samples", "tokens", "dollars")
_SEARCH_SHARE = 0.8  # of those budgets, if the final scoring needs the model too


class BudgetSpent(UsageError):
    """The search ends on it. It reaches the user only if not even the seed can be scored."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"Scoring the seed takes more of the model than --{name} allows, since the "
            "evaluator's own prompts count too. Raise that budget."
        )
        self.name = name


class Allowance:
    def __init__(self, budget: Budget, pool: WorkerPool) -> None:
        pool.answerer.accounts = self
        self.budget: Callable[[], Budget] = lambda: budget
        self.proposals: Callable[[], int] = lambda: 0
        """The other requests in flight."""
        self._answerer = pool.answerer
        scoring, held_out = (pool.fixtures.get(name, ()) for name in ("evaluate", "held_out"))
        self.is_used = "model" in scoring
        self._must_save = "model" in held_out or (self.is_used and "seed" in scoring)
        self._share = 1.0
        self._journal: Journal | None = None
        self._early: list[Sample] = []
        self._totals = Totals()

    def open(self, journal: Journal) -> None:
        """The search begins. The seed was scored before there was a run to record that in."""
        self._journal, self._totals = journal, journal.totals
        self._share = _SEARCH_SHARE if self._must_save else 1.0
        while self._early:
            self.record(self._early.pop(0))

    @contextmanager
    def final_scoring(self) -> Iterator[None]:
        self._share = 1.0
        try:
            yield
        except BudgetSpent as spent:
            log.warning("--%s leaves no room to finish the final scoring", spent.name)

    def spent(self, coming: int = 0) -> str | None:
        """The budget that has no room for a reply, after those in flight and this many more."""
        return self._spent_with(self._answerer.in_flight + self.proposals() + coming)

    def require(self, replies: int) -> None:
        if name := self.spent(replies - 1) if replies else self._spent_with(0):
            raise BudgetSpent(name)

    def _spent_with(self, in_flight: int) -> str | None:
        used = shares(self.budget(), self._totals, in_flight)
        return next((name for name in _PAID if used.get(name, 0) >= self._share), None)

    def record(self, sample: Sample) -> None:
        if self._journal:
            self._journal.add_sample(sample, None)
            self._journal.commit()
            return
        self._early.append(sample)
        self._totals.samples += 1
        self._totals.tokens += sample.tokens
        self._totals.dollars += sample.dollars
