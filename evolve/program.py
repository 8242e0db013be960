"""Programs, what evaluating them gives, and how they rank."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import mean
from typing import Any, Literal, NamedTuple

from evolve.source import Source

SEED_ID = 1
USER = "user"
"""The operator of a program that the user added to a run."""
RERUN = "rerun"
"""In search mode, the operator of a known program that has found a better solution."""

Status = Literal["ok", "invalid", "timeout", "crashed", "gated", "familiar", "unscored"]
"""A `gated` program works, but did too badly in an early stage to get a score.

Only a trial can be `familiar`: it was ended early, since it behaved like a known program.
An `unscored` program has no result from today's evaluator.
"""
Metrics = Mapping[str, float]


class Behaviour(NamedTuple):
    """How many calls the judge made, and checksums of the first of them and of their answers."""

    calls: int
    questions: int
    answers: int


@dataclass(frozen=True)
class Result:
    """One evaluation. Only an `ok` one has metrics: a failure is never a number."""

    status: Status
    metrics: Metrics = field(default_factory=dict)
    feedback: str = ""
    seconds: float = 0.0
    output: str = ""
    """The end of what the evaluator and the candidate printed."""
    calls: Mapping[str, Any] = field(default_factory=dict)
    """If asked for: what each of the program's functions took and returned."""
    behaviour: Behaviour | None = None
    solution: str | None = None
    """The evaluator's `solution`, as lossless JSON. Empty once the store has it."""

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    def data(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("status", "metrics", "feedback", "seconds")}


def combine(results: Sequence[Result]) -> Result:
    """Repeats as one result: the first failure, or else the mean of each metric."""
    if failure := next((result for result in results if not result.ok), None):
        return failure
    if len(results) == 1:
        return results[0]
    shared = [name for name in results[0].metrics if all(name in r.metrics for r in results)]
    metrics = {name: mean(result.metrics[name] for result in results) for name in shared}
    return replace(results[0], metrics=metrics)


@dataclass(frozen=True, eq=False)
class Program:
    id: int
    source: Source
    parents: tuple[int, ...]
    operator: str
    island: int
    results: tuple[Result, ...] = ()
    """Its evaluations on the run's seeds, in the order of those seeds."""
    gain: float | None = None
    """In search mode only: how much better its solution is than the one that it started from."""
    handicap: float = 0.0
    """How much of its first objective was luck, if it failed to take the lead on fresh seeds."""

    @cached_property
    def result(self) -> Result:
        return combine(self.results) if self.results else Result("unscored")

    @property
    def metrics(self) -> Metrics:
        return self.result.metrics


@dataclass(frozen=True)
class Objectives:
    """Each metric's direction. The first one ranks programs."""

    directions: Mapping[str, Literal["min", "max"]]

    @cached_property
    def first(self) -> str:
        return next(iter(self.directions))

    def orient(self, value: float) -> float:
        """A value of the first objective, turned so that higher is better."""
        return value if self.directions[self.first] == "max" else -value

    def fitness(self, metrics: Metrics) -> float:
        return self.orient(metrics[self.first])

    def fitness_of(self, result: Result) -> float:
        """For comparing trials, where a failure ranks below every number."""
        return self.fitness(result.metrics) if result.ok else -math.inf

    def vary(self, results: Iterable[Result]) -> bool:
        return len(set(map(self.fitness_of, results))) > 1

    def passes(self, metrics: Metrics, record: float | None) -> bool:
        """Whether they beat a published value by more than its last digits can hide."""
        if record is None:
            return False
        return self.fitness(metrics) > self.orient(record) + 1e-9 * abs(record)

    def merit(self, program: Program) -> float:
        """What selection goes by, in place of the first objective. Higher is better."""
        if program.gain is not None:
            return program.gain
        return self.fitness(program.metrics) - program.handicap

    def rank(self, program: Program) -> tuple[float, ...]:
        """Higher is better. Ties go to the seed, then to the shorter, then to the older."""
        is_seed = program.id == SEED_ID
        return self.merit(program), is_seed, -program.source.size, -program.id

    def check(self, result: Result) -> Result:
        """The result with finite metrics only, or an invalid one if it lacks an objective."""
        if not result.ok:
            return result
        for name in self.directions:
            if name not in result.metrics:
                returned = ", ".join(result.metrics) or "no numbers"
                fault = f"the objective {name} is missing: the evaluator returned {returned}"
            elif not math.isfinite(result.metrics[name]):
                fault = f"the objective {name} is {result.metrics[name]}, which is not finite"
            else:
                continue
            feedback = f"{fault}\n{result.feedback}".strip()
            return replace(result, status="invalid", metrics={}, feedback=feedback)
        finite = {name: value for name, value in result.metrics.items() if math.isfinite(value)}
        return replace(result, metrics=finite)
