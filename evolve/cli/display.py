"""Shows a run's progress: live on a terminal, and as plain lines elsewhere."""

import gc
from typing import Self

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from evolve.cli import terminal
from evolve.cli.terminal import counts_text, duration_text, inert
from evolve.engine import Progress
from evolve.program import Program

_LINE_EVERY_SECONDS = 10
_MOST_ISLANDS = 8


class Display:
    run: int | None = None
    """The run's number, once it has begun."""

    def __init__(self) -> None:
        self._live = Live(console=terminal.progress, auto_refresh=False, redirect_stdout=False)
        self._last_line = (-float("inf"), 0)
        self._first_seen: tuple[float, dict[str, float]] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def __call__(self, progress: Progress) -> None:
        if self.run is None:
            gc.freeze()  # the libraries are loaded by now, and need no more visits
        self.run = progress.run
        seconds = progress.totals.seconds
        self._first_seen = self._first_seen or (seconds, progress.shares())
        if terminal.progress.is_interactive:
            self._live.start()
            self._live.update(self._panel(progress), refresh=True)
            return
        shown_at, shown_best = self._last_line
        if seconds - shown_at >= (1 if progress.best.id != shown_best else _LINE_EVERY_SECONDS):
            self._last_line = seconds, progress.best.id
            terminal.tell(" | ".join([self._budget(progress), _best(progress), _samples(progress)]))

    def _panel(self, progress: Progress) -> Table:
        islands = "  ".join(
            f"{_value(progress, elites[0])} ({len(elites)})"
            for elites in progress.islands[:_MOST_ISLANDS]
        )
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="bold")
        done = max(progress.shares().values(), default=0)
        grid.add_row(f"Run {progress.run}", ProgressBar(total=1, completed=min(done, 1), width=50))
        grid.add_row("Budget", Text(self._budget(progress)))
        grid.add_row("Best", Text(inert(_best(progress))))
        grid.add_row("Islands", Text(islands))
        grid.add_row("Samples", Text(_samples(progress)))
        return grid

    def _budget(self, progress: Progress) -> str:
        totals, budget = progress.totals, progress.budget
        parts = [
            f"{getattr(totals, name):,.{digits}f}{f'/{limit:,}' if limit else ''} {name}"
            for name, digits in (("samples", 0), ("tokens", 0), ("evaluations", 0), ("dollars", 2))
            if (limit := getattr(budget, name)) or getattr(totals, name)
        ]
        left = self._seconds_left(progress)
        parts.append(duration_text(totals.seconds))
        return ", ".join(parts if left is None else [*parts, f"{duration_text(left)} left"])

    def _seconds_left(self, progress: Progress) -> float | None:
        assert self._first_seen
        since, before = self._first_seen
        elapsed = progress.totals.seconds - since
        estimates = [
            max(0, 1 - share) * elapsed / (share - before[name])
            for name, share in progress.shares().items()
            if share > before[name]
        ]
        return min(estimates, default=None)


def _value(progress: Progress, program: Program) -> str:
    return f"{program.metrics[progress.objectives.first]:.6g}"


def _best(progress: Progress) -> str:
    best = progress.best
    return (
        f"{progress.objectives.first} {_value(progress, best)} (#{best.id}, {best.operator}); "
        f"seed {_value(progress, progress.seed)}"
    )


def _samples(progress: Progress) -> str:
    return counts_text(progress.totals.outcomes)
