"""A run, to read, follow and steer."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from evolve import report
from evolve.api.history import write_history
from evolve.api.steering import Steering
from evolve.config import Settings
from evolve.errors import UsageError
from evolve.program import Program, Result
from evolve.store import Event, History, Store, Totals

if TYPE_CHECKING:
    from evolve.api.background import Background

_POLL_SECONDS = 0.25


class Run:
    """Every call reads the database anew. `with` stops the run's search, if it is ours."""

    def __init__(
        self, store: Store, number: int | None, search: Background[None] | None = None
    ) -> None:
        self.store, self.stored, self._search = store, store.run(number), search
        self.id = self.stored.id
        self.steer = Steering(store, self.stored)

    def __repr__(self) -> str:
        return f"<Run {self.id} of {self.stored.task}: {self.state}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._search:
            self._search.stop()
        self.store.__exit__(kind, error, traceback)

    @property
    def is_running(self) -> bool:
        return self.store.is_running(self.id)

    @property
    def state(self) -> str:
        """`running`, `paused`, or why it ended."""
        return report.state(self.stored, self.store)

    @property
    def seed(self) -> Program:
        return self.program("seed")

    @property
    def best(self) -> Program:
        return self.program("best")

    def program(self, name: int | str) -> Program:
        """A program by its id, or `best`, or `seed`."""
        return self.stored.program(name)

    def elites(self) -> list[Program]:
        """The programs that any island keeps, best first."""
        return list(dict.fromkeys(elite.program for elite in self.stored.elites()))

    def lineage(self, name: int | str = "best") -> list[Program]:
        """From the seed to a program, along first parents."""
        return self.stored.lineage(self.program(name))

    def held_out(self, name: int | str = "best") -> Result | None:
        return self.stored.held_out(self.program(name))

    def totals(self) -> Totals:
        return self.stored.totals()

    def status(self) -> dict[str, Any]:
        """What `evolve status --json` prints."""
        return report.status(self.stored, self.store)

    def history(self) -> list[Event]:
        """Every attempt so far."""
        return History(self.stored).news(pending=True)

    def export_history(self, path: str | Path) -> None:
        """Write the history to a `.csv` or a `.jsonl` file."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".csv", ".jsonl"):
            raise UsageError(f"{path} names no format. End it with .csv or .jsonl.")
        events = self.history()
        with Path(path).open("w", encoding="utf-8", newline="") as file:
            write_history(events, file, "csv" if suffix == ".csv" else "jsonl")

    def events(self) -> Iterator[Event]:
        """The history, and then each new attempt until the run ends."""
        history = History(self.stored)
        while self.is_running:
            yield from history.news(pending=False)
            time.sleep(_POLL_SECONDS)
        yield from history.news(pending=True)
        if self._search:
            self._search.wait()

    def wait(self) -> Self:
        """Wait for the run's end. If it was started here, its error is raised here."""
        if self._search:
            self._search.wait()
        while not self._search and self.is_running:
            time.sleep(_POLL_SECONDS)
        return self

    def rescore(
        self, *, everything: bool = False, settings: Settings | None = None
    ) -> list[Program]:
        """Score the elites again, with the task as it is now. Returns the programs that it took."""
        from evolve.api.background import Background
        from evolve.rescoring import rescore  # slow to import

        work = rescore(self.stored, self.store, settings or {}, everything=everything)
        return self.stored.in_order(Background(work, self.store.interrupted).result())

    def stop(self) -> None:
        """End a search that was started with `wait=False`, as Ctrl-C would."""
        if not self._search:
            raise UsageError(f"Run {self.id} was not started here. Pause it, or stop its process.")
        self._search.stop()
