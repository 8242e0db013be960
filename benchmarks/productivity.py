"""New, valid programs per reply and per minute, from our databases and `openevolve_run.py`'s files.

python -m benchmarks.productivity FILE...
"""

import json
import sys
from pathlib import Path

from evolve.edits import fingerprint
from evolve.source import Source
from evolve.store import Store


def ours(path):
    with Store(path) as store:
        run = store.run()
        totals, (seed, best) = run.totals(), map(run.program, ("seed", "best"))
        scores = [each.metrics[run.objectives.first] for each in (seed, best)]
        return totals.samples, totals.outcomes["ok"], totals.seconds / 60, scores


def rivals(path):
    """By the same rule as ours: a change of comments, spacing or local names is not new."""
    run = json.loads(path.read_text())
    valid = {
        fingerprint(Source({"program.py": program["source"]})): next(iter(metrics.values()))
        for program in reversed(run["programs"])
        if (metrics := program["metrics"])
    }
    *children, seed = valid.values()
    return run["replies"], len(children), run["minutes"], [seed, *children]


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        replies, valid, minutes, scores = (rivals if path.suffix == ".json" else ours)(path)
        rate = f"{valid} of {replies} new and valid, {valid / minutes:.1f} a minute"
        print(f"{path.stem}: {rate}; seed and after: {', '.join(f'{s:.4g}' for s in scores)}")
