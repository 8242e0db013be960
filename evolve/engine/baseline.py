"""Scores the seed program, and finds out from it how noisy the evaluator is."""

from dataclasses import dataclass, replace

from evolve.errors import UsageError
from evolve.evaluation import Job, Pool, evaluation_seed
from evolve.evaluation.checks import VERIFIER_FAULT
from evolve.evaluation.pool import with_import_advice
from evolve.evaluation.seeds import is_seeded
from evolve.evaluation.stages import early_stages
from evolve.folders import CONFIG
from evolve.program import SEED_ID, Program, Result
from evolve.store import Journal
from evolve.task import Task

_FEW_REPEATS, _SLOW_REPEATS, _QUICK_REPEATS = 3, 4, 8
_QUICK_SECONDS = 1.0


@dataclass(frozen=True)
class Baseline:
    program: Program
    """Its number of results is the run's number of repeats."""
    evaluations: list[tuple[str, Job, Result]]
    task: Task

    def record(self, journal: Journal) -> None:
        for purpose, job, result in self.evaluations:
            journal.add_evaluation(SEED_ID, purpose, job.seed, result, job.given.get("stage"))
        # A rescore tells from this what the user has changed since.
        asked = {CONFIG: self.task.config_text, "repeats": self.task.config.repeats}
        journal.save_states({"calls": self.program.result.calls, "asked": asked})


async def examine_seed(task: Task, pool: Pool) -> Baseline:
    fixtures, seed = pool.fixtures["evaluate"], Program(SEED_ID, task.seed, (), "seed", 0)
    evaluations = [
        ("gate", job, _required(result))
        async for job, result in early_stages(task.config, Job(task.seed, 0), pool.evaluate, None)
    ]
    scores: list[tuple[Job, Result]] = []
    while len(scores) < _repeats(task, pool, [result for _, result in scores]):
        number = evaluation_seed(task.config.seed, "score", len(scores))
        job = Job(task.seed, number, trace=not scores)
        scores.append((job, _required(await pool.evaluate(job))))
    results = [result for _, result in scores]
    if not (task.config.repeats or is_seeded(fixtures) or task.objectives.vary(results)):
        del results[1:]
    evaluations += [("score" if n < len(results) else "duel", *row) for n, row in enumerate(scores)]
    if "best" in fixtures:
        _check_search_mode(results)
        seed = replace(seed, gain=0.0)
    return Baseline(replace(seed, results=tuple(results)), evaluations, task)


def _repeats(task: Task, pool: Pool, results: list[Result]) -> int:
    fixtures = pool.fixtures["evaluate"]
    if task.config.repeats or "best" in fixtures or not results:
        return task.config.repeats or 1
    if task.objectives.vary(results):
        return _QUICK_REPEATS if results[0].seconds < _QUICK_SECONDS else _SLOW_REPEATS
    if is_seeded(fixtures):
        return _FEW_REPEATS
    return 1 if results[0].solution else 2  # a solution is as good as it is, however it was found


def _check_search_mode(results: list[Result]) -> None:
    if len(results) > 1:
        raise UsageError("In search mode each program runs once. Leave out `repeats`.")
    if results[0].solution is None:
        raise UsageError(
            'evaluate() names `best`, but returns no solution. Add the key "solution" to its dict.'
        )


def _required(result: Result) -> Result:
    if result.ok:
        return result
    advice = "Mend the program or the evaluator, and try it with `evolve score`."
    if "is missing: the evaluator" in result.feedback:
        advice = "Return that metric, or name another under [objectives] in task.toml."
    elif result.feedback.startswith("stopped at"):
        advice = "Raise it under [limits] in task.toml."
    elif result.feedback.startswith(VERIFIER_FAULT):
        advice = "Mend the evaluator, or the limit under [record] in task.toml."
    cause = with_import_advice(result.feedback)
    raise UsageError(f"The seed program fails ({result.status}): {cause}\n{advice}")
