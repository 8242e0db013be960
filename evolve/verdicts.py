"""What the runs of several variants say about them, as plain data."""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import TYPE_CHECKING, Any

from evolve.intervals import interval
from evolve.program import Objectives

if TYPE_CHECKING:
    from evolve.store import StoredRun

Data = dict[str, Any]
Values = Sequence[float | None]


def judge_variants(variants: Mapping[str, Sequence[StoredRun]]) -> Data:
    """Each variant has one run for each seed, in the same order."""
    first = next(iter(variants.values()))[0]
    objectives = first.objectives
    runs = {name: [_outcome(run, objectives) for run in each] for name, each in variants.items()}
    basis = "held_out" if first.held_out(first.program("seed")) else "score"
    baseline = [run[basis] for run in next(iter(runs.values()))]
    return {
        "task": first.task,
        "objective": objectives.first,
        "direction": objectives.directions[objectives.first],
        "judged_by": basis,
        "variants": [
            {
                "name": name,
                **{
                    key: _spread([run[key] for run in own])
                    for key in ("score", "held_out", "tokens")
                },
                "verdict": verdict(baseline, [run[basis] for run in own], objectives)
                if index
                else "baseline",
                "runs": own,
            }
            for index, (name, own) in enumerate(runs.items())
        ],
    }


def verdict(baseline: Values, other: Values, objectives: Objectives) -> str:
    """By a paired t-test at 95%: runs with the same seed were scored on the same instances."""
    pairs = zip(baseline, other, strict=True)
    gains = [objectives.orient(b - a) for a, b in pairs if a is not None and b is not None]
    if len(gains) < len(other):
        return "unknown: a winner fails the held-out test"
    if len(gains) < 2:
        return "unknown: one seed shows no noise"
    gain = interval(gains)
    if abs(gain.mean) <= gain.margin:
        return "within the noise"
    return "better" if gain.mean > 0 else "worse"


def _outcome(run: StoredRun, objectives: Objectives) -> Data:
    best, totals = run.program("best"), run.totals()
    held_out = run.held_out(best)
    return {
        "id": run.id,
        "seed": run.config.seed,
        "score": best.metrics[objectives.first],
        "held_out": held_out and held_out.metrics.get(objectives.first),
        **{key: getattr(totals, key) for key in ("samples", "tokens", "evaluations", "seconds")},
        "outcomes": totals.outcomes,
        "curve": [
            {"tokens": each.tokens, "seconds": each.seconds, "score": each.score}
            for each in run.leaders()
        ],
    }


def _spread(values: Values) -> Data | None:
    known = [value for value in values if value is not None]
    return {"median": median(known), "min": min(known), "max": max(known)} if known else None
