"""ShinkaEvolve's contract: a script that writes `metrics.json` and `correct.json`."""

from __future__ import annotations

import json
import math
import os
import runpy
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from .workspace import Failure, explain, import_file, plain, workspace

FITNESS = "combined_score"
Metrics = dict[str, Any]


def evaluate(source: Mapping[str, str], settings: Mapping[str, Any]) -> Metrics:
    ((name, text),) = source.items()
    program = Path("gen_1", f"main{Path(name).suffix}").absolute()
    results = program.with_name("results")
    results.mkdir(parents=True)
    program.write_bytes(text.encode())
    options = {"program_path": program, "results_dir": results, **settings["arguments"]}
    sys.argv = [settings["evaluator"]]
    sys.argv += [word for key, value in options.items() for word in (f"--{key}", str(value))]
    os.environ["SHINKA_EVAL_VERBOSE"] = "0"
    with workspace(settings["folder"]):
        with suppress(SystemExit):  # the files decide, and not the exit status
            runpy.run_path(os.path.abspath(settings["evaluator"]), run_name="__main__")
        if not (results / "correct.json").exists():
            raise Failure  # with what the script printed
        verdict = json.loads((results / "correct.json").read_bytes())
        if not verdict.get("correct"):
            raise Failure(verdict.get("error") or "")
        return _flattened(json.loads((results / "metrics.json").read_bytes()), settings["feedback"])


def _flattened(metrics: Metrics, with_feedback: bool) -> Metrics:
    """The prefix `private.` keeps a metric out of prompts."""
    public, private = (metrics.pop(key, None) or {} for key in ("public", "private"))
    text = metrics.pop("text_feedback", "") if with_feedback else ""
    others = {**metrics, **{f"private.{name}": value for name, value in private.items()}}
    numbers = {name: value for name, value in others.items() if isinstance(value, (int, float))}
    feedback = "\n".join(map(str, text)) if isinstance(text, list) else text
    score = {FITNESS: metrics[FITNESS]} if FITNESS in metrics else {}
    return {**score, "feedback": feedback, **public, **numbers}


def run_shinka_eval(
    program_path: str,
    results_dir: str,
    experiment_fn_name: str,
    num_runs: int,
    get_experiment_kwargs: Callable[[int], dict[str, Any]] | None = None,
    aggregate_metrics_fn: Callable[[list[Any]], Metrics] | None = None,
    validate_fn: Callable[[Any], tuple[bool, str | None]] | None = None,
    *_: Any,
    **__: Any,
) -> tuple[Metrics, bool, str | None]:
    """Stands in for `shinka.core.run_shinka_eval`. It makes all runs in turn, and draws nothing."""
    outputs, seconds, objections = [], [], []
    try:
        experiment = getattr(load_program(program_path), experiment_fn_name)
        for index in range(num_runs):
            kwargs = get_experiment_kwargs(index) if get_experiment_kwargs else {"seed": index + 1}
            start = time.perf_counter()
            outputs.append(experiment(**kwargs))
            seconds.append(time.perf_counter() - start)
            is_valid, objection = validate_fn(outputs[-1]) if validate_fn else (True, None)
            objections += [] if is_valid else [objection or "a run is not valid"]
        metrics = (aggregate_metrics_fn or _count)(outputs)
        metrics |= _statistics(seconds, objections if validate_fn else None)
        error = objections[0] if objections else None
        if not math.isfinite(score := metrics.get(FITNESS, 0)):
            error = error or f"{FITNESS} is {score}"
    except Exception as cause:  # noqa: BLE001 (any failure makes the program incorrect)
        metrics, error = {FITNESS: 0.0, **_statistics([], [])}, explain(cause)
    metrics.pop("extra_data", None)
    save_json_results(results_dir, metrics, error is None, error)
    return metrics, error is None, error


def load_program(program_path: str) -> Any:
    return import_file("program", program_path)


def save_json_results(
    results_dir: str, metrics: Metrics, correct: bool, error: str | None = None, **_: Any
) -> None:
    os.makedirs(results_dir, exist_ok=True)
    for name, data in (("metrics", metrics), ("correct", {"correct": correct, "error": error})):
        Path(results_dir, f"{name}.json").write_text(json.dumps(data, default=plain))


def _count(outputs: list[Any]) -> Metrics:
    return {"num_successful_runs": len(outputs)}


def _statistics(seconds: list[float], objections: list[str] | None) -> Metrics:
    times = {
        "execution_time_mean": statistics.fmean(seconds or [0.0]),
        "execution_time_std": statistics.pstdev(seconds or [0.0]),
    }
    if objections is None:
        return times
    return times | {
        "num_valid_runs": len(seconds) - len(objections),
        "num_invalid_runs": len(objections),
        "all_validation_errors": [*dict.fromkeys(objections)],
    }
