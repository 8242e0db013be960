"""Runs evaluations for a run, and records each."""

import asyncio
import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from evolve.config import Config
from evolve.evaluation import Job, Pool, Unavailable, evaluation_seed
from evolve.evaluation.checks import VERIFIER_FAULT
from evolve.evaluation.seeds import Series
from evolve.evaluation.stages import early_stages
from evolve.program import Program, Result
from evolve.store import Journal

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 15


class Bench:
    def __init__(self, pool: Pool, journal: Journal, config: Config) -> None:
        self.pool, self.journal, self._config = pool, journal, config
        self._bars = lru_cache(1)(journal.run.stages)
        self.outage: str | None = None

    async def run(self, job: Job) -> Result:
        """The run pauses here while the evaluator cannot work."""
        while True:
            try:
                result = await self.pool.evaluate(job)
            except Unavailable as cause:
                self.outage = str(cause)
                log.warning("Paused: %s. Trying again in %d s", cause, _PAUSE_SECONDS)
                await asyncio.sleep(_PAUSE_SECONDS)
            else:
                self.outage = None
                return result

    def record(
        self, program: Program, purpose: str, job: Job, result: Result, start: int | None = None
    ) -> Result:
        """Returns the result without its solution, which may be large."""
        stage = job.given.get("stage")
        self.journal.add_evaluation(program.id, purpose, job.seed, result, stage, start)
        if result.status == "invalid" and result.feedback.startswith(VERIFIER_FAULT):
            log.warning("%s. Its scores cannot be trusted.", result.feedback)
            self.journal.save_states({"fault": {"program": program.id, "error": result.feedback}})
        return replace(result, solution=result.solution and "")

    async def evaluate(self, program: Program, purpose: str, job: Job) -> Result:
        result = self.record(program, purpose, job, await self.run(job))
        self.journal.commit()
        return result

    async def gates(self, program: Program, purpose: str, job: Job, best: Program) -> Result | None:
        """What stopped the job in the early stages, if anything did."""
        if not self._config.stages[:-1]:
            return None
        async for staged, result in early_stages(self._config, job, self.run, self._bars(best.id)):
            if not result.ok:
                return self.record(program, purpose, staged, result)
            self.record(program, "gate" if purpose == "score" else purpose, staged, result)
            self.journal.commit()
        return None

    def fresh_job(self, program: Program, series: Series, occasion: int, index: int) -> Job:
        return Job(program.source, evaluation_seed(self._config.seed, series, (occasion, index)))

    async def pairs(
        self, newer: Program, older: Program, series: Series, indices: Iterable[int]
    ) -> list[tuple[Result, Result]]:
        """Both programs' results, in turns, on seeds that nothing else has used."""
        results = await asyncio.gather(
            *(
                self.evaluate(program, series, self.fresh_job(program, series, newer.id, index))
                for index in indices
                for program in (newer, older)
            )
        )
        return list(zip(results[::2], results[1::2], strict=True))
