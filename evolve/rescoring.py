"""Scores a run's elites again after its task has changed, so that the run can go on."""

import asyncio
import logging
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

from evolve.config import Budget, Config, Settings
from evolve.engine.allowance import Allowance
from evolve.engine.baseline import examine_seed
from evolve.engine.conclusion import Conclusion
from evolve.engine.examiner import Examiner
from evolve.engine.ledger import Ledger
from evolve.engine.pictures import illustrated
from evolve.errors import UsageError
from evolve.evaluation.pools import pool_for
from evolve.folders import CONFIG
from evolve.population import Population
from evolve.program import SEED_ID, Program
from evolve.sample import Sample
from evolve.store import Journal, Store, StoredRun, steering
from evolve.task import Task

log = logging.getLogger(__name__)

_SCORING_KEYS = (
    *("description", "parameters", "objectives", "repeats", "stages", "record"),
    *("limits", "sandbox", "data"),
)
_DRAWN_FROM_SCORES = (
    *("noisy", "final", "certificate", "concluded", "fault"),
    *("local_search", "sampler", "experience", "meta_prompts"),
)


async def rescore(
    run: StoredRun, store: Store, settings: Settings, *, everything: bool
) -> list[int]:
    """Returns the programs that it scored. If it is interrupted, a resume scores the rest."""
    task = _mended_task(run, settings)
    with closing(Journal(store, task, run)) as journal:
        async with pool_for(task, store.files) as pool:
            allowance = Allowance(Budget(), pool)
            allowance.open(journal)
            baseline = await examine_seed(task, pool)
            seed = baseline.program
            task = task.updated({"repeats": len(seed.results), "sandbox.kind": pool.sandbox})
            population = Population.of(task.config)
            ledger = Ledger(journal, population, task.objectives)
            chosen = set(range(SEED_ID, journal.totals.programs + 1) if everything else _kept(run))
            again = sorted(chosen - steering.banned(run) - {SEED_ID})
            journal.outdate(task, again, _DRAWN_FROM_SCORES)
            ledger.found(seed)
            baseline.record(journal)
            journal.commit()

            log.info("Scoring %d programs again", len(again))
            examiner = Examiner(pool, ledger, task.config)
            async with illustrated(pool, ledger, task.config.seed):
                waiting = ledger.unsettled()
                await asyncio.gather(
                    *(_settle(waiting, examiner, ledger) for _ in range(pool.size))
                )
            await Conclusion(examiner.bench, task.config, seed, population.best).draw()
    return [SEED_ID, *again]


async def _settle(
    waiting: Iterator[tuple[Program, Sample | None]], examiner: Examiner, ledger: Ledger
) -> None:
    for program, sample in waiting:
        scored = await examiner.examine(program)
        ledger.settle(scored, sample, complete=examiner.is_complete(scored))
        ledger.commit()


def _kept(run: StoredRun) -> set[int]:
    """With their ancestors and the earlier leaders, in case the elites owe all to the fault."""
    standings = run.state("standings")
    kept = {row.program for row in run.leaders()}
    kept.update(*standings["islands"], standings["front"], standings["holders"])
    generation = kept
    while generation:
        parents = {parent for each in run.in_order(generation) for parent in each.parents}
        generation = parents - kept
        kept = kept | parents
    return kept


def _mended_task(run: StoredRun, settings: Settings) -> Task:
    old, asked = run.config, run.state("asked")
    task = Task.load(run.task)
    changes = _written(asked[CONFIG]), _written(task.config_text)
    data = _merged({**old.as_set(), "repeats": asked["repeats"]}, *changes)
    config = Config.read(data, CONFIG).updated(settings)
    if config.population.islands != old.population.islands:
        raise UsageError("A run keeps its islands. Leave that setting out, or start a new run.")
    task = task.configured(config)
    if task.seed != run.program("seed").source:
        raise UsageError(
            f"The seed program has changed since run {run.id} began, and the run's programs are "
            "built on the old one. Undo that change, or start a new run."
        )
    return task


def _written(toml: str) -> dict[str, Any]:
    data = Config.read(tomllib.loads(toml), CONFIG).as_set()
    return {key: value for key, value in data.items() if key in _SCORING_KEYS}


def _merged(
    own: Mapping[str, Any], before: Mapping[str, Any], now: Mapping[str, Any]
) -> dict[str, Any]:
    """The run's own settings, flags and all, with what has changed in task.toml since."""
    merged = dict(own)
    for key in {**before, **now}:
        old, new = before.get(key), now.get(key)
        if repr(old) == repr(new):  # the order of the objectives counts
            continue
        if isinstance(old or new, dict) and isinstance(own.get(key), dict) and key != "objectives":
            merged[key] = _merged(own[key], old or {}, new or {})
        elif key in now:
            merged[key] = new
        else:
            merged.pop(key, None)
    return merged
