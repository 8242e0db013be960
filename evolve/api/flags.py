"""The short names of the commonest settings, which the command line has as flags."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

from evolve.config import Config, SandboxKind, Settings
from evolve.errors import UsageError, suggest
from evolve.folders import read_text
from evolve.task import Task


class Budgets(TypedDict, total=False):
    samples: int | None
    minutes: float | None
    tokens: int | None
    dollars: float | None
    target: float | None


class Flags(Budgets, total=False):
    url: str | Sequence[str] | None
    model: str | Sequence[str] | None
    no_model: bool
    seed: int | None
    workers: int | None
    slots: int | None
    lessons: str | Path | None
    """A file with a lesson on each line."""
    sandbox: SandboxKind | None
    ray: str | None
    settings: Settings | None
    """Any key of task.toml, as `--set` takes it."""


_KEYS = {
    **{name: f"budget.{name}" for name in Budgets.__annotations__},
    "seed": "seed",
    "workers": "workers",
    "sandbox": "sandbox.kind",
    "ray": "ray.address",
    "slots": "model.slots",
}


def flagged(task: Task, flags: Flags) -> Task:
    if task.rival and flags.get("url"):  # its config names the models of another endpoint
        task = task.updated({"models": []})
    return task.updated(settings_of(flags, task.config))


def settings_of(flags: Flags, config: Config) -> dict[str, Any]:
    for name in flags.keys() - Flags.__annotations__.keys():
        raise UsageError(f"There is no option {name}. {suggest(name, Flags.__annotations__)}")
    values = dict(flags.get("settings") or {})
    values |= {_KEYS[name]: v for name, v in flags.items() if name in _KEYS and v is not None}
    urls, names = _listed(flags.get("url")), _listed(flags.get("model"))
    if urls or names:
        values |= {"models": _members(urls, names, config), "local_search.alone": False}
    if flags.get("no_model"):
        values["local_search.alone"] = True
    if lessons := flags.get("lessons"):
        values = {"experience.enabled": True, "experience.lessons": _lines_of(lessons), **values}
    return values


def _lines_of(file: str | Path) -> list[str]:
    text = read_text(Path(file).expanduser(), "utf-8-sig")
    return [line.strip() for line in text.splitlines() if line.strip()]


def _listed(value: str | Sequence[str] | None) -> Sequence[str]:
    return [value] if isinstance(value, str) else value or []


def _members(urls: Sequence[str], names: Sequence[str], config: Config) -> list[dict[str, Any]]:
    """Pair the --url and --model flags. They override a lone model's settings, and no more."""
    if len(urls) > 1 and len(names) > 1 and len(urls) != len(names):
        raise UsageError("Give one --url for all the models, or one for each --model, in order.")
    known = config.as_set().get("models", [])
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
