"""A task: a folder with a seed program, an evaluator, and optionally `task.toml`."""

import hashlib
import os
import re
import tomllib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from evolve import rivals
from evolve.config import Config, Settings
from evolve.data import Dataset, datasets
from evolve.errors import UsageError, suggest
from evolve.folders import CONFIG, EVALUATOR, files_in, is_left_out, read_bytes, read_text
from evolve.program import Objectives
from evolve.project import Project, find_root
from evolve.resources import bundled
from evolve.source import Source, whole_span
from evolve.trust import require_harmless, require_no_way_out

MAX_PROGRAM_BYTES = 2 * 2**20
MAX_TASK_BYTES = 256 * 2**20
_CLOCK = re.compile(r"\b(perf_counter|process_time|monotonic|timeit|time\.time)")
_TIME_WORD = re.compile(r"(?i)(^|_)(\w*seconds|secs?|[mnu]?s|(run)?time|latency|speed(up)?)($|_)")


@dataclass(frozen=True)
class Task:
    folder: Path
    config: Config
    seed: Source
    files: Mapping[str, bytes]
    """Everything in the folder. The judge gets these, and the candidate does not."""
    project: Project | None = None
    rival: rivals.Rival | None = None
    """If the folder was written for another tool."""
    data: tuple[Dataset, ...] = ()

    @classmethod
    def load(cls, place: str | Path = ".", settings: Settings | None = None) -> Task:
        """Read a task from a folder, or a bundled one by its name."""
        folder = find_task(place)
        config = _read_config(folder / CONFIG)
        chosen = Path(place).name if Path(place).expanduser().is_file() else ""
        if config.program.evolve or any(key.startswith("program") for key in settings or {}):
            _require_part_of_task(chosen)
            return cls._in_place(folder, config.updated(settings or {}))
        data_settings = {key: v for key, v in (settings or {}).items() if key.startswith("data")}
        data = datasets(folder, config.updated(data_settings).data, None)
        files = _read_files(folder, [*rivals.earlier_results(folder), *_places(folder, data)])
        if rival := rivals.recognise(folder, files, chosen):
            config, seed = rival.config_under(config), _lenient_seed(folder / rival.seed)
            require_no_way_out(config, folder)
        else:
            _require_evaluator(folder)
            _require_part_of_task(chosen, _seed_path(folder).name)
            seed = read_program(_seed_path(folder))
        return cls(folder, config.updated(settings or {}), seed, files, rival=rival, data=data)

    @classmethod
    def _in_place(cls, folder: Path, config: Config) -> Task:
        _require_evaluator(folder)
        root = find_root(folder, config.program.root)
        own = [folder / name for name in (EVALUATOR, CONFIG) if (folder / name).exists()]
        data = datasets(folder, config.data, root)
        kept_apart = [*_places(folder, data), *_places(root, data)]
        project = Project.read(root, config.program, [folder, *own, *kept_apart])
        if root == folder:
            files = {**project.files, **_read_files(folder, set(folder.iterdir()) - {*own})}
        else:
            files = _read_files(folder, [root, *kept_apart])
        return cls(folder, config, project.seed(), files, project, data=data)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def place(self) -> str:
        """What `load` finds it by, from any folder and after an upgrade."""
        if self.rival:
            return str(self.folder / self.rival.file)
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

    @property
    def evaluator(self) -> str:
        """Its text."""
        name = self.rival.settings["evaluator"] if self.rival else EVALUATOR
        return self.files[name].decode(errors="replace")

    @property
    def times_by_hand(self) -> bool:
        """Whether the first objective is a time, by its name, and the evaluator reads a clock."""
        return bool(_TIME_WORD.search(self.objectives.first) and _CLOCK.search(self.evaluator))

    @property
    def config_text(self) -> str:
        return self.files.get(CONFIG, b"").decode("utf-8-sig")

    @property
    def judge_files(self) -> Mapping[str, bytes]:
        return self.rival.judge_files(self.name, self.files) if self.rival else self.files

    def notices(self) -> list[str]:
        """What the user should know before anything is evaluated."""
        if project := self.project:
            return [
                f"Project: {project.root}, of which candidates see {len(project.files):,} files"
            ]
        return self.rival.notices() if self.rival else []

    def hashes(self) -> dict[str, str]:
        """Of the task's files and the project's, by their paths from the task's folder."""
        theirs = self.project.files if self.project else {}
        prefix = self._project_prefix()
        files = {**{prefix + name: data for name, data in theirs.items()}, **self.files}
        hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        return hashes | {each.label: each.digest for each in self.data}

    def updated(self, settings: Settings) -> Task:
        return self.configured(self.config.updated(settings))

    def configured(self, config: Config) -> Task:
        if config.program != self.config.program or (
            self.project and config.data != self.config.data
        ):
            return self._in_place(self.folder, config)
        if config.data == self.config.data:
            return replace(self, config=config)
        return replace(self.load(self.place, {"data": config.data.model_dump()}), config=config)

    def only(self, names: Collection[str]) -> Task:
        """Without the files that are not among these keys of `hashes`."""
        files = {name: data for name, data in self.files.items() if name in names}
        prefix, project = self._project_prefix(), self.project
        if project:
            kept = {name: data for name, data in project.files.items() if prefix + name in names}
            project = replace(project, files=kept)
        data = tuple(each for each in self.data if each.label in names)
        return replace(self, files=files, project=project, data=data)

    def candidate(self, path: Path) -> Source:
        """The program in a folder, or the seed with a file of any name in place of its entry."""
        if self.project:
            return self.project.version_in(path)
        if path.is_dir():
            is_task = _has_evaluator(path) if self.rival else (path / EVALUATOR).exists()
            return Task.load(path).seed if is_task else self._with_its_entry(read_program(path))
        (text,) = (_lenient_seed if self.rival else read_program)(path).files.values()
        return self._with_its_entry(Source({**self.seed.files, self.seed.entry: text}))

    def _with_its_entry(self, source: Source) -> Source:
        """Without its markers, the seed's entry may no longer be the first file that evolves."""
        entry = self.seed.entry
        if entry not in source.files or len(source.files) == 1 or source.entry == entry:
            return source
        return Source(source.files, (whole_span(entry, source.files[entry]),))

    def _project_prefix(self) -> str:
        root = os.path.relpath(self.project.root, self.folder) if self.project else "."
        return f"{root}/".removeprefix("./")


def bundled_tasks() -> list[str]:
    return sorted(path.parent.name for path in bundled("tasks").glob(f"*/{EVALUATOR}"))


def find_task(place: str | Path) -> Path:
    folder = Path(place).expanduser()
    if folder.is_file():
        folder = folder.parent
    if _has_evaluator(folder) and (
        (folder / EVALUATOR).exists() or str(place) not in bundled_tasks()
    ):
        return folder.resolve()
    if str(place) in bundled_tasks():
        return bundled("tasks") / place
    if folder.is_dir():
        _require_evaluator(folder)
    raise UsageError(
        f"There is no folder or bundled task named {place}. {suggest(str(place), bundled_tasks())}"
    )


def _has_evaluator(folder: Path) -> bool:
    return any(path.is_file() for pattern in rivals.EVALUATORS for path in folder.glob(pattern))


def _require_evaluator(folder: Path) -> None:
    if not (folder / EVALUATOR).is_file():
        raise UsageError(
            f"{folder.resolve()} has no {EVALUATOR}. "
            "Name a task's folder, or make one with `evolve init NAME`."
        )


def _require_part_of_task(chosen: str, *seed: str) -> None:
    """A task may be named by one of its own files. Any other would be passed over in silence."""
    if chosen and chosen not in (EVALUATOR, CONFIG, *seed):
        raise UsageError(
            f"{chosen} is a file, not a task. Name the task's folder, and a program after it, "
            f"as in `evolve score . {chosen}`."
        )


def _program_files(path: Path) -> dict[str, str]:
    if not path.exists():
        raise UsageError(f"There is no file {path}. Check the path.")
    root = path if path.is_dir() else path.parent
    paths = files_in(path, MAX_PROGRAM_BYTES)
    return {each.relative_to(root).as_posix(): read_text(each) for each in paths}


def read_program(path: Path) -> Source:
    """A program of one file, or of all the files in a folder."""
    source = Source(_program_files(path))
    if not source.blocks:
        raise UsageError(f"{path} is empty. Put the program's files in it.")
    return source


def _places(root: Path, data: Collection[Dataset]) -> list[Path]:
    """Where a walk through this folder would come upon the data, or a link to it."""
    links = [link for each in data if (link := root / each.name).resolve() == each.path]
    return [*links, *(each.path for each in data)]


def _read_files(folder: Path, without: Collection[Path]) -> dict[str, bytes]:
    paths = files_in(folder, MAX_TASK_BYTES, without)
    return {path.relative_to(folder).as_posix(): read_bytes(path) for path in paths}


def _lenient_seed(path: Path) -> Source:
    """OpenEvolve does not enforce markers, so where they don't pair up, all may change."""
    text = _program_files(path)[path.name]
    with suppress(UsageError):
        if (source := Source({path.name: text})).blocks:
            return source
    return Source({path.name: text}, (whole_span(path.name, text),))


def _seed_path(folder: Path) -> Path:
    found = [
        path
        for path in sorted(folder.iterdir())
        if path.stem == "program" and (path.suffix or path.is_dir()) and not is_left_out(path)
    ]
    if len(found) > 1 and folder / "program.py" not in found:
        names = " and ".join(path.name for path in found)
        raise UsageError(f"{folder} has both {names}. Keep one, or move them into program/.")
    if not found:
        raise UsageError(f"{folder} has no program.py. Add the program to start from.")
    return found[0] if len(found) == 1 else folder / "program.py"


def _read_config(path: Path) -> Config:
    try:
        text = read_text(path, "utf-8-sig") if path.exists() else ""
        config = Config.read(tomllib.loads(text), str(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None
    if config.program.model_fields_set and not config.program.evolve:
        raise UsageError(f'{path} does not say what evolves. Add evolve = ["file.py::function"].')
    require_harmless(config, path)
    return config
