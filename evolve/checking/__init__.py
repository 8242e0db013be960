"""Finds the faults of a task before any token is spent on it."""

import asyncio
import logging
from contextlib import AsyncExitStack

from evolve.checking import costs
from evolve.checking.findings import Checkup, Finding
from evolve.checking.scores import Scores
from evolve.engine.baseline import examine_seed
from evolve.errors import EvolveError, UsageError
from evolve.evaluation.scoring import on_held_out_data, solitary_pool
from evolve.models import Model, connect
from evolve.session import composer_for, with_a_budget
from evolve.task import Task

__all__ = ["Checkup", "Finding", "check"]

log = logging.getLogger(__name__)
_CONNECT_SECONDS = 20


async def check(task: Task) -> Checkup:
    task = with_a_budget(task)
    async with AsyncExitStack() as stack:
        try:
            pool = await stack.enter_async_context(solitary_pool(task))
            is_costly = "model" in pool.fixtures["evaluate"]
            once = task.updated({"repeats": 1}) if is_costly else task
            seed = (await examine_seed(once, pool)).program
        except UsageError as error:
            return Checkup([Finding("seed", "fault", str(error))])
        task = task.updated({"sandbox.kind": pool.sandbox})
        name = task.objectives.first
        findings = [Finding("seed", "ok", f"The seed gets {name} {seed.metrics[name]:.6g}.")]
        if "held_out" in pool.fixtures and not is_costly:
            result = await on_held_out_data(task, task.seed, pool)
            if not result.ok:
                findings = [Finding("seed", "fault", f"The seed fails held_out: {result.feedback}")]
        findings += await Scores(task, pool, seed).findings(is_costly=is_costly)
        findings.append(await costs.limits(task, seed, is_costly=is_costly))

        models = await _models(stack, task)
        composer = composer_for(task, seed.result.calls, pool, models, lambda _: seed)
        prompts = [costs.prompt(composer, model) for model in models]
        findings += [finding for finding, _ in prompts]
        tokens = max((tokens for _, tokens in prompts), default=0)
        estimate = costs.estimate(task, seed, models, tokens, pool.size)
        return Checkup(findings, dict(seed.metrics), estimate)


async def _models(stack: AsyncExitStack, task: Task) -> list[Model]:
    """They are asked for their context, and for no reply."""
    models = []
    for settings in [] if task.config.local_search.alone else task.config.ensemble():
        try:
            models.append(await asyncio.wait_for(connect(settings), _CONNECT_SECONDS))
            stack.push_async_callback(models[-1].close)
        except (EvolveError, TimeoutError) as error:
            log.warning("%s", str(error) or "The model's server does not answer in time.")
            models.append(costs.unseen(settings))
    return models
