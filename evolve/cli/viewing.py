"""Commands that show runs in a browser."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import evolve
from evolve.cli.options import DEFAULT_DATABASE, Database, Json
from evolve.cli.terminal import say, say_json, tell


def ui(
    host: Annotated[
        str, Option(help="Where to listen. Off loopback, reading needs the token too.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Default: 8642, or else any free one.")
    ] = None,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Watch and steer runs in a browser."""
    from evolve.web.server import Dashboard  # slow to import

    dashboard = Dashboard(database, host, port)
    print(dashboard.url, flush=True)
    tell("Open that link. Whoever has its token can steer. Ctrl-C ends the dashboard, and no run.")
    with suppress(KeyboardInterrupt):
        dashboard.serve()


def report(
    numbers: Annotated[
        list[int] | None, Argument(metavar="[RUN]...", help="Default: the latest run.")
    ] = None,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE")] = Path("report.html"),
    run: Annotated[list[int] | None, Option("--run", help="The same as RUN.")] = None,
    database: Database = DEFAULT_DATABASE,
    as_json: Json = False,
) -> None:
    """Write the dashboard's views to one HTML file, which needs no server."""
    chosen: list[int | None] = [*sorted({*(numbers or []), *(run or [])})] or [None]
    with ExitStack() as stack:
        opened = [stack.enter_context(evolve.open_run(each, db=database)) for each in chosen]
        evolve.write_report(output, *opened)
    if as_json:
        say_json({"file": str(output), "runs": [each.id for each in opened]})
    else:
        say(str(output))
