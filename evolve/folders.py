"""Reads the files of a folder that may be a stranger's."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from fnmatch import translate
from pathlib import Path

from evolve.errors import UsageError

EVALUATOR = "evaluator.py"
CONFIG = "task.toml"
_LITTER = re.compile(
    "|".join(
        map(translate, (".*", "__pycache__", "*~", "*.bak", "*.orig", "nohup.out", "Thumbs.db"))
    )
)
_OUR_MARK = re.compile(rb'<meta name="generator" content="evolve">|<dc:title>evolve<')


def files_in(path: Path, most_bytes: int, without: Collection[Path] = ()) -> Iterator[Path]:
    total = 0
    for file in _walk(path, without, (path.resolve(),)):
        total += file.stat().st_size
        if total > most_bytes:
            raise UsageError(
                f"{path} holds more than {most_bytes >> 20} MB, with {file.name}. "
                "Move out what is not needed."
            )
        yield file


def _walk(path: Path, without: Collection[Path], above: tuple[Path, ...]) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            if child not in without and not is_left_out(child):
                place = _target(child, above) if child.is_symlink() else above[-1] / child.name
                yield from _walk(child, without, (*above, place))


def _target(link: Path, above: tuple[Path, ...]) -> Path:
    """Where a link leads, which has to be something that would be read anyway."""
    top, target = above[0], link.resolve()
    steps = [each for each in (target, *target.parents) if top in each.parents]
    if not steps or target in above or any(map(is_left_out, steps)):
        raise UsageError(
            f"{link} is a link to {target}, which is not among the task's own files. "
            "Put a copy in its place, or name it under [data] in task.toml."
        )
    return target


def place_of(task_folder: Path, text: str) -> Path:
    """A path that `task.toml` gives. Links in it are not followed."""
    return Path(os.path.normpath(task_folder / os.path.expanduser(text.replace("\\", "/"))))


def is_off_limits(path: Path, task_folder: Path) -> bool:
    """Whether it is a home, system or hidden place, which a stranger's task must not be shown."""
    is_hidden = any(
        p.name.startswith(".") for p in {path, *path.parents} - {*task_folder.parents, task_folder}
    )
    is_system = path.parts[1:2] in (("etc",), ("proc",), ("sys",), ("dev",))
    return Path.home().resolve().is_relative_to(path) or is_hidden or is_system


def is_left_out(path: Path) -> bool:
    """Hidden files, logs, environments, databases of runs, and this command's own output."""
    if is_litter(path) or not path.exists():
        return True
    if path.suffix == ".log" and path.with_name(EVALUATOR).is_file():
        return path.name.encode() not in path.with_name(EVALUATOR).read_bytes()
    return False


def is_litter(path: Path) -> bool:
    database = str(path).removesuffix("-wal").removesuffix("-shm").removesuffix("-locks")
    signs = (f"{path}/pyvenv.cfg", f"{path}/conda-meta", f"{database}-locks")
    if _LITTER.match(path.name) or any(map(os.path.exists, signs)):
        return True
    if path.suffix in (".html", ".svg") and is_our_output(path):
        return True
    return path.exists() and any(os.path.samestat(path.stat(), os.fstat(n)) for n in (1, 2))


def is_our_output(path: Path) -> bool:
    """Whether it is a report or a plot, which are often written into the task's folder."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(_OUR_MARK.search(file.read(2000)))
    return False


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None


def read_text(path: Path, encoding: str = "utf-8") -> str:
    try:
        return read_bytes(path).decode(encoding)
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
