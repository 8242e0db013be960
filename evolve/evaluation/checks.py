"""What a result must satisfy to count."""

from dataclasses import replace

from evolve.config import Config, Stage
from evolve.program import Objectives, Result

VERIFIER_FAULT = "The verifier has a fault"


def checked(result: Result, config: Config, stage: Stage | None) -> Result:
    """The result, or an invalid one if it lacks a metric or passes a proven limit."""
    if stage and stage is not config.stages[-1]:
        needed = [config.metric_of(stage)] * stage.has_gate
        return Objectives(dict.fromkeys(needed, "max")).check(result)
    objectives = Objectives(config.objectives)
    result = objectives.check(result)
    limit = config.known.limit if config.known else None
    if limit is None or objectives.fitness_of(result) <= objectives.orient(limit):
        return result
    value = result.metrics[objectives.first]
    feedback = f"{VERIFIER_FAULT}: {objectives.first} {value} is past the proven limit of {limit}"
    return replace(result, status="invalid", metrics={}, feedback=feedback)
