"""A task: a folder with a seed program, an evaluator, and optionally `task.toml`."""

from __future__ import annotations

import hashlib
import os
import shutil
import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

from evolve.config import Config, Settings
from evolve.errors import UsageError, suggest
from evolve.program import Objectives
from evolve.resources import bundled
from evolve.source import Source

EVALUATOR = "evaluator.py"
CONFIG = "task.toml"
MAX_PROGRAM_BYTES = 2 * 2**20
MAX_TASK_BYTES = 256 * 2**20
_LEFT_OUT = (".*", "__pycache__", "*~", "*.bak", "*.orig", "nohup.out", "Thumbs.db")


@dataclass(frozen=True)
class Task:
    folder: Path
    config: Config
    seed: Source
    files: Mapping[str, bytes]
    """Everything in the folder. The judge gets these, and the candidate does not."""

    @classmethod
    def load(cls, place: str | Path = ".", settings: Settings | None = None) -> Task:
        """Read a task from a folder, or a bundled one by its name."""
        folder = find_task(place)
        files = {
            path.relative_to(folder).as_posix(): _read(path)
            for path in _files_in(folder, MAX_TASK_BYTES)
        }
        config = _read_config(folder / CONFIG).updated(settings or {})
        return cls(folder, config, read_program(_seed_path(folder)), files)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def place(self) -> str:
        """What `load` finds it by, from any folder and after an upgrade."""
        return self.name if self.folder.parent == bundled("tasks") else str(self.folder)

    @property
    def objectives(self) -> Objectives:
        return Objectives(self.config.objectives)

    @property
    def description(self) -> str:
        """With the parameters filled in."""
        text, parameters = self.config.description.strip(), self.config.parameters
        if not parameters:
            return text
        import jinja2.sandbox  # slow to import

        templates = jinja2.sandbox.SandboxedEnvironment(
            undefined=jinja2.StrictUndefined, trim_blocks=True
        )
        try:
            return templates.from_string(text).render(parameters).strip()
        except (jinja2.TemplateError, TypeError, ValueError, ArithmeticError) as error:
            raise UsageError(
                f"The description does not fit the parameters: {error}. Mend either."
            ) from None

    def hashes(self) -> dict[str, str]:
        return {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}

    def updated(self, settings: Settings) -> Task:
        return replace(self, config=self.config.updated(settings))

    def only(self, names: Collection[str]) -> Task:
        return replace(self, files={name: self.files[name] for name in names})

    def candidate(self, path: Path) -> Source:
        """The program in a folder, or the seed with a file of any name in place of its entry."""
        if path.is_dir():
            is_task = (path / EVALUATOR).exists()
            return read_program(_seed_path(path) if is_task else path)
        (text,) = read_program(path).files.values()
        return Source({**self.seed.files, self.seed.entry: text})


def bundled_tasks() -> list[str]:
    return sorted(path.parent.name for path in bundled("tasks").glob(f"*/{EVALUATOR}"))


def find_task(place: str | Path) -> Path:
    folder = Path(place).expanduser()
    if folder.is_file():
        folder = folder.parent
    if (folder / EVALUATOR).is_file():
        return folder.resolve()
    if str(place) in bundled_tasks():
        return bundled("tasks") / place
    if folder.is_dir():
        raise UsageError(
            f"{folder.resolve()} has no {EVALUATOR}. "
            "Name a task's folder, or make one with `evolve init NAME`."
        )
    raise UsageError(
        f"There is no folder or bundled task named {place}. {suggest(str(place), bundled_tasks())}"
    )


def copy_task(template: Path, destination: Path) -> None:
    if destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise UsageError(f"{destination} already exists. Choose another name.")
    for path in list(_files_in(template, MAX_TASK_BYTES)):
        copy = destination / path.relative_to(template)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def read_program(path: Path) -> Source:
    """A program of one file, or of all the files in a folder."""
    if not path.exists():
        raise UsageError(f"There is no file {path}. Check the path.")
    root = path if path.is_dir() else path.parent
    files = {
        each.relative_to(root).as_posix(): _decode(each)
        for each in _files_in(path, MAX_PROGRAM_BYTES)
    }
    source = Source(files)
    if not source.blocks:
        raise UsageError(f"{path} is empty. Put the program's files in it.")
    return source


def _seed_path(folder: Path) -> Path:
    found = [
        path
        for path in sorted(folder.iterdir())
        if path.stem == "program" and (path.suffix or path.is_dir()) and not _is_left_out(path)
    ]
    if len(found) > 1 and folder / "program.py" not in found:
        names = " and ".join(path.name for path in found)
        raise UsageError(f"{folder} has both {names}. Keep one, or move them into program/.")
    if not found:
        raise UsageError(f"{folder} has no program.py. Add the program to start from.")
    return found[0] if len(found) == 1 else folder / "program.py"


def _read_config(path: Path) -> Config:
    if not path.exists():
        return Config()
    try:
        config = Config.read(tomllib.loads(_decode(path, "utf-8-sig")), str(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None
    # A task may be a stranger's, so it can neither leave the sandbox nor help itself to a secret.
    if config.sandbox.kind == "none":
        raise UsageError(f"{path} cannot switch the sandbox off. Pass --sandbox none instead.")
    for name in (model.key_env for model in config.ensemble()):
        if name and not name.startswith("EVOLVE_"):
            raise UsageError(
                f"{path} may name only a key_env that starts with EVOLVE_, not {name}. "
                "Put the key in such a variable."
            )
    return config


def _files_in(path: Path, most_bytes: int) -> Iterator[Path]:
    total = 0
    for file in _walk(path):
        total += file.stat().st_size
        if total > most_bytes:
            raise UsageError(
                f"{path} holds more than {most_bytes >> 20} MB, with {file.name}. "
                "Move out what is not needed."
            )
        yield file


def _walk(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            if not _is_left_out(child):
                yield from _walk(child)


def _is_left_out(path: Path) -> bool:
    """Hidden files, logs, environments, databases of runs, and this command's own output."""
    if any(fnmatch(path.name, pattern) for pattern in _LEFT_OUT) or not path.exists():
        return True
    if path.suffix == ".log" and path.with_name(EVALUATOR).exists():
        return path.name.encode() not in path.with_name(EVALUATOR).read_bytes()
    database = str(path).removesuffix("-wal").removesuffix("-shm").removesuffix("-locks")
    if (path / "pyvenv.cfg").exists() or Path(f"{database}-locks").exists():
        return True
    return any(os.path.samestat(path.stat(), os.fstat(stream)) for stream in (1, 2))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None


def _decode(path: Path, encoding: str = "utf-8") -> str:
    try:
        return _read(path).decode(encoding)
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
