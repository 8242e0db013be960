"""Scores one program, outside any run."""

from dataclasses import replace
from pathlib import Path

from evolve.errors import UsageError
from evolve.evaluation.pool import Job, LocalPool, Pool, with_import_advice
from evolve.evaluation.pools import pool_for
from evolve.evaluation.seeds import evaluation_seed
from evolve.evaluation.stages import Bars, early_stages
from evolve.program import Result
from evolve.source import Source
from evolve.task import Task


async def score(task: Task, source: Source, *, held_out: bool = False) -> Result:
    async with solitary_pool(task) as pool:
        if held_out and "held_out" not in pool.fixtures:
            raise UsageError(f"{task.name} has no held-out score. Add `def held_out(program):`.")
        result = await (
            pool.evaluate(held_out_job(task, source))
            if held_out
            else through_stages(task, source, pool)
        )
    return replace(result, feedback=with_import_advice(result.feedback))


async def through_stages(task: Task, source: Source, pool: Pool) -> Result:
    job = Job(source, evaluation_seed(task.config.seed, "score", 0))
    bars: Bars | None = None if source == task.seed else {}
    async for _, result in early_stages(task.config, job, pool.evaluate, bars):
        if not result.ok:
            return replace(result, status="invalid") if result.status == "gated" else result
    return await pool.evaluate(job)


def held_out_job(task: Task, source: Source) -> Job:
    return Job(source, evaluation_seed(task.config.seed, "held_out", 0), "held_out")


def solitary_pool(task: Task) -> LocalPool:
    """A pool for work outside any run."""
    return pool_for(task, [Path(".evolve").resolve()])
