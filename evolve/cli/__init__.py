"""The command line. Results go to standard output, and progress to standard error."""

import atexit
import gc
import io
import signal
import sys

import typer

from evolve.cli import (
    checking,
    comparing,
    deleting,
    exporting,
    inspecting,
    lessons,
    rescoring,
    running,
    steering,
    tasks,
    viewing,
)
from evolve.cli.terminal import show_log, tell
from evolve.errors import EvolveError

app = typer.Typer(
    help="Improve a program against your evaluator, with a language model and local search.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(tasks.init, tasks.tasks, checking.check, tasks.score, tasks.tune),
    *(running.start, running.resume, rescoring.rescore),
    *(inspecting.runs, inspecting.status, inspecting.elites, inspecting.show),
    *(inspecting.diff, inspecting.lineage, inspecting.history, exporting.export),
    *(lessons.lessons, comparing.compare, viewing.ui, viewing.report),
    deleting.delete,
):
    app.command()(command)
app.add_typer(steering.app, name="steer")


def main() -> None:
    # Most commands are mostly imports, whose many objects the collector would visit in vain.
    gc.set_threshold(50_000)
    atexit.register(_skip_the_last_collection)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    show_log()
    for number in (signal.SIGINT, signal.SIGTERM):  # a shell's background job ignores the first
        signal.signal(number, signal.default_int_handler)
    try:
        app(prog_name="evolve")
    except EvolveError as error:
        tell(f"Error: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        tell(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}")
        sys.exit(2 if error.filename else 1)


def _skip_the_last_collection() -> None:
    if "torch" in sys.modules:
        gc.unfreeze()  # its compiler would list what is not collected as leaks, below our result
    else:
        gc.freeze()
