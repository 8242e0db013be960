"""OpenEvolve's contract: `evaluate(path)`, or `evaluate_stage1(path)` and its successors."""

from __future__ import annotations

import inspect
import math
import os
import tempfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from .workspace import Failure, import_file, plain, workspace

FITNESS = "combined_score"
_ERRORS = ("error", "error_message", "stderr", "traceback")
_VALIDITY = ("validity", "valid", "runs_successfully", "compile_success")


@dataclass
class EvaluationResult:
    """Stands in for `openevolve.evaluation_result.EvaluationResult`."""

    metrics: dict[str, Any]
    artifacts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, metrics: dict[str, Any]) -> EvaluationResult:
        return cls(metrics)

    def to_dict(self) -> dict[str, Any]:
        return self.metrics

    def has_artifacts(self) -> bool:
        return bool(self.artifacts)

    def get_artifact_keys(self) -> list[str]:
        return [*self.artifacts]

    def get_artifact_size(self, key: str) -> int:
        content = self.artifacts.get(key, "")
        return len(content if isinstance(content, bytes) else str(content).encode())

    def get_total_artifact_size(self) -> int:
        return sum(map(self.get_artifact_size, self.artifacts))


def evaluate(source: Mapping[str, str], settings: Mapping[str, Any]) -> dict[str, Any]:
    ((name, text),) = source.items()
    handle, path = tempfile.mkstemp(os.path.splitext(name)[1])
    with open(handle, "wb") as file:
        file.write(text.encode())
    with workspace(settings["folder"]):
        stages = _stages(import_file("evaluation_module", settings["evaluator"]), settings)
        result = _cascade(stages, path, settings)
    notes = {key: _text(value) for key, value in result.artifacts.items()}
    notes |= {key: value for key, value in result.metrics.items() if isinstance(value, str)}
    fitness = _fitness(result.metrics, settings["features"])
    return {FITNESS: 0, **notes, **_numbers(result.metrics)} | {FITNESS: fitness}


def _stages(module: Any, settings: Mapping[str, Any]) -> list[Callable[[str], Any]]:
    stages: list[Callable[[str], Any]] = []
    for number in range(1, min(3, len(settings["thresholds"]) + 1) + 1):
        if not (settings["cascade"] and hasattr(module, f"evaluate_stage{number}")):
            break
        stages.append(getattr(module, f"evaluate_stage{number}"))
    return stages or [partial(module.evaluate, **settings["arguments"])]


def _cascade(
    stages: Sequence[Callable[[str], Any]], path: str, settings: Mapping[str, Any]
) -> EvaluationResult:
    """A program that misses a threshold keeps the metrics that it has so far."""
    result = _run(stages[0], path, settings)
    for number, (stage, threshold) in enumerate(
        zip(stages[1:], settings["thresholds"], strict=False), start=1
    ):
        if not _fitness(_without_error(result.metrics), ()) >= threshold:
            result.artifacts["cascade"] = f"stopped after stage {number}, short of {threshold}"
            break
        later = _run(stage, path, settings)
        merged = _without_error({**result.metrics, **later.metrics})
        result = EvaluationResult(merged, {**result.artifacts, **later.artifacts})
    return result


def _run(stage: Callable[[str], Any], path: str, settings: Mapping[str, Any]) -> EvaluationResult:
    start = time.monotonic()
    returned = stage(path)
    if inspect.iscoroutine(returned):
        import asyncio  # slow to import

        returned = asyncio.run(returned)
    if time.monotonic() - start > settings["timeout"]:
        raise Failure(f"stopped at the time limit of {settings['timeout']:g} s for a stage")
    if not isinstance(returned, (dict, EvaluationResult)):
        raise Failure(f"the evaluator must return a dict of metrics, not {returned!r:.80}")
    result = EvaluationResult(returned) if isinstance(returned, dict) else returned
    metrics, artifacts = dict(result.metrics), dict(result.artifacts or {})
    if isinstance(metrics.get("artifacts"), dict):
        artifacts |= metrics.pop("artifacts")
    _reject_failure(metrics, artifacts)
    return EvaluationResult(metrics, artifacts)


def _reject_failure(metrics: Mapping[str, Any], artifacts: Mapping[str, Any]) -> None:
    """Evaluators give a failure the score 0, or a negative one, and say so beside it."""
    said = [metrics.get(key) for key in _ERRORS] + [artifacts.get(key) for key in _ERRORS]
    errors = [_text(each) for each in said if isinstance(each, (str, bytes)) and each.strip()]
    numbers = _numbers(metrics)
    score = numbers.get(FITNESS, numbers.get("score"))
    if score is None:  # then a mean would reward the count of errors
        is_worthless = isinstance(metrics.get("error"), str) or not any(numbers.values())
    else:
        is_worthless = not score > 0
    is_invalid = any(numbers.get(key) == 0 for key in _VALIDITY)
    # A warning on stderr is no failure of a program that has a score.
    has_error = bool(errors) and (errors != [_text(artifacts.get("stderr"))] or not score)
    if metrics.get("timeout") is True or (is_worthless and (has_error or is_invalid)):
        raise Failure("\n".join(dict.fromkeys(errors)))
    if FITNESS not in metrics and not _without_error(numbers) and not numbers.get("error"):
        raise Failure("the evaluator returned no score")


def _fitness(metrics: Mapping[str, Any], features: Collection[str]) -> float:
    """`combined_score`, or else the mean of the numbers that are no flags or features."""
    if FITNESS in metrics:
        return float(metrics[FITNESS])
    numbers = {
        name: value
        for name, value in metrics.items()
        if isinstance(value, (int, float)) and not isinstance(value, bool) and not math.isnan(value)
    }
    counted = [value for name, value in numbers.items() if name not in features]
    counted = counted or [*numbers.values()]
    return sum(counted) / len(counted) if counted else 0.0


def _numbers(metrics: Mapping[str, Any]) -> dict[str, float]:
    values = {name: plain(value) for name, value in metrics.items()}
    return {name: value for name, value in values.items() if isinstance(value, (int, float))}


def _without_error(metrics: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in metrics.items() if name != "error"}


def _text(artifact: Any) -> str:
    return artifact.decode(errors="replace") if isinstance(artifact, bytes) else str(artifact)
