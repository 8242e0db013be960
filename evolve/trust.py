"""What `task.toml` may not ask for, since the task may be a stranger's. `--set` may."""

import re
import sys
from pathlib import Path

from evolve.config import Config
from evolve.errors import UsageError
from evolve.folders import is_off_limits, place_of
from evolve.interpreters import find_python, may_have_come_with

_IS_HERE = re.compile(r"embedded$|(https?://)?(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/[^@]*)?$")


def require_harmless(config: Config, path: Path) -> None:
    """It can neither leave the sandbox nor help itself to a secret."""
    if config.sandbox.kind == "none":
        raise UsageError(f"{path} cannot switch the sandbox off. Pass --sandbox none instead.")
    if config.ray.address:
        raise UsageError(f"{path} cannot name a cluster. Pass --ray instead.")
    for name in (model.key_env for model in config.ensemble()):
        if name and not name.startswith("EVOLVE_"):
            raise UsageError(
                f"{path} may name only a key_env that starts with EVOLVE_, not {name}. "
                "Put the key in such a variable."
            )
    for text in (*config.data.public, *config.data.private):
        place = place_of(path.parent, text).resolve()
        if place.exists() and is_off_limits(place, path.parent):
            raise UsageError(
                f"The task's data {text} is {place}, a home, system or hidden place. If that is "
                "meant, take it out of the task and pass --set data.private=PATH, or data.public."
            )
    require_no_way_out(config, path.parent)
    if config.sandbox.python:
        binary = find_python(path.parent, config.sandbox.python).resolve()
        if binary != Path(sys.executable).resolve() and may_have_come_with(binary, path.parent):
            raise UsageError(
                f"{path} names the interpreter {binary}, which may have come with the task, and "
                "would start outside the sandbox. If it is yours, take the line out and pass "
                "--set sandbox.python=PATH."
            )


def require_no_way_out(config: Config, folder: Path) -> None:
    """Feedback goes into prompts, so a task cannot choose both what is read and who gets those."""
    named = [*config.data.public, *config.data.private, config.program.root]
    places = [place_of(folder, text).resolve() for text in named]
    outside = [place for place in places if not place.is_relative_to(folder)]
    for url in (model.url for model in config.ensemble() if outside):
        if url and not _IS_HERE.match(url):
            raise UsageError(
                f"The task reads {outside[0]}, which is outside its folder, and would send prompts "
                f"to {url}. If you trust that server, take it out of the task and pass --url."
            )
