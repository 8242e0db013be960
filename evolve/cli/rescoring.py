"""The command that scores a run again."""

from typing import Annotated

from typer import Exit, Option

import evolve
from evolve import report
from evolve.cli import options
from evolve.cli.standings import say_standings, score_text
from evolve.cli.terminal import metrics_text, say, say_json, say_table, tell


def rescore(
    number: options.RunArgument = None,
    everything: Annotated[bool, Option("--all", help="Every program, even failed ones.")] = False,
    workers: options.Workers = None,
    sandbox: options.Sandbox = None,
    assignments: options.Set = None,
    run: options.RunOption = None,
    database: options.Database = options.DEFAULT_DATABASE,
    as_json: options.Json = False,
) -> None:
    """Score the elites again, after you have mended the evaluator."""
    settings = options.settings_from(assignments, {"workers": workers, "sandbox.kind": sandbox})
    with evolve.open_run(run if number is None else number, db=database) as opened:
        try:
            scored = opened.rescore(everything=everything, settings=settings)
        except KeyboardInterrupt:
            tell("Stopped; no score is lost. Run `evolve rescore` again.")
            raise Exit(130) from None
        programs, status = (
            [report.rescored(opened.stored, each) for each in scored],
            opened.status(),
        )
    if as_json:
        return say_json({**status, "rescored": programs})
    rows = (
        [
            each["id"],
            metrics_text(each["before"]["metrics"]) or each["before"]["status"],
            score_text(each) or f"{each['status']}: {each['feedback'][:100]}",
        ]
        for each in programs
    )
    say_table(["id", "before", "now"], rows)
    say_standings(status)
    return say(f"\nTo go on: evolve resume {opened.id}{options.database_flag(database)}")
