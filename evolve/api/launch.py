"""Starts, resumes and opens runs."""

from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from evolve.api.flags import Flags, flagged, settings_of
from evolve.api.run import Run
from evolve.api.scoring import TaskLike, loaded
from evolve.config import DEFAULT_DATABASE
from evolve.store import Store

if TYPE_CHECKING:
    from evolve.engine import Progress
    from evolve.session import Watcher


def start(
    task: TaskLike = ".",
    *,
    db: str | Path = DEFAULT_DATABASE,
    wait: bool = True,
    watch: Watcher | None = None,
    **flags: Unpack[Flags],
) -> Run:
    """Evolve a task's program. With `wait=False`, return as soon as the search is under way.

    `watch` gets the progress four times a second, on the search's own thread.
    """
    from evolve import session  # slow to import, and of no use to readers

    task = flagged(loaded(task), flags)
    store = Store(db, create=True)
    return _launch(store, lambda tell: session.start(task, store, tell), wait, watch)


def resume(
    number: int | None = None,
    *,
    db: str | Path = DEFAULT_DATABASE,
    wait: bool = True,
    watch: Watcher | None = None,
    **flags: Unpack[Flags],
) -> Run:
    """Go on with a run, by default the latest. Budgets are new totals."""
    from evolve import session

    with Store(db) as store:
        stored = store.run(number)
        settings = settings_of(flags, stored.config)
    return _launch(store, lambda tell: session.resume(stored, store, settings, tell), wait, watch)


def open_run(number: int | None = None, *, db: str | Path = DEFAULT_DATABASE) -> Run:
    """A stored run, by default the latest. It may be going on in another process."""
    with Store(db) as store:
        return Run(store, number)


def runs(*, db: str | Path = DEFAULT_DATABASE) -> list[Run]:
    """Every stored run, oldest first."""
    if db == DEFAULT_DATABASE and not Path(db).exists():
        return []
    with Store(db) as store:
        return [Run(store, stored.id) for stored in store.runs()]


def _launch(
    store: Store,
    search: Callable[[Watcher], Coroutine[Any, Any, object]],
    wait: bool,
    watch: Watcher | None,
) -> Run:
    from evolve.api.background import Background

    numbers: set[int] = set()

    def tell(progress: Progress) -> None:
        numbers.add(progress.run)
        if watch:
            watch(progress)

    async def work() -> None:
        with store:
            await search(tell)

    background = Background(work(), store.interrupted)
    background.wait(until=lambda: numbers and not wait)
    return Run(store, min(numbers), background)
