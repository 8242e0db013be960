"""What the user gives a run to start from: context files, and further seed programs."""

import logging
from fnmatch import fnmatchcase
from posixpath import normpath

from evolve.edits import Reader, Rejection
from evolve.errors import UsageError, suggest
from evolve.models import Model
from evolve.source import Source, Style
from evolve.task import Task

log = logging.getLogger(__name__)


def context_for(model: Model, task: Task) -> tuple[tuple[str, str], ...]:
    """The files' names and texts, as far as they fit half of the model's context."""
    shown, room = [], model.context // 2
    for name, text in _texts(task, "prompt.context").items():
        if (tokens := model.count_tokens(text)) <= room:
            shown.append((name, text.strip()))
            room -= tokens
        else:
            log.warning(
                "%s is left out of the prompts: it has about %d tokens, and %s has room for %d",
                *(name, tokens, model.name, room),
            )
    return tuple(shown)


def further_seeds(task: Task) -> dict[str, Source]:
    """Each file is read like a model's reply, so the frozen text stays the seed's."""
    seeds = {}
    for name, text in _texts(task, "population.seeds").items():
        try:
            seeds[name] = Reader(task.seed).child_from_file(text)
        except Rejection as rejection:
            raise UsageError(f"{name} cannot be a seed: {rejection}.") from None
    return seeds


def _texts(task: Task, key: str) -> dict[str, str]:
    """The task's files that a setting names, by path, folder or pattern."""
    texts = {}
    for given in task.config.at(key):
        pattern = normpath(given.replace("\\", "/"))
        names = [n for n in task.files if fnmatchcase(n, pattern) or n.startswith(f"{pattern}/")]
        if not names:
            raise UsageError(
                f"{key} names {given}, which is not in the task's folder. "
                + suggest(given, task.files)
            )
        for name in names:
            try:
                text = task.files[name].decode()
            except UnicodeDecodeError:
                raise UsageError(f"{name} is not UTF-8 text. Save or convert it as such.") from None
            texts[name] = Style.of(text).read(text)
    return texts
