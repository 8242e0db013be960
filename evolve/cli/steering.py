"""Commands that steer a run."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import evolve
from evolve.cli import options
from evolve.cli.options import DEFAULT_DATABASE, Database, Json, RunOption
from evolve.cli.terminal import say, say_json, say_table

if TYPE_CHECKING:
    from evolve.api.steering import Steering

app = Typer(help="Steer a run while it goes on.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def hint(
    text: Annotated[str, Argument(help='An empty one ("") withdraws the last.')],
    run: RunOption = None,
    database: Database = DEFAULT_DATABASE,
    as_json: Json = False,
) -> None:
    """Put a hint in every prompt, in place of the last."""
    _give(lambda steer: steer.hint(text), run, database, as_json)


@app.command()
def add(
    program: Annotated[Path, Argument(help="A file of any name, or a folder.")],
    parent: Annotated[str, Option(metavar="ID", help="The program that it comes from.")] = "seed",
    run: RunOption = None,
    database: Database = DEFAULT_DATABASE,
    as_json: Json = False,
) -> None:
    """Add a program of your own."""
    _give(lambda steer: steer.add(program, parent), run, database, as_json)


@app.command()
def ban(
    name: options.ProgramId,
    run: RunOption = None,
    database: Database = DEFAULT_DATABASE,
    as_json: Json = False,
) -> None:
    """Take a program and its descendants out of the population."""
    _give(lambda steer: steer.ban(name), run, database, as_json)


@app.command()
def pause(
    run: RunOption = None, database: Database = DEFAULT_DATABASE, as_json: Json = False
) -> None:
    """Start nothing new, and stop the clock."""
    _give(lambda steer: steer.pause(), run, database, as_json)


@app.command()
def unpause(
    run: RunOption = None, database: Database = DEFAULT_DATABASE, as_json: Json = False
) -> None:
    """Go on after a pause."""
    _give(lambda steer: steer.unpause(), run, database, as_json)


@app.command()
@options.with_flags(options.BUDGETS)
def budget(
    run: RunOption = None,
    database: Database = DEFAULT_DATABASE,
    as_json: Json = False,
    **totals: Any,
) -> None:
    """Set new totals. The other budgets stay."""
    _give(lambda steer: steer.budget(**totals), run, database, as_json)


@app.command()
def log(
    run: RunOption = None, database: Database = DEFAULT_DATABASE, as_json: Json = False
) -> None:
    """List how the run was steered."""
    with evolve.open_run(run, db=database) as opened:
        commands = opened.steer.commands()
    if as_json:
        return say_json([vars(command) for command in commands])
    rows = (
        [c.given, c.kind, *((c.samples, c.answer) if c.answer else ("", "waits for the run"))]
        for c in commands
    )
    return say_table(["when", "command", "at sample", "result"], rows)


def _give(
    order: Callable[[Steering], evolve.Command], run: int | None, database: str, as_json: bool
) -> None:
    with evolve.open_run(run, db=database) as opened:
        command = order(opened.steer)
        when = "soon" if opened.is_running else f"on `evolve resume {opened.id}`"
    if as_json:
        say_json(vars(command))
    else:
        say(command.answer or f"Recorded. It takes effect {when}.")
