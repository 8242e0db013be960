"""Starts and resumes runs: checks everything, puts the parts together, and runs the engine."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack, closing
from dataclasses import replace
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from evolve.config import Config, Settings
from evolve.engine import Engine, Progress
from evolve.engine.allowance import Allowance
from evolve.engine.asking import Asking
from evolve.engine.baseline import examine_seed
from evolve.engine.conclusion import Conclusion
from evolve.engine.cores import SpareCores
from evolve.engine.examiner import Examiner
from evolve.engine.jobs import Jobs
from evolve.engine.ledger import Ledger
from evolve.engine.local_search import LocalSearch
from evolve.engine.pictures import illustrated
from evolve.engine.share import Share
from evolve.errors import EvolveError, UsageError
from evolve.evaluation import Job, WorkerPool, first_seed
from evolve.evaluation.devices import is_timed
from evolve.evaluation.pools import pool_for
from evolve.guidance import Guidance
from evolve.models import Model, connect
from evolve.models.model import EMBEDDED, LOOPBACK
from evolve.operators.composer import Composer
from evolve.operators.ensemble import Ensemble, model_operator, total_slots
from evolve.operators.given import further_seeds
from evolve.operators.local import LocalOperator
from evolve.operators.reflection import Reflection
from evolve.operators.sampler import Sampler
from evolve.population import Population
from evolve.program import SEED_ID, Program
from evolve.resources import plugin
from evolve.source import Source
from evolve.store import Journal, Store, StoredRun
from evolve.task import Task

DEFAULT_SAMPLES = 100
DEFAULT_MINUTES_WITHOUT_MODEL = 5
_FIXED = (
    "objectives",
    "parameters",
    "stages",
    "seed",
    "repeats",
    "population",
    "program",
    "data",
    *(f"sandbox.{key}" for key in ("requirements", "packages", "image", "dockerfile", "python")),
)

Watcher = Callable[[Progress], None]


async def start(task: Task, store: Store, watch: Watcher = lambda _: None) -> StoredRun:
    """Run a new search to the end of its budget."""
    async with AsyncExitStack() as stack:
        task, pool, models = await _equip(stack, with_a_budget(task), store)
        allowance = Allowance(task.config.budget, pool)
        baseline = await examine_seed(task, pool)
        seed = baseline.program
        task = task.updated({"repeats": len(seed.results)})
        population = Population.of(task.config)
        # What cannot work is refused before the run is stored.
        _local_operators(task.config)
        composer = composer_for(task, seed.result.calls, pool, models, lambda _: seed)
        for model in models:
            composer.from_seed(model)
        Population.of(task.config).found(seed)
        others = await _further_seeds(task, pool)

        journal = stack.enter_context(closing(Journal(store, task)))
        ledger = Ledger(journal, population, task.objectives)
        ledger.begin(seed)
        baseline.record(journal)
        for index, source in enumerate(others, start=1):
            ledger.adopt(source, (SEED_ID,), "seed", index % task.config.population.islands)
        journal.save_states({"rival": task.rival and task.rival.name})
        journal.commit()
        await _search(task, pool, models, ledger, allowance, watch)
        return journal.run


async def resume(
    run: StoredRun, store: Store, settings: Settings | None = None, watch: Watcher = lambda _: None
) -> StoredRun:
    """Go on with a run. Budgets in the settings are new totals."""
    async with AsyncExitStack() as stack:
        task = _task_of(run, settings or {})
        journal = stack.enter_context(closing(Journal(store, task, run)))
        task, pool, models = await _equip(stack, task, store)
        ledger = Ledger(journal, Population.of(task.config), task.objectives)
        ledger.restore()
        await _search(task, pool, models, ledger, Allowance(task.config.budget, pool), watch)
        return run


async def _equip(
    stack: AsyncExitStack, task: Task, store: Store
) -> tuple[Task, WorkerPool, list[Model]]:
    """Start the sandbox and reach the models. The task comes back with what was found."""
    config = task.config
    if config.local_search.alone and not config.local_search.enabled:
        raise UsageError("With no model and no local search, nothing can make a child. Allow one.")
    # The HTTP client takes as long to import as the sandbox does to start.
    client = asyncio.create_task(asyncio.to_thread(import_module, "evolve.models.discovery"))
    pool = await stack.enter_async_context(pool_for(task, store.files))
    await client
    pool.warm_up()
    found: dict[str, object] = {"sandbox.kind": pool.sandbox}
    models = []
    for settings in [] if config.local_search.alone else config.ensemble():
        models.append(await connect(settings))
        stack.push_async_callback(models[-1].close)
    if models:
        pool.answerer.model = models[0]
        members = config.as_set().get("models") or [{}]
        found["models"] = [
            {**member, **model.settings.model_dump(include={"url", "name", "key_env"})}
            for member, model in zip(members, models, strict=True)
        ]
    if config.budget.dollars and not any(model.settings.has_price for model in models):
        raise UsageError(
            "--dollars needs prices, for a million tokens: "
            "--set model.input_price=0.4 --set model.output_price=1.6"
        )
    return task.updated(found), pool, models


async def _further_seeds(task: Task, pool: WorkerPool) -> list[Source]:
    seeds = further_seeds(task)
    for name, source in seeds.items():
        result = await pool.evaluate(Job(source, first_seed(task.config.seed)))
        if not result.ok:
            raise UsageError(f"The seed {name} fails ({result.status}): {result.feedback}")
    return list(seeds.values())


async def _search(
    task: Task,
    pool: WorkerPool,
    models: Sequence[Model],
    ledger: Ledger,
    allowance: Allowance,
    watch: Watcher,
) -> None:
    config, journal = task.config, ledger.journal
    composer = composer_for(task, journal.run.state("calls"), pool, models, ledger.lookup)
    jobs = Jobs(ledger.commit, lockstep=_is_reproducible(pool, models))
    examiner = Examiner(pool, ledger, config)
    local_search = LocalSearch(
        config, _local_operators(config), ledger, examiner, _share(pool, models)
    )
    sampler = Sampler(composer)
    reflection = Reflection(composer, config.prompt.reflection)
    ledger.keep({"ensemble": composer.ensemble, "local_search": local_search, **composer.guidance})
    ledger.keep({"population": ledger.population, "sampler": sampler, "reflection": reflection})
    asking = Asking(config.seed, jobs, ledger, sampler, reflection, allowance, pool)
    engine = Engine(config, jobs, ledger, asking, local_search, examiner)

    journal.start(task)
    allowance.open(journal)
    journal.commit()
    async with illustrated(pool, ledger, config.seed):
        await _run_and_note_its_end(engine, journal, watch)
    with allowance.final_scoring():
        await Conclusion(
            examiner.bench, config, ledger.lookup(SEED_ID), ledger.population.best
        ).draw()


async def _run_and_note_its_end(engine: Engine, journal: Journal, watch: Watcher) -> None:
    try:
        journal.stop(await engine.run(watch))
    except asyncio.CancelledError:
        journal.stop("interrupted")
        raise
    except EvolveError as error:
        journal.stop(f"failed: {error}")
        raise


def composer_for(
    task: Task,
    calls: Mapping[str, Any],
    pool: WorkerPool,
    models: Sequence[Model],
    lookup: Callable[[int], Program],
) -> Composer:
    config = task.config
    operators = {name: model_operator(name) for name in config.prompt.operators}
    timed = not _is_reproducible(pool, models)
    size = task.seed.size // len(task.seed.blocks)  # a rewrite is of one block
    ensemble = Ensemble(models, operators, config.prompt.styles, timed=timed, size=size)
    for_speed = is_timed(pool.fixtures["evaluate"]) or task.times_by_hand
    return Composer(task, calls, ensemble, _guidance(config), lookup, for_speed=for_speed)


def _local_operators(config: Config) -> dict[str, LocalOperator]:
    names = config.local_search.operators if config.local_search.enabled else []
    return {name: plugin("local_operators", name)() for name in names}


def _share(pool: WorkerPool, models: Sequence[Model]) -> Share:
    urls = [model.settings.url or "" for model in models]
    is_here = any(url == EMBEDDED or urlsplit(url).hostname in LOOPBACK for url in urls)
    timed = not _is_reproducible(pool, models)
    return Share(
        pool.size, SpareCores() if is_here and pool.is_here else None, alone=not models, timed=timed
    )


def _guidance(config: Config) -> dict[str, Guidance]:
    names = [
        *config.prompt.guidance,
        *["experience"] * config.experience.enabled,
        *["grades"] * bool(config.grades),
    ]
    return {name: plugin("guidance", name)(config) for name in names}


def _is_reproducible(pool: WorkerPool, models: Sequence[Model]) -> bool:
    """With one worker and one request at a time, no timing may steer the run."""
    return pool.size == 1 and total_slots(models) <= 1


def with_a_budget(task: Task) -> Task:
    budget = task.config.budget
    if budget.minutes or budget.evaluations:
        return task
    if task.config.local_search.alone:
        return task.updated({"budget.minutes": DEFAULT_MINUTES_WITHOUT_MODEL})
    if budget.samples is None and not (budget.tokens or budget.dollars):
        return task.updated({"budget.samples": DEFAULT_SAMPLES})
    return task


def _task_of(run: StoredRun, settings: Settings) -> Task:
    """The run's task as it was, with the new settings."""
    parts = {key: value for key, value in run.config.as_set().items() if key in ("program", "data")}
    task = Task.load(run.task).updated(parts)
    before, now = run.task_files, task.hashes()
    if changed := [name for name in before if before[name] != now.get(name)]:
        raise UsageError(
            f"The task has changed since run {run.id} began ({', '.join(changed[:5])}), so new "
            "scores would not compare with the old. Run `evolve rescore`, or undo the change."
        )
    old = run.config
    config = old.updated({**_lifted_budgets(run, settings), **settings})
    if config.sandbox.kind == "auto":
        config = config.updated({"sandbox.kind": old.sandbox.kind})
    for key in _FIXED:
        if repr(old.at(key)) != repr(config.at(key)):  # the order of the objectives counts
            raise UsageError(f"A run keeps its {key}. Leave that setting out, or start a new run.")
    return with_a_budget(replace(task.only(before), config=config))


def _lifted_budgets(run: StoredRun, settings: Settings) -> Settings:
    """A new budget takes the place of the one that ended the run, unless that one is money."""
    has_new = any(key.startswith("budget.") for key in settings)
    can_lift = run.stop_reason in run.config.budget.model_dump(exclude={"dollars"})
    return {f"budget.{run.stop_reason}": None} if has_new and can_lift else {}
