"""The early stages of a cascade. They only decide whether a program gets to the last."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import replace

from evolve.config import Config, Stage
from evolve.evaluation.pool import Job
from evolve.evaluation.seeds import first_seed
from evolve.program import Metrics, Result

Bars = Mapping[str, Metrics]
"""The best program's metrics in each stage, which relative gates are measured against."""


async def early_stages(
    config: Config, job: Job, evaluate: Callable[[Job], Awaitable[Result]], bars: Bars | None
) -> AsyncIterator[tuple[Job, Result]]:
    """Up to the first that is not `ok`. With no bars, as for the seed, every gate is open."""
    seed = first_seed(config.seed)
    for stage in config.stages[:-1]:
        given = {**job.given, "stage": stage.name}
        staged = replace(job, seed=seed, given=given, probe=None, trace=False)
        result = await evaluate(staged)
        if result.ok and bars is not None and (miss := _miss(config, stage, result, bars)):
            feedback = f"stopped after the stage {stage.name}: {miss}\n{result.feedback}".strip()
            result = replace(result, status="gated", metrics={}, feedback=feedback, solution=None)
        yield staged, result
        if not result.ok:
            return


def _miss(config: Config, stage: Stage, result: Result, bars: Bars) -> str | None:
    if not stage.has_gate:
        return None
    name = config.metric_of(stage)
    value, least, most = result.metrics[name], stage.at_least, stage.at_most
    if least is not None and value < least:
        return f"{name} is {value:.6g}, and must be at least {least:.6g}"
    if most is not None and value > most:
        return f"{name} is {value:.6g}, and must be at most {most:.6g}"
    if stage.within is not None and stage.name in bars:
        bar = bars[stage.name][name]
        shortfall = bar - value if config.objectives[name] == "max" else value - bar
        if shortfall > stage.within * abs(bar):
            return f"{name} is {value:.6g}, and must be within {stage.within:.0%} of {bar:.6g}"
    return None
