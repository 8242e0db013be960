"""Draws the best score of compared variants against what they spent."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

FORMATS = (".svg", ".png", ".pdf")
_POINTS = 200


def plot_variants(tasks: Sequence[dict[str, Any]], path: Path) -> None:
    """A panel for each task. A line is the median over the seeds, and its band their range."""
    with rc_context({"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "evolve"}):
        figure = Figure(figsize=(6 * len(tasks), 4), layout="constrained")
        for axes, task in zip(figure.subplots(1, len(tasks), squeeze=False)[0], tasks, strict=True):
            _panel(axes, task)
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, metadata={"Creator": "evolve"})  # so that no task takes it in


def _panel(axes: Axes, task: dict[str, Any]) -> None:
    variants = task["variants"]
    cost = "tokens" if all(each["tokens"]["min"] for each in variants) else "seconds"
    lines = []
    for variant in variants:
        spent = np.linspace(0, max(run[cost] for run in variant["runs"]), _POINTS)
        scores = np.array([_best_by(spent, run["curve"], cost) for run in variant["runs"]])
        lines += axes.step(spent, np.median(scores, axis=0), where="post")
        axes.fill_between(spent, scores.min(axis=0), scores.max(axis=0), step="post", alpha=0.12)
    better = "lower" if task["direction"] == "min" else "higher"
    label = f"best {task['objective']} ({better} is better)"
    axes.set(title=Path(task["task"]).name, xlabel=cost, ylabel=label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(lines, [variant["name"] for variant in variants], frameon=False)


def _best_by(spent: Any, curve: Sequence[dict[str, float]], cost: str) -> Any:
    reached = np.searchsorted([point[cost] for point in curve], spent, side="right") - 1
    return np.array([point["score"] for point in curve])[reached.clip(0)]
