"""Commands that run the engine."""

from collections.abc import Callable
from functools import partial
from typing import Any

from typer import Exit

import evolve
from evolve.cli import options
from evolve.cli.standings import say_standings
from evolve.cli.terminal import counts_text, duration_text, say, say_code, say_json, tell
from evolve.config import parse_settings
from evolve.errors import EvolveError


@options.with_flags(options.RUN_FLAGS)
def start(
    task_name: options.TaskName = ".",
    database: options.Database = options.DEFAULT_DATABASE,
    as_json: options.Json = False,
    **flags: Any,
) -> None:
    """Evolve a task's program. The default budget is 100 samples."""
    _follow(partial(evolve.start, task_name), flags, database, as_json)


@options.with_flags(options.RUN_FLAGS)
def resume(
    number: options.RunArgument = None,
    database: options.Database = options.DEFAULT_DATABASE,
    as_json: options.Json = False,
    **flags: Any,
) -> None:
    """Go on with a run. Budgets are new totals."""
    _follow(partial(evolve.resume, number), flags, database, as_json)


def _follow(
    search: Callable[..., evolve.Run], flags: dict[str, Any], database: str, as_json: bool
) -> None:
    from evolve.cli.display import Display

    flags["settings"] = parse_settings(flags["settings"] or [])
    where = options.database_flag(database)
    display = Display()
    try:
        with display:
            run = search(db=database, watch=display, **flags)
    except KeyboardInterrupt:
        if display.run:
            tell(f"Stopped; nothing is lost. To go on: evolve resume {display.run}{where}")
        raise Exit(130) from None
    except EvolveError as error:
        if display.run:
            error.args = (f"{error}\nTo go on: evolve resume {display.run}{where}",)
        raise
    with run:
        if as_json:
            say_json(run.status())
        else:
            _say_ending(run, where)


def _say_ending(run: evolve.Run, where: str) -> None:
    status = run.status()
    diff, is_search = run.seed.source.diff(run.best.source), run.best.gain is not None
    if diff or run.best.id == run.seed.id:
        say_code(diff or "No program beat the seed.", "best.diff")
    say(f"\nRun {run.id} ended ({status['state']}) after {duration_text(status['seconds'])}.")
    say(f"Samples: {counts_text(status['outcomes'])}; {status['tokens']:,} tokens")
    say_standings(status)
    for advice in status["advice"]:
        say(f"Advice: {advice}")
    patch = " --patch" * bool(run.stored.config.program.evolve)
    export = f"evolve export best best-{run.id}"
    say(f"\nTo get the best program: {export}{patch} --run {run.id}{where}")
    if is_search:
        say(f"To get its solution: {export} --solution --run {run.id}{where}")
