"""The command that finds a task's faults."""

from typing import Any

from typer import Exit

import evolve
from evolve.cli import options
from evolve.cli.terminal import duration_text, say, say_json
from evolve.config import parse_settings


@options.with_flags(options.RUN_FLAGS)
def check(task_name: options.TaskName = ".", as_json: options.Json = False, **flags: Any) -> None:
    """Find faults in a task before any token is spent, and estimate a run's time."""
    flags["settings"] = parse_settings(flags["settings"] or [])
    checkup = evolve.check(task_name, **flags)
    if as_json:
        say_json(checkup.data())
    else:
        for finding in checkup.findings:
            say(f"{finding.level:8} " + finding.message.replace("\n", "\n" + " " * 9))
        if run := checkup.estimate:
            work = f"{run.samples:,} samples and {run.tokens:,} tokens, if {run.assumes}"
            time = duration_text(run.seconds)
            say(f"\nA run takes about {time}: {work if run.samples else run.assumes}.")
    raise Exit(0 if checkup.ok else evolve.UsageError.exit_status)
