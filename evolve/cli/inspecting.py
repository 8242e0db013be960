"""Commands that read a stored run."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import evolve
from evolve import report
from evolve.cli import options
from evolve.cli.options import DEFAULT_DATABASE, Database, Json, ProgramId, RunOption
from evolve.cli.standings import say_standings, score_text
from evolve.cli.terminal import (
    counts_text,
    duration_text,
    metrics_text,
    say,
    say_code,
    say_json,
    say_table,
)
from evolve.rivals import UNSEALED


def runs(database: Database = DEFAULT_DATABASE, as_json: Json = False) -> None:
    """List the runs."""
    summaries = []
    for run in evolve.runs(db=database):
        with run:
            summaries.append(report.summary(run.stored, run.store))
    if as_json:
        return say_json(summaries)
    rows = (
        [
            *(
                each["id"],
                f"{Path(each['task']).name} {each['label']}",
                each["started"],
                _state(each),
            ),
            *(each["samples"], metrics_text(each["best"]["metrics"])),
        ]
        for each in summaries
    )
    return say_table(["run", "task", "started", "state", "samples", "best"], rows)


def status(
    number: options.RunArgument = None,
    run: RunOption = None,
    database: Database = DEFAULT_DATABASE,
    as_json: Json = False,
) -> None:
    """Say how a run is doing, and where its samples went."""
    with evolve.open_run(run if number is None else number, db=database) as opened:
        data = opened.status()
    if as_json:
        return say_json(data)
    budget = ", ".join(f"{value:g} {name}" for name, value in data["budget"].items())
    say(f"Run {data['id']} of {data['task']}: {_state(data, in_full=True)}")
    for outage in data["outages"]:
        say(f"Paused, and trying again by itself: {outage}")
    say(f"Sandbox: {data['sandbox']}. Budget: {budget}.")
    if not data["sealed"]:
        say(UNSEALED)
    say(
        f"Spent: {data['samples']} samples, {data['tokens']:,} tokens, {data['evaluations']:,} "
        f"evaluations, {duration_text(data['seconds'])}"
        + (f", ${data['dollars']:.4g}" if data["dollars"] else "")
    )
    say(f"Samples: {counts_text(data['outcomes'])}")
    say_standings(data)
    for key in ("model", "operator", "style") if data["samples"] else ():
        say()
        say_table(
            [key, "samples", "tokens", "time", "outcomes"],
            (
                [
                    name,
                    g["samples"],
                    g["tokens"],
                    duration_text(g["seconds"]),
                    counts_text(g["outcomes"]),
                ]
                for name, g in data[f"{key}s"].items()
            ),
        )
    if data["errors"]:
        say()
        say_table(["times", "error"], ([e["count"], e["error"][:160]] for e in data["errors"]))
    for advice in data["advice"]:
        say(f"\nAdvice: {advice}")
    return None


def elites(
    number: options.RunArgument = None,
    front: Annotated[bool, Option("--front", help="List the run's Pareto front.")] = False,
    run: RunOption = None,
    database: Database = DEFAULT_DATABASE,
    as_json: Json = False,
) -> None:
    """List every island's elites, best first."""
    with evolve.open_run(run if number is None else number, db=database) as opened:
        _say_programs((report.front if front else report.elites)(opened.stored), as_json)


def lineage(
    name: ProgramId,
    run: RunOption = None,
    database: Database = DEFAULT_DATABASE,
    as_json: Json = False,
) -> None:
    """List the steps from the seed to a program."""
    with evolve.open_run(run, db=database) as opened:
        _say_programs([report.brief(each) for each in opened.lineage(name)], as_json)


def show(
    name: ProgramId,
    prompt: Annotated[bool, Option("--prompt", help="Also print its prompt and reply.")] = False,
    run: RunOption = None,
    database: Database = DEFAULT_DATABASE,
    as_json: Json = False,
) -> None:
    """Print a program with its metrics and feedback."""
    with evolve.open_run(run, db=database) as opened:
        data = report.program_in_full(opened.stored, opened.program(name))
    if as_json:
        return say_json(data)
    origin = f" of {', '.join(map(str, data['parents']))}" if data["parents"] else ""
    by = f" by {data['model']}" if data["model"] else ""
    say(f"Program {data['id']}: {data['operator']}{origin}{by}, on island {data['island']}")
    mean = f" (mean of {data['repeats']} seeds)" if data["repeats"] > 1 and data["metrics"] else ""
    say(f"{data['status']}: {score_text(data)}{mean}".removesuffix(": "))
    if note := _note(data):
        say(note)
    for old in data["earlier_scores"]:
        scores = metrics_text(old["metrics"]) or old["status"]
        say(f"by the earlier evaluator {old['evaluator']}: {scores}")
    if data["held_out"]:
        say(
            f"held out: {metrics_text(data['held_out']['metrics']) or data['held_out']['feedback']}"
        )
    if data["model_grades"]:
        say(f"graded by a model: {metrics_text(data['model_grades'])}")
    if data["feedback"]:
        say(data["feedback"])
    for path, text in data["files"].items():
        say(f"\n== {path}")
        say_code(text, path)
    for part in ("prompt", "reply") if prompt else ():
        say(f"\n== {part}\n{data[part] or 'No model wrote this program.'}")
    return None


def diff(
    first: Annotated[str, Argument(metavar="A")],
    second: Annotated[str, Argument(metavar="B")],
    run: RunOption = None,
    database: Database = DEFAULT_DATABASE,
    as_json: Json = False,
) -> None:
    """Compare two programs."""
    with evolve.open_run(run, db=database) as opened:
        old, new = map(opened.program, (first, second))
    text = old.source.diff(new.source)
    if as_json:
        say_json({"a": report.brief(old), "b": report.brief(new), "diff": text})
    elif text:
        say_code(text, "programs.diff")


def history(
    number: options.RunArgument = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Write a .csv or a .jsonl file.")
    ] = None,
    run: RunOption = None,
    database: Database = DEFAULT_DATABASE,
    as_json: Json = False,
) -> None:
    """List every sample and program, in order."""
    with evolve.open_run(run if number is None else number, db=database) as opened:
        if output:
            return opened.export_history(output)
        events = opened.history()
    if as_json:
        return say_json([vars(event) for event in events])
    rows = (
        [e.sample or "", e.program or "", e.operator, e.outcome, metrics_text(e.metrics)]
        for e in events
    )
    return say_table(["sample", "program", "operator", "outcome", "metrics"], rows)


def _say_programs(programs: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        return say_json(programs)
    columns = {key: [each[key] for each in programs] for key in ("id", "island", "operator")}
    columns["metrics"] = [metrics_text(each["metrics"]) for each in programs]
    columns["note"] = [_note(each) for each in programs]
    columns["cell"] = [_cell_text(each.get("cell")) for each in programs]
    columns["graded by a model"] = [metrics_text(each.get("model_grades", {})) for each in programs]
    shown = {name: cells for name, cells in columns.items() if any(c != "" for c in cells)}
    return say_table(list(shown), zip(*shown.values(), strict=True))


def _note(program: dict[str, Any]) -> str:
    if program["gain"] is not None:
        return f"gain over its start: {program['gain']:.6g}"
    return "did not beat the leader on fresh seeds" if program["handicap"] else ""


def _cell_text(cell: dict[str, Any] | None) -> str:
    return f"{cell['place']} {metrics_text(cell['descriptors'])}" if cell else ""


def _state(data: dict[str, Any], *, in_full: bool = False) -> str:
    state: str = data["state"]
    if state in ("running", "paused", "killed", "interrupted") or state.startswith("failed"):
        return state if in_full else state.partition(":")[0]
    return f"ended ({state})"
