"""Evaluates programs through a real pool."""

import asyncio

from evolve.evaluation import Job, WorkerPool


def evaluate_all(task, *sources, size=1, hidden=()):
    """Their results; with no sources, the seed's. With one worker they run in order."""

    async def evaluate():
        async with WorkerPool(task, size=size, hidden=hidden) as pool:
            jobs = [Job(source, seed=1) for source in sources or [task.seed]]
            return await asyncio.gather(*map(pool.evaluate, jobs))

    return asyncio.run(evaluate())
