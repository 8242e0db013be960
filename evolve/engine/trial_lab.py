"""Where one assignment of local search runs its trials."""

import asyncio
from collections.abc import Hashable
from dataclasses import replace

from evolve.engine.examiner import Examiner
from evolve.evaluation import Job
from evolve.evaluation.trials import Trials
from evolve.program import Program, Result
from evolve.source import Source

_LEAST_TRIAL_SECONDS, _MOST_SLOWDOWN = 2, 10  # a variation that is slower has a runaway loop


class TrialLab:
    """Runs one trial at a time, so that an assignment takes one worker."""

    def __init__(self, trials: Trials, examiner: Examiner, parent: Program) -> None:
        self._trials, self._examiner, self._parent = trials, examiner, parent
        self._turn = asyncio.Lock()
        self._accepted: set[Hashable] = set()
        self.evaluations = 0

    @property
    def has_leeway(self) -> bool:
        return len(self._accepted) > 1

    async def fitness(self, source: Source, *, guess: bool = False) -> float:
        async with self._turn:
            return await self._trials.fitness(source, self._evaluate, guess=guess)

    async def _evaluate(self, job: Job) -> Result:
        self.evaluations += 1
        seconds = max(_LEAST_TRIAL_SECONDS, _MOST_SLOWDOWN * self._parent.result.seconds)
        result = await self._examiner.trial(replace(job, seconds=seconds), self._parent)
        if result.ok and (behaviour := result.behaviour):
            # A command's answers do not cross the wire, so its scores stand for them.
            scores = tuple(result.metrics.values())
            self._accepted.add(behaviour.answers if behaviour.calls > 0 else scores)
        return result
