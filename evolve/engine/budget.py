"""How far a run has come, and whether it has to end."""

from collections.abc import Sequence
from dataclasses import dataclass

from evolve.config import Budget
from evolve.program import Objectives, Program
from evolve.store import Totals


@dataclass(frozen=True)
class Progress:
    run: int
    budget: Budget
    totals: Totals
    objectives: Objectives
    seed: Program
    best: Program
    islands: Sequence[Sequence[Program]]

    def shares(self, in_flight: int = 0) -> dict[str, float]:
        return shares(self.budget, self.totals, in_flight)

    def spent(self, in_flight: int = 0) -> str | None:
        """The name of a budget that is used up, or `target`."""
        target, objectives = self.budget.target, self.objectives
        if target is not None and objectives.fitness(self.best.metrics) >= objectives.orient(
            target
        ):
            return "target"
        shares = self.shares(in_flight)
        return next(
            (name for name in sorted(shares, key="minutes".__ne__) if shares[name] >= 1), None
        )


def shares(budget: Budget, totals: Totals, in_flight: int) -> dict[str, float]:
    """How much of each budget is used, with requests in flight taken at the average cost."""
    growth = 1 + in_flight / max(totals.samples, 1)
    pairs = {
        "samples": (totals.samples + in_flight, budget.samples),
        "minutes": (totals.seconds / 60, budget.minutes),
        "tokens": (totals.tokens * growth, budget.tokens),
        "dollars": (totals.dollars * growth, budget.dollars),
        "evaluations": (totals.evaluations, budget.evaluations),
    }
    return {
        name: used / limit if limit else 1.0
        for name, (used, limit) in pairs.items()
        if limit is not None
    }
