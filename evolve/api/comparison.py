"""Runs variants of the settings at one budget, over several seeds."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from evolve.api.flags import Flags, flagged
from evolve.api.launch import resume, start
from evolve.api.scoring import TaskLike, loaded
from evolve.config import DEFAULT_DATABASE, Budget, Settings
from evolve.errors import UsageError
from evolve.store import Store, StoredRun
from evolve.task import Task
from evolve.verdicts import judge_variants

if TYPE_CHECKING:
    from evolve.session import Watcher

log = logging.getLogger(__name__)


def compare(
    tasks: Sequence[TaskLike],
    variants: Mapping[str, Settings],
    *,
    seeds: int = 3,
    db: str | Path = DEFAULT_DATABASE,
    watch: Watcher | None = None,
    **flags: Unpack[Flags],
) -> list[dict[str, Any]]:
    """What `evolve compare --json` prints. Runs that the database already has are not repeated."""
    if len(variants) < 2:
        raise UsageError("Give two variants or more. The first is what the others are set against.")
    plans = [
        {name: _variant(task, name, settings, flags) for name, settings in variants.items()}
        for task in map(loaded, tasks)
    ]
    numbers: list[dict[str, list[int]]] = [{name: [] for name in variants} for _ in plans]
    # Seed by seed, so that a machine's changing speed touches every variant alike.
    for seed, (plan, done), name in product(
        range(seeds), zip(plans, numbers, strict=True), variants
    ):
        task = plan[name].updated({"seed": plan[name].config.seed + seed})
        log.info("%s, %s, seed %d of %d", task.name, name, seed + 1, seeds)
        done[name].append(_finished_run(task, db, watch))
    with Store(db) as store:
        return [
            judge_variants({name: list(map(store.run, each)) for name, each in done.items()})
            for done in numbers
        ]


def _variant(task: Task, name: str, settings: Settings, flags: Flags) -> Task:
    if shared := [key for key in settings if key.split(".")[0] in ("budget", "seed", "objectives")]:
        raise UsageError(f"The variant {name} sets {shared[0]}, which all have to share.")
    task = task.updated(settings)  # first for the flags to build on, then to override them
    task = flagged(task, flags).updated(settings)
    config = task.config
    if config.local_search.alone and not (config.budget.minutes or config.budget.evaluations):
        raise UsageError(f"The variant {name} uses no model. Compare at equal --minutes.")
    if not config.budget.model_dump(exclude_none=True, exclude={"target"}):
        raise UsageError("Give the budget of each run: --samples, --tokens or --minutes.")
    identity = json.dumps(config.model_dump(exclude={"budget", "seed"}), sort_keys=True)
    return task.updated({"label": f"{name} {hashlib.sha256(identity.encode()).hexdigest()[:6]}"})


def _finished_run(task: Task, db: str | Path, watch: Watcher | None) -> int:
    budget = task.config.budget
    with Store(db, create=True) as store:
        earlier = next(_earlier_runs(task, store), None)
        if earlier and earlier.config.budget == budget and _has_ended(earlier):
            return earlier.id
    if not earlier:
        return start(task, db=db, watch=watch).id
    totals = {f"budget.{name}": value for name, value in budget}
    return resume(earlier.id, db=db, watch=watch, settings=totals).id


def _earlier_runs(task: Task, store: Store) -> Iterator[StoredRun]:
    wanted, files = task.config, task.hashes()
    for run in reversed(store.runs()):
        config = run.config
        is_alike = (config.label, config.seed, run.task) == (wanted.label, wanted.seed, task.place)
        if is_alike and run.task_files == files and _can_grow(config.budget, wanted.budget):
            yield run


def _can_grow(old: Budget, new: Budget) -> bool:
    before, after = (budget.model_dump(exclude_none=True) for budget in (old, new))
    is_smaller = before.keys() == after.keys() and all(before[key] <= after[key] for key in after)
    return is_smaller and old.target == new.target


def _has_ended(run: StoredRun) -> bool:
    """Also with its held-out scores, which come last."""
    scored = {run.held_out(run.program(name)) is not None for name in ("seed", "best")}
    return run.stop_reason in (*Budget.model_fields, "nothing left to try") and len(scored) == 1
