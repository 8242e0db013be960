"""The options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option

from evolve.config import parse_settings

DEFAULT_DATABASE = ".evolve/evolve.db"

TaskName = Annotated[str, Argument(metavar="[TASK]", help="A task's folder, or a bundled task.")]
ProgramId = Annotated[str, Argument(metavar="ID", help="A program's number, `best` or `seed`.")]
RunArgument = Annotated[int | None, Argument(metavar="[RUN]", help="Default: the latest run.")]
RunOption = Annotated[int | None, Option("--run", help="Default: the latest run.")]
Database = Annotated[str, Option("--db", metavar="PATH_OR_URL", help="The database of runs.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Sandbox = Annotated[str | None, Option(metavar="auto|docker|native|none", help="Default: auto.")]
Seed = Annotated[int | None, Option(help="Of every random choice. Default: 0.")]
Workers = Annotated[int | None, Option(help="Evaluations at once. Default: one a core.")]
Set = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a key of task.toml.")
]


def settings_from(assignments: list[str] | None, flags: dict[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in flags.items() if value is not None}
    return {**parse_settings(assignments or []), **given}
