"""Commands that work on a task, with no run."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import evolve
from evolve.api.flags import settings_of
from evolve.cli import options
from evolve.cli.exporting import write_files
from evolve.cli.terminal import metrics_text, say, say_code, say_json, say_table, tell
from evolve.task import Task, bundled_tasks, find_task


def init(
    name: Annotated[Path, Argument(help="The folder to make, or just FILE::FUNCTION.")],
    template: Annotated[
        str,
        Option("--from", metavar="TASK", help="The task to copy, or FILE::FUNCTION to speed up."),
    ] = "bin_packing",
    as_json: options.Json = False,
) -> None:
    """Make a task that runs as it is."""
    from evolve import scaffold

    if "::" in str(name):
        name, template = scaffold.folder_for(str(name)), str(name)
    if "::" in template:
        scaffold.write_task(template, name)
    else:
        scaffold.copy_task(find_task(template), name)
    if as_json:
        say_json({"task": str(name.resolve())})
    else:
        folder = shlex.quote(str(name))
        what = "Put your own inputs in its make_args" if "::" in template else "Edit its files"
        say(f"Made {name}. {what}, then:\n  evolve check {folder}\n  evolve start {folder}")


def tasks(as_json: options.Json = False) -> None:
    """List the bundled tasks."""
    listed = [
        {
            "name": task.name,
            "description": task.description,
            **task.config.model_dump(include={"objectives", "parameters"}),
            "record": task.config.known and task.config.known.data(),
        }
        for task in map(Task.load, bundled_tasks())
    ]
    if as_json:
        say_json(listed)
    else:
        headings = ["task", "objective", "problem", "parameters", "best known", "source"]
        say_table(headings, map(_task_row, listed))


def _task_row(task: dict[str, Any]) -> list[str]:
    record = task["record"] or {"best": None, "source": ""}
    return [
        task["name"],
        " ".join(next(iter(task["objectives"].items()))[::-1]),
        task["description"].split(":")[0],
        ", ".join(f"{name}={value}" for name, value in task["parameters"].items()),
        "" if record["best"] is None else f"{record['best']:.10g}",
        record["source"],
    ]


def score(
    task_name: options.TaskName = ".",
    program: Annotated[Path | None, Argument(help="Default: the task's seed.")] = None,
    held_out: Annotated[bool, Option("--held-out", help="Use the evaluator's held_out.")] = False,
    url: Annotated[str | None, Option(help="The endpoint for the fixture `model`.")] = None,
    model: Annotated[str | None, Option(help="Its model, a hub name or a folder.")] = None,
    sandbox: options.Sandbox = None,
    seed: options.Seed = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Evaluate one program."""
    flags = {"sandbox.kind": sandbox, "seed": seed}
    task = Task.load(task_name, options.settings_from(assignments, flags))
    task = task.updated(settings_of({"url": url, "model": model}, task.config))
    result = evolve.score(task, program, held_out=held_out)
    if result.output.strip():
        tell(result.output.rstrip())
    if as_json:
        say_json(result.data())
    else:
        say(f"{result.status}: {metrics_text(result.metrics)}".removesuffix(": "))
        if result.feedback:
            say(result.feedback)
    raise Exit(0 if result.ok else 1)


def tune(
    task_name: options.TaskName = ".",
    program: Annotated[Path | None, Argument(help="Default: the task's seed.")] = None,
    method: Annotated[
        str, Option(help="cma-es, nes, cem, de, es, openai-es, and more.")
    ] = "cma-es",
    evaluations: Annotated[int, Option(min=1, help="The most to make.")] = 1000,
    output: Annotated[
        Path | None, Option(metavar="DIR", help="Write the tuned files here.")
    ] = None,
    workers: options.Workers = None,
    sandbox: options.Sandbox = None,
    seed: options.Seed = None,
    assignments: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """Optimise a program's constants, with no model."""
    flags = {"sandbox.kind": sandbox, "seed": seed, "workers": workers}
    task = Task.load(task_name, options.settings_from(assignments, flags))
    source = task.candidate(program) if program else task.seed
    tuned = evolve.tune(task, source, method=method, evaluations=evaluations)
    if as_json:
        results = {"before": tuned.before.data(), "after": tuned.after.data()}
        say_json({**results, "evaluations": tuned.evaluations, "files": tuned.source.files})
    else:
        say_code(source.diff(tuned.source) or "No better constants were found.", "tuned.diff")
        say(f"\nbefore: {metrics_text(tuned.before.metrics)}")
        say(f"after:  {metrics_text(tuned.after.metrics)} ({tuned.evaluations} evaluations)")
    if output:
        write_files(output, tuned.source.files)
