"""The command that shows what a run has learned."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import evolve
from evolve import report
from evolve.cli import options
from evolve.cli.exporting import write_files
from evolve.cli.terminal import say, say_json, say_table
from evolve.errors import UsageError


def lessons(
    number: options.RunArgument = None,
    history: Annotated[bool, Option("--history", help="Also show how they came about.")] = False,
    export: Annotated[
        Path | None, Option(metavar="FILE", help="Write them, for `evolve start --lessons`.")
    ] = None,
    run: options.RunOption = None,
    database: options.Database = options.DEFAULT_DATABASE,
    as_json: options.Json = False,
) -> None:
    """Show a run's lessons and meta-prompts."""
    with evolve.open_run(run if number is None else number, db=database) as opened:
        data = report.lessons(opened.stored)
    if export:
        if not data["lessons"]:
            raise UsageError("This run has no lessons to export.")
        text = "".join(f"{each['text']}\n" for each in data["lessons"])
        write_files(export.parent, {export.name: text})
    if as_json:
        say_json(data)
    else:
        _say_lessons(data)
        if history:
            _say_history(data)


def _say_lessons(data: dict[str, Any]) -> None:
    if data["lessons"]:
        rows = ([e["id"], e["version"], _listed(e["groups"]), e["text"]] for e in data["lessons"])
        say_table(["id", "version", "groups", "lesson"], rows)
    else:
        say("No lessons. A run draws them with --set experience.enabled=true.")
    if data["meta_prompts"]:
        say()
        rows = (
            [
                e["id"],
                e["children"],
                f"{e['gain'] / max(e['children'], 1):.2f}",
                e["text"] or "none",
            ]
            for e in data["meta_prompts"]
        )
        say_table(["id", "children", "mean gain", "meta-prompt"], rows)


def _say_history(data: dict[str, Any]) -> None:
    say()
    say_table(
        ["group", "better, worse", "finding"],
        ([each["group"], _listed(each["programs"]), each["text"]] for each in data["groups"]),
    )
    say()
    say_table(
        ["sample", "operation", "removed", "lesson"],
        (
            [
                *(each["sample"], each["operation"], _listed(each["removed"])),
                "{id} v{version}: {text}".format(**each["lesson"]) if each["lesson"] else "",
            ]
            for each in data["history"]
        ),
    )


def _listed(items: list[Any]) -> str:
    return ", ".join(map(str, items))
