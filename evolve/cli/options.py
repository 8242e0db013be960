"""The options that several commands share."""

import inspect
import shlex
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from typer import Argument, Option

from evolve.config import DEFAULT_DATABASE as DEFAULT_DATABASE
from evolve.config import parse_settings

Command = Callable[..., None]

TaskName = Annotated[str, Argument(metavar="[TASK]", help="A task's folder, or a bundled task.")]
ProgramId = Annotated[str, Argument(metavar="ID", help="A program's number, `best` or `seed`.")]
RunArgument = Annotated[int | None, Argument(metavar="[RUN]", help="Default: the latest run.")]
RunOption = Annotated[int | None, Option("--run", help="Default: the latest run.")]
Database = Annotated[str, Option("--db", metavar="PATH_OR_URL", help="The database of runs.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Sandbox = Annotated[str | None, Option(metavar="auto|docker|native|none", help="Default: auto.")]
Seed = Annotated[int | None, Option(help="Of every random choice. Default: 0.")]
Workers = Annotated[int | None, Option(help="Evaluations at once. Default: one a core, up to 8.")]
Set = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a key of task.toml.")
]

# The names are those of `evolve.api.flags`.
BUDGETS = {
    "samples": Annotated[int | None, Option(help="Stop after this many model replies.")],
    "minutes": Annotated[float | None, Option(help="Stop after this long.")],
    "tokens": Annotated[int | None, Option(help="Stop after this many prompt and reply tokens.")],
    "dollars": Annotated[float | None, Option(help="Stop at this cost; the models need prices.")],
    "target": Annotated[float | None, Option(help="Stop at this value of the first objective.")],
}
RUN_FLAGS = {
    "url": Annotated[
        list[str] | None, Option(help="An OpenAI-compatible endpoint. May be repeated.")
    ],
    "model": Annotated[
        list[str] | None,
        Option(help="The endpoint's model, a hub name or a folder. May be repeated."),
    ],
    **BUDGETS,
    "seed": Seed,
    "workers": Workers,
    "slots": Annotated[int | None, Option(help="Requests at once. Default: what the server has.")],
    "no_model": Annotated[bool | None, Option("--no-model", help="Run local search alone.")],
    "lessons": Annotated[
        str | None, Option(metavar="FILE", help="Start the experience pool from these lessons.")
    ],
    "sandbox": Sandbox,
    "ray": Annotated[str | None, Option(metavar="ADDRESS", help="Evaluate on this Ray cluster.")],
    "settings": Set,
}


def with_flags(flags: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Give a command these options, which it takes as its `**` parameter."""

    def decorate(command: Command) -> Command:
        *own, _ = inspect.signature(command, eval_str=True).parameters.values()
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in flags.items()
        ]
        command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        return command

    return decorate


def database_flag(database: str) -> str:
    """What a command that we suggest needs, to find this database. It holds no password."""
    from evolve.store.backend import backend_at  # SQLAlchemy is slow to import

    name = backend_at(database).name
    return "" if name == DEFAULT_DATABASE else f" --db {shlex.quote(name)}"


def settings_from(assignments: list[str] | None, flags: dict[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in flags.items() if value is not None}
    return {**parse_settings(assignments or []), **given}
