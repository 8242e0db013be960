"""Commands that run the engine."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Coroutine, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Exit, Option

from evolve.cli import options
from evolve.cli.inspecting import open_store, say_standings
from evolve.cli.interrupt import run_until_interrupted
from evolve.cli.terminal import counts_text, duration_text, say, say_code, say_json, tell
from evolve.config import Config
from evolve.errors import EvolveError, UsageError
from evolve.task import Task

if TYPE_CHECKING:
    from evolve.session import Watcher
    from evolve.store import Run, Store

Urls = Annotated[list[str] | None, Option(help="An OpenAI-compatible endpoint. May be repeated.")]
Models = Annotated[
    list[str] | None, Option(help="The endpoint's model, a hub name or a folder. May be repeated.")
]
Samples = Annotated[int | None, Option(help="Stop after this many model replies. Default: 100.")]
Minutes = Annotated[float | None, Option(help="Stop after this long.")]
Tokens = Annotated[int | None, Option(help="Stop after this many prompt and reply tokens.")]
Dollars = Annotated[float | None, Option(help="Stop at this cost; the models need prices.")]
Target = Annotated[float | None, Option(help="Stop at this value of the first objective.")]
Slots = Annotated[int | None, Option(help="Requests at once. Default: what the server has.")]
NoModel = Annotated[bool, Option("--no-model", help="Run local search alone.")]

_KEYS = {
    **{name: f"budget.{name}" for name in ("samples", "minutes", "tokens", "dollars", "target")},
    "seed": "seed",
    "workers": "workers",
    "sandbox": "sandbox.kind",
    "slots": "model.slots",
}


def start(
    context: Context,
    task_name: options.TaskName = ".",
    url: Urls = None,
    model: Models = None,
    samples: Samples = None,
    minutes: Minutes = None,
    tokens: Tokens = None,
    dollars: Dollars = None,
    target: Target = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    slots: Slots = None,
    no_model: NoModel = False,
    sandbox: options.Sandbox = None,
    assignments: options.Set = None,
    database: options.Database = options.DEFAULT_DATABASE,
    as_json: options.Json = False,
) -> None:
    """Evolve a task's program."""
    from evolve import session

    task = Task.load(task_name)
    task = task.updated(_settings(context.params, task.config))
    with open_store(database, create=True) as store:
        _follow(lambda watch: session.start(task, store, watch), store, as_json)


def resume(
    context: Context,
    number: options.RunArgument = None,
    url: Urls = None,
    model: Models = None,
    samples: Samples = None,
    minutes: Minutes = None,
    tokens: Tokens = None,
    dollars: Dollars = None,
    target: Target = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    slots: Slots = None,
    no_model: NoModel = False,
    sandbox: options.Sandbox = None,
    assignments: options.Set = None,
    database: options.Database = options.DEFAULT_DATABASE,
    as_json: options.Json = False,
) -> None:
    """Go on with a run. Budgets are new totals."""
    from evolve import session

    with open_store(database) as store:
        run = store.run(number)
        settings = _settings(context.params, run.config)
        _follow(lambda watch: session.resume(run, store, settings, watch), store, as_json)


def _settings(flags: dict[str, Any], config: Config) -> dict[str, Any]:
    values = {key: flags[name] for name, key in _KEYS.items()}
    if flags["url"] or flags["model"]:
        values["models"] = _members(flags["url"] or [], flags["model"] or [], config)
        values["local_search.alone"] = False
    if flags["no_model"]:
        values["local_search.alone"] = True
    return options.settings_from(flags["assignments"], values)


def _members(urls: Sequence[str], names: Sequence[str], config: Config) -> list[dict[str, Any]]:
    """Pair the --url and --model flags. They override a lone model's settings, and no more."""
    if len(urls) > 1 and len(names) > 1 and len(urls) != len(names):
        raise UsageError("Give one --url for all the models, or one for each --model, in order.")
    known = config.data().get("models", [])
    members = []
    for index in range(max(len(urls), len(names))):
        member = dict(known[0]) if len(known) == 1 else {}
        if urls:
            member.update(url=urls[index % len(urls)], name=None)
            member["key_env"] = config.model.key_env or "OPENAI_API_KEY"
        if names or config.model.name:
            member["name"] = names[index % len(names)] if names else config.model.name
        elif len(known) == 1 and len(urls) == 1:
            member["name"] = known[0].get("name")
        members.append(member)
    return members


def _follow(
    search: Callable[[Watcher], Coroutine[Any, Any, Run]], store: Store, as_json: bool
) -> None:
    from evolve import report
    from evolve.cli.display import Display

    where = "" if store.name == options.DEFAULT_DATABASE else f" --db {shlex.quote(store.name)}"
    display = Display()
    try:
        with display:
            run = run_until_interrupted(search(display))
    except KeyboardInterrupt:
        if display.run:
            tell(f"Stopped; nothing is lost. To go on: evolve resume {display.run}{where}")
        raise Exit(130) from None
    except EvolveError as error:
        if display.run:
            error.args = (f"{error}\nTo go on: evolve resume {display.run}{where}",)
        raise
    status = report.status(run, store)
    if as_json:
        say_json(status)
    else:
        _say_ending(run, status, where)


def _say_ending(run: Run, status: dict[str, Any], where: str) -> None:
    seed, best = run.program("seed"), run.program("best")
    say_code(seed.source.diff(best.source) or "No program beat the seed.", "best.diff")
    say(f"\nRun {run.id} ended ({status['state']}) after {duration_text(status['seconds'])}.")
    say(f"Samples: {counts_text(status['outcomes'])}; {status['tokens']:,} tokens")
    say_standings(status)
    for advice in status["advice"]:
        say(f"Advice: {advice}")
    say(f"\nTo get the best program: evolve export best best-{run.id} --run {run.id}{where}")
