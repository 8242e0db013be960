"""The results of `quality` as a table and a plot."""

from collections import defaultdict
from statistics import median

import numpy as np
from matplotlib.figure import Figure

_COSTS = ("tokens", "evaluations", "minutes")


def table(results):
    rows = ["| Task | Tool | Seed's | Winners' | Median | New and valid | A minute | Tokens |"]
    rows.append("|---" * 8 + "|")
    for task, by_tool in _grouped(results).items():
        for tool, runs in by_tool.items():
            scores = [run["curve"][-1]["score"] for run in runs]
            valid, replies, minutes = (
                sum(run[key] for run in runs) for key in ("valid", "replies", "minutes")
            )
            cells = [
                *(task, tool, _number(runs[0]["curve"][0]["score"])),
                ", ".join(map(_number, scores)),
                _number(None if None in scores else median(scores)),
                *(f"{valid} of {replies}", f"{valid / minutes:.1f}"),
                f"{median(run['tokens'] for run in runs):,.0f}",
            ]
            rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows)


def plot(results, path):
    """The median over the seeds, of the leader's score by our judge."""
    grouped = _grouped(results)
    figure = Figure(figsize=(12, 3 * len(grouped)), layout="constrained")
    rows = figure.subplots(len(grouped), len(_COSTS), squeeze=False, sharey="row")
    for row, (task, by_tool) in zip(rows, grouped.items(), strict=True):
        for tool, runs in by_tool.items():
            for axes, cost in zip(row, _COSTS, strict=True):
                spent = np.linspace(0, max(run[cost] for run in runs), 200)
                scores = np.median([_score_by(spent, run["curve"], cost) for run in runs], axis=0)
                axes.step(spent, scores, where="post", label=tool)
                axes.set_xlabel(cost)
        name, direction = next(iter(runs[0]["objectives"].items()))
        row[0].set_ylabel(f"{task}: {direction} {name}")
    rows[0][-1].legend(frameon=False)
    figure.savefig(path)


def _score_by(spent, curve, cost):
    reached = np.searchsorted([point[cost] for point in curve], spent, side="right") - 1
    return np.array([point["score"] for point in curve], float)[reached.clip(0)]


def _grouped(results):
    grouped = defaultdict(lambda: defaultdict(list))
    for result in results:
        grouped[result["task"]][result["tool"]].append(result)
    return grouped


def _number(value):
    return "fails" if value is None else f"{value:.4g}"
