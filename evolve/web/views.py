"""The plain data behind each view of the page."""

from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Any

from evolve import report
from evolve.api.run import Run
from evolve.program import SEED_ID
from evolve.report import Data
from evolve.store import browsing
from evolve.store.browsing import Search
from evolve.web.listing import listings

_MOST_POINTS = 1000
_MOST_STEPS = 100
_MOST_NODES = 300


def pulse(run: Run) -> Data:
    """Cheap to read, and different whenever any other view is."""
    config = run.stored.config
    return {
        "id": run.id,
        "task": PurePath(run.stored.task).name,
        "label": config.label,
        "state": run.state,
        "objectives": list(config.objectives.items()),
        "islands": config.population.islands,
        "repeats": config.repeats,
        "has_model": not config.local_search.alone,
        "mark": browsing.mark(run.stored),
    }


def summary(run: Run) -> Data:
    return {**report.summary(run.stored, run.store), **pulse(run)}


def status(run: Run) -> Data:
    return {**run.status(), **pulse(run), "leaders": browsing.leaders(run.stored, _MOST_POINTS)}


def overview(run: Run) -> Data:
    data = status(run)
    best, leaders = data["best"]["id"], data["leaders"]
    score = leaders[-1]["score"]
    gain = next(each for each in leaders if each["id"] == best or each["score"] == score)
    return {
        **data,
        "last_gain": {**gain, "outcomes": browsing.outcomes_after(run.stored, gain["samples"])},
        "scores": browsing.scores(run.stored, _MOST_POINTS),
        "steps": browsing.ancestry(run.stored, [best], _MOST_STEPS, all_parents=False),
        "pictures": [browsing.picture(run.stored, number) for number in (SEED_ID, best)],
    }


def lineage(run: Run) -> Data:
    """Every program of a short run, and of a longer one the elites with their ancestors."""
    standings, count = run.stored.state("standings"), run.totals().programs
    elites = [number for island in standings["islands"] for number in island]
    if count <= _MOST_NODES:
        nodes = browsing.outlines(run.stored, range(count + 1))
    else:
        line = browsing.ancestry(run.stored, [standings["best"]], _MOST_STEPS, all_parents=False)
        rest = browsing.ancestry(run.stored, elites, _MOST_NODES - len(line), all_parents=True)
        nodes = browsing.outlines(run.stored, {SEED_ID, *(row["id"] for row in line + rest)})
    return {"nodes": nodes, "best": standings["best"], "elites": elites, "programs": count}


def population(run: Run) -> Data:
    elites = report.elites(run.stored)
    outlines = browsing.outlines(run.stored, [each["id"] for each in elites])
    homes = {row["id"]: row["island"] for row in outlines}
    return {
        "selector": run.stored.config.population.selector,
        "elites": [{**each, "home": homes[each["id"]]} for each in elites],
        "front": report.front(run.stored),
    }


def spending(run: Run) -> Data:
    return {**run.status(), **pulse(run), "yields": browsing.yields(run.stored)}


def lessons(run: Run) -> Data:
    return report.lessons(run.stored)


def steering(run: Run) -> Data:
    return {
        "hint": (run.stored.state("steering") or {}).get("hint"),
        "budget": run.stored.config.budget.model_dump(exclude_none=True),
        "commands": [{**vars(command), "details": None} for command in run.steer.commands()],
    }


def operators(run: Run) -> list[str]:
    return [row["operator"] for row in browsing.yields(run.stored)]


def programs(run: Run, search: Search) -> Data:
    rows, count = browsing.find_programs(run.stored, search)
    return {"rows": _with_results(run, rows), "count": count}


def _with_results(run: Run, outlines: Sequence[Data]) -> list[Data]:
    found = run.stored.programs([row["id"] for row in outlines])
    results = {
        each.id: {
            "metrics": each.metrics,
            "handicap": each.handicap,
            "repeats": len(each.results),
            "feedback": each.result.feedback[:200] if each.results else "",
        }
        for each in found
    }
    return [{**row, **results[row["id"]]} for row in outlines]


def samples(run: Run, search: Search) -> Data:
    rows, count = browsing.find_samples(run.stored, search)
    return {"rows": rows, "count": count}


def program(run: Run, name: str) -> Data:
    found = run.program(name)
    (outline,) = browsing.outlines(run.stored, [found.id])
    return {
        **report.program_in_full(run.stored, found),
        **outline,
        "files": listings(found.source),
        "picture": browsing.picture(run.stored, found.id),
    }


def blocks(run: Run, name: str) -> Data:
    found = run.program(name)
    return {"id": found.id, "blocks": [[block.path, block.body] for block in found.source.blocks]}


def sample(run: Run, name: str) -> Data:
    return vars(run.stored.sample(name))


WHOLE: dict[str, Callable[[Run], Any]] = {
    view.__name__: view
    for view in (
        *(pulse, status, overview, lineage, population),
        *(spending, lessons, steering, operators),
    )
}
SEARCHED = {"programs": programs, "samples": samples}
NAMED = {"program": program, "blocks": blocks, "sample": sample}
