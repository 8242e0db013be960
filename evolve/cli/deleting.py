"""The command that deletes runs."""

import sys
from typing import Annotated

from typer import Argument, Option, confirm

from evolve.cli.options import DEFAULT_DATABASE, Database, Json
from evolve.cli.terminal import say, say_json, tell
from evolve.errors import UsageError


def delete(
    numbers: Annotated[list[int], Argument(metavar="RUN...", help="As `evolve runs` lists them.")],
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    database: Database = DEFAULT_DATABASE,
    as_json: Json = False,
) -> None:
    """Delete runs for good, and give their space back."""
    from evolve.store import Store  # SQLAlchemy is slow to import

    with Store(database) as store:
        runs = [store.run(number) for number in sorted(set(numbers))]
        if not yes:
            if not sys.stdin.isatty():
                raise UsageError("A deleted run cannot be brought back. To go on, add --yes.")
            for run in runs:
                tell(f"Run {run.id} of {run.task}: {run.totals().programs:,} programs")
            confirm("Delete for good?", abort=True, err=True)
        freed = store.delete(runs)
    deleted = [run.id for run in runs]
    if as_json:
        say_json({"deleted": deleted, "bytes_freed": freed})
    else:
        say(f"Deleted run {', '.join(map(str, deleted))}; {freed / 1e6:.1f} MB came back.")
