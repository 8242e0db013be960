"""Scores programs on the run's seeds, which are the same for all of them."""

import asyncio
import logging
from dataclasses import replace

from evolve.config import Config
from evolve.engine.ledger import Ledger
from evolve.errors import UsageError
from evolve.evaluation import Job, Pool, Unavailable, evaluation_seed
from evolve.evaluation.pool import with_import_advice
from evolve.program import SEED_ID, Program, Result, combine
from evolve.task import Task

log = logging.getLogger(__name__)

_FEW_REPEATS, _MANY_REPEATS = 3, 8
_QUICK_SECONDS = 1.0
_PAUSE_SECONDS = 15


async def examine_seed(task: Task, pool: Pool, *, takes_seed: bool) -> Program:
    """The scored seed program. Its number of results is the run's number of repeats."""
    results: list[Result] = []
    config = task.config
    repeats = config.repeats or (_FEW_REPEATS if takes_seed else 1)
    while len(results) < repeats:
        seed = evaluation_seed(config.seed, "score", len(results))
        results.append(result := await pool.evaluate(Job(task.seed, seed, trace=not results)))
        if not result.ok:
            raise UsageError(_advice_on(result))
        varies = len({task.objectives.fitness(each.metrics) for each in results}) > 1
        if varies and not config.repeats and result.seconds < _QUICK_SECONDS:
            repeats = _MANY_REPEATS
    return Program(SEED_ID, task.seed, (), "seed", 0, tuple(results))


def _advice_on(failure: Result) -> str:
    advice = "Mend the program or the evaluator, and try it with `evolve score`."
    if "is missing: the evaluator" in failure.feedback:
        advice = "Return that metric, or name another under [objectives] in task.toml."
    elif failure.feedback.startswith("stopped at"):
        advice = "Raise it under [limits] in task.toml."
    cause = with_import_advice(failure.feedback)
    return f"The seed program fails ({failure.status}): {cause}\n{advice}"


class Examiner:
    def __init__(self, pool: Pool, ledger: Ledger, config: Config) -> None:
        self._pool, self._ledger, self._run_seed = pool, ledger, config.seed
        self.repeats = config.repeats or 1
        self.workers, self.journal = pool.size, ledger.journal

    async def examine(self, child: Program) -> Program:
        """Score it seed by seed, for as long as it may become an elite."""
        while not child.results or (
            len(child.results) < self.repeats and self._has_a_chance(child)
        ):
            self.journal.commit()  # the last result is stored with the outcome
            seed = evaluation_seed(self._run_seed, "score", len(child.results))
            result = await self.evaluate(Job(child.source, seed), child, "score")
            child = replace(child, results=(*child.results, result))
        return child

    async def evaluate(self, job: Job, program: Program, purpose: str) -> Result:
        """Run and record a job. The run pauses here while the evaluator cannot work."""
        while True:
            try:
                result = await self._pool.evaluate(job)
            except Unavailable as cause:
                log.warning("Paused: %s. Trying again in %d s", cause, _PAUSE_SECONDS)
                await asyncio.sleep(_PAUSE_SECONDS)
            else:
                self.journal.add_evaluation(program.id, purpose, job.seed, result)
                return result

    def _has_a_chance(self, child: Program) -> bool:
        if not child.result.ok:
            return False
        # Some seeds are easier than others, so its mean is projected from an elite's on the same.
        population = self._ledger.population
        parent = self._ledger.lookup(child.parents[0])
        elite = (
            parent if len(parent.results) == self.repeats and parent.result.ok else population.best
        )
        so_far = combine(elite.results[: len(child.results)]).metrics
        projected = {
            name: elite.metrics[name] + (value - so_far[name]) if name in elite.metrics else value
            for name, value in child.metrics.items()
        }
        return population.wants(replace(child, results=(Result("ok", projected),)))
