"""Scores one program, outside any run."""

from dataclasses import replace
from pathlib import Path

from evolve.errors import UsageError
from evolve.evaluation.pool import Job, Pool, WorkerPool, with_import_advice
from evolve.evaluation.pools import pool_for
from evolve.evaluation.seeds import evaluation_seed, first_seed
from evolve.evaluation.stages import Bars, early_stages
from evolve.program import Result
from evolve.source import Source
from evolve.task import Task


async def score(task: Task, source: Source, *, held_out: bool = False) -> Result:
    async with solitary_pool(task) as pool:
        if held_out and "held_out" not in pool.fixtures:
            raise UsageError(f"{task.name} has no held-out score. Add `def held_out(program):`.")
        result = await (on_held_out_data if held_out else through_stages)(task, source, pool)
    return replace(result, feedback=with_import_advice(result.feedback))


async def through_stages(task: Task, source: Source, pool: Pool) -> Result:
    job = Job(source, first_seed(task.config.seed))
    bars: Bars | None = None if source == task.seed else {}
    async for _, result in early_stages(task.config, job, pool.evaluate, bars):
        if not result.ok:
            return replace(result, status="invalid") if result.status == "gated" else result
    return await pool.evaluate(job)


async def on_held_out_data(task: Task, source: Source, pool: Pool) -> Result:
    """As at the end of a run, where the evaluator may ask for the program's solution."""
    solution = None
    if not {"solution", "best"}.isdisjoint(pool.fixtures["held_out"]):
        if not (found := await through_stages(task, source, pool)).ok:
            return found
        solution = found.solution
    seed = evaluation_seed(task.config.seed, "held_out", 0)
    given = dict.fromkeys(("solution", "best"), solution)
    return await pool.evaluate(Job(source, seed, "held_out", given=given))


def solitary_pool(task: Task) -> WorkerPool:
    """A pool for work outside any run."""
    return pool_for(task, [Path(".evolve").resolve()])
