"""Tunes one program's constants, with no model and no run."""

from dataclasses import dataclass

from evolve.errors import UsageError, suggest
from evolve.evaluation import Job, WorkerPool, first_seed
from evolve.evaluation.scoring import solitary_pool
from evolve.operators.local.constants import constants_in
from evolve.operators.local.tune import tune
from evolve.optimize import METHODS
from evolve.program import Result
from evolve.source import Source
from evolve.task import Task


@dataclass(frozen=True)
class Tuned:
    source: Source
    before: Result
    after: Result
    evaluations: int


class _Lab:
    def __init__(self, task: Task, pool: WorkerPool) -> None:
        self._task, self._pool = task, pool
        self._results: dict[int, Result] = {}
        self.evaluations = 0

    async def result(self, source: Source) -> Result:
        if (mark := hash(source)) not in self._results:  # the texts could be large
            self.evaluations += 1
            job = Job(source, first_seed(self._task.config.seed))
            self._results[mark] = await self._pool.evaluate(job)
        return self._results[mark]

    async def fitness(self, source: Source, *, guess: bool = False) -> float:
        return self._task.objectives.fitness_of(await self.result(source))


async def tune_constants(task: Task, source: Source, *, method: str, evaluations: int) -> Tuned:
    method = {"cma": "cma-es", "cmaes": "cma-es"}.get(method.lower(), method.lower())
    if method not in METHODS:
        raise UsageError(f"There is no method {method}. {suggest(method, METHODS)}")
    if not (constants := constants_in(source)):
        raise UsageError(
            "The program's blocks hold no constant to tune. An index, an exponent or a loop bound "
            "counts only with a range on its line, such as `# tune: 1..20`."
        )
    async with solitary_pool(task) as pool:
        lab = _Lab(task, pool)
        if not (before := await lab.result(source)).ok:
            raise UsageError(f"The program fails as it is ({before.status}): {before.feedback}")
        seed = task.config.seed
        best = await tune(source, constants, lab, trials=evaluations, seed=seed, method=method)
        return Tuned(best or source, before, await lab.result(best or source), lab.evaluations)
