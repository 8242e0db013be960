"""An existing project: the files that a candidate may see, and the parts of them that evolve."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from evolve import config
from evolve.errors import UsageError, suggest
from evolve.folders import (
    CONFIG,
    EVALUATOR,
    is_litter,
    is_off_limits,
    place_of,
    read_bytes,
    read_text,
)
from evolve.source import Source
from evolve.targets import seed_from

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_PROJECT_BYTES = 256 * 2**20
MAX_PROJECT_FILES = 50_000
MAX_EVOLVED_BYTES = 2 * 2**20
_SECRET_NAME = re.compile(
    r"(?i).*\.(env|key|p12|pfx|tfstate|tfvars)|.*(secret|credential)s?\.(json|toml|ya?ml|ini|txt)"
)
_PRIVATE_KEY = re.compile(rb"(?m)^-----BEGIN [A-Z ]*PRIVATE KEY|\"private_key\": \"-----BEGIN")


@dataclass(frozen=True)
class Project:
    root: Path
    files: Mapping[str, bytes]
    executables: Collection[str]
    links: Mapping[str, str]
    """Each link's target, as a path from the root."""
    targets: tuple[tuple[str, str], ...]
    """A path, and the name in that file if there is one."""
    entry: str

    @classmethod
    def read(cls, root: Path, settings: config.Program, private: Collection[Path]) -> Project:
        """`private` is what belongs to the evaluator."""
        if not settings.evolve:
            raise UsageError('Nothing evolves. Set program.evolve, such as ["file.py::function"].')
        targets = tuple(_target(root, text) for text in settings.evolve)
        entry = _target(root, settings.entry)[0] if settings.entry else targets[0][0]
        named = dict.fromkeys([*(path for path, _ in targets), entry])
        found = list(_Walk(root, settings, named, private).files())
        _check_size(root, found)
        files, links = {}, {}
        for name, path in found:
            if path.is_symlink():
                links[name] = os.path.relpath(os.path.realpath(path), root)
            elif not _PRIVATE_KEY.search(data := read_bytes(path), 0, 2000):
                files[name] = data
        for name in named.keys() - files.keys():
            raise UsageError(
                f"{root / name} is kept from candidates: it is hidden, secret, excluded or the "
                "evaluator's. Name another file under [program]."
            )
        executables = {name for name in files if os.access(root / name, os.X_OK)}
        links = {name: to for name, to in links.items() if not f"{to}/".startswith("../")}
        return cls(root, files, executables, links, targets, entry)

    def seed(self, replacements: Mapping[str, Path] | None = None) -> Source:
        """The files that evolve, of which some may be read from elsewhere."""
        paths = {path: self.root / path for path, _ in self.targets} | dict(replacements or {})
        if sum(path.stat().st_size for path in paths.values()) > MAX_EVOLVED_BYTES:
            raise UsageError(
                f"The files that evolve hold more than {MAX_EVOLVED_BYTES >> 20} MB. "
                "Name fewer under [program] evolve."
            )
        return seed_from({name: read_text(path) for name, path in paths.items()}, self.targets)

    def version_in(self, path: Path) -> Source:
        """The seed with a folder's files in their places, or a file in that of the first."""
        names = [name for name, _ in self.targets]
        places = {name: path / name for name in names} if path.is_dir() else {names[0]: path}
        if not (found := {name: place for name, place in places.items() if place.is_file()}):
            raise UsageError(f"There is no file {places[names[0]]}. Check the path.")
        return self.seed(found)

    def imports(self) -> tuple[str, list[str]]:
        """The entry's module name, and the folders to import from, as paths from the root."""
        entry = PurePosixPath(self.root.name, self.entry)
        top = PurePosixPath(self.root.name)
        folders = [folder for folder in entry.parents if folder.is_relative_to(top)]
        packages = [f for f in folders if str(f.relative_to(top) / "__init__.py") in self.files]
        # With no __init__.py, a folder is a namespace package.
        base = (
            packages[-1].parent if packages else next((f for f in folders if f.name == "src"), top)
        )
        module = entry.relative_to(base).with_suffix("").as_posix().removesuffix("/__init__")
        others = [] if top in packages else [top, top / "src"]
        path = [base, *others, *([] if packages else [entry.parent])]
        return module.replace("/", "."), [os.path.relpath(f, top) for f in dict.fromkeys(path)]


def find_root(task_folder: Path, place: str) -> Path:
    """A task may be a stranger's, so a home or a hidden folder cannot pass for its project."""
    root = place_of(task_folder, place).resolve()
    if not root.is_dir():
        raise UsageError(
            f"[program] root is {root}, which is no folder. Give its path from task.toml."
        )
    if is_off_limits(root, task_folder):
        raise UsageError(
            f"[program] root is {root}, a home, system or hidden folder, which candidates would "
            "see. Name the project's own folder, or copy it to one."
        )
    return root


def _target(root: Path, text: str) -> tuple[str, str]:
    place, _, name = (part.strip() for part in text.replace("\\", "/").partition("::"))
    path = (root / place).resolve()
    if not path.is_relative_to(root):
        raise UsageError(f"[program] names {place}, which is outside {root}. Name a file in it.")
    if path.is_dir():
        raise UsageError(f"[program] names the folder {place}. Name the files in it that evolve.")
    if not path.is_file():
        alike = {each.relative_to(root).as_posix() for each in root.glob(f"**/{path.name[:3]}*")}
        advice = suggest(place, alike) if alike else "Write path/to/file.py::function."
        raise UsageError(f"{root} has no file {place}. {advice}")
    return path.relative_to(root).as_posix(), name.replace("::", ".").removesuffix("()")


def _check_size(root: Path, found: Collection[tuple[str, Path]]) -> None:
    sizes: Counter[str] = Counter()
    for name, path in found:
        sizes[name.partition("/")[0]] += path.lstat().st_size
    if sizes.total() > MAX_PROJECT_BYTES:
        raise UsageError(
            f"{root} holds more than {MAX_PROJECT_BYTES >> 20} MB. Leave some out, such as "
            f'[program] exclude = ["{sizes.most_common(1)[0][0]}"], or name it under [data].'
        )


_Rules = list[tuple[Path, "GitIgnoreSpec"]]  # a folder and its patterns, the outermost first


class _Walk:
    def __init__(
        self,
        root: Path,
        settings: config.Program,
        named: Iterable[str],
        private: Collection[Path],
    ) -> None:
        self._root, self._private = root, private
        self._include, self._exclude = _patterns(settings.include), _patterns(settings.exclude)
        self._named = {root / name for name in named}
        self._on_the_way = {folder for path in self._named for folder in path.parents}

    def files(self) -> Iterator[tuple[str, Path]]:
        for count, path in enumerate(self._below(self._root, _outer_rules(self._root), False)):
            if count == MAX_PROJECT_FILES:
                raise UsageError(
                    f"{self._root} holds more than {MAX_PROJECT_FILES:,} files, with {path}. "
                    "Leave some out with [program] exclude."
                )
            yield path.relative_to(self._root).as_posix(), path

    def _below(self, folder: Path, rules: _Rules, is_ignored: bool) -> Iterator[Path]:
        rules = [*rules, *_rules_in(folder)]
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            path, is_folder = Path(entry), entry.is_dir(follow_symlinks=False)
            name = entry.path[len(str(self._root)) + 1 :] + "/" * is_folder
            if self._is_withheld(path, is_folder) or self._exclude.match_file(name):
                continue
            ignored = is_ignored or _ignores(rules, entry.path + "/" * is_folder)
            if is_folder and (not ignored or self._include or path in self._on_the_way):
                yield from self._below(path, rules, ignored)
            elif (entry.is_symlink() or entry.is_file()) and (
                not ignored or path in self._named or self._include.match_file(name)
            ):
                yield path

    def _is_withheld(self, path: Path, is_folder: bool) -> bool:
        if path in self._private or is_litter(path):
            return True
        if is_folder:
            return (path / EVALUATOR).exists() and (path / CONFIG).exists()  # another task
        is_log = path.suffix == ".log" and path.parent == self._root
        return is_log or bool(_SECRET_NAME.fullmatch(path.name))


def _ignores(rules: _Rules, path: str) -> bool:
    verdicts = (spec.check_file(path[len(str(at)) + 1 :]).include for at, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _outer_rules(root: Path) -> _Rules:
    """Those of the repository that the root lies in, unless that ignores all of it."""
    rules: _Rules = []
    for folder in () if (root / ".git").exists() else root.parents:
        rules = [*_rules_in(folder), *rules]
        if (folder / ".git").exists():
            return [] if _ignores(rules, f"{root}/") else rules
    return []


def _rules_in(folder: Path) -> _Rules:
    files = (
        file for file in (folder / ".git/info/exclude", folder / ".gitignore") if file.is_file()
    )
    texts = (read_bytes(file).decode("utf-8-sig", "surrogateescape") for file in files)
    return [(folder, _patterns(text.splitlines())) for text in texts]


def _patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec  # only a project needs it

    valid = []
    for line in lines:
        with suppress(ValueError, re.error):  # git skips such a line too
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)
