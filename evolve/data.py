"""A task's data, which may be too large to read at each start."""

import hashlib
import json
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from pathlib import Path

from evolve.config import Data
from evolve.errors import UsageError
from evolve.folders import place_of
from evolve.resources import cache_folder
from evolve.slow_work import SlowWork


@dataclass(frozen=True)
class Dataset:
    name: str
    """Its path from the working folder, in the sandbox."""
    path: Path
    is_public: bool

    @property
    def label(self) -> str:
        """Among the hashes of the task's files."""
        return f"{'public' if self.is_public else 'private'} data {self.name}"

    @cached_property
    def entries(self) -> dict[str, os.stat_result]:
        """Each file, folder and link, by its path."""
        try:
            return dict(self._walk(str(self.path)))
        except OSError as error:
            raise UsageError(f"{error.filename} cannot be read: {error.strerror}.") from None

    @cached_property
    def digest(self) -> str:
        """Of its names and contents. A file is read again only if it was touched."""
        notes = cache_folder() / "hashes" / hashlib.sha256(bytes(self.path)).hexdigest()[:32]
        known: dict[str, str] = {}
        with suppress(OSError, ValueError):
            known = json.loads(notes.read_text())
        found, whole, work = {}, hashlib.sha256(), SlowWork(f"Hashing {self.name}")
        for number, (path, facts) in enumerate(self.entries.items(), start=1):
            if not stat.S_ISDIR(facts.st_mode):
                stamp = f"{path} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
                found[stamp] = known.get(stamp) or _hash(path)
                whole.update(repr((path.removeprefix(str(self.path)), found[stamp])).encode())
                work.report(f"{number:,} of {len(self.entries):,}")
        if found != known:
            with suppress(OSError):  # with no cache, it is only slower
                _save(notes, json.dumps(found))
        return whole.hexdigest()

    def summary(self) -> str:
        """Raises `UsageError` if a sandbox cannot be given it."""
        sizes = [each.st_size for each in self.entries.values() if stat.S_ISREG(each.st_mode)]
        readers = "candidates can read" if self.is_public else "only the evaluator can read"
        return f"{readers} {self.path} ({sum(sizes) / 1e6:,.1f} MB)"

    def _walk(self, path: str) -> Iterator[tuple[str, os.stat_result]]:
        yield path, (facts := os.lstat(path))
        if stat.S_ISDIR(facts.st_mode):
            for name in sorted(os.listdir(path)):
                yield from self._walk(os.path.join(path, name))
        elif stat.S_ISLNK(facts.st_mode):
            target = os.readlink(path)
            if os.path.isabs(target) or not Path(path).resolve().is_relative_to(self.path):
                raise UsageError(
                    f"{path} is a link to {target}, which the sandbox cannot follow. Keep to "
                    f"relative links inside {self.path}, or name a folder that holds both."
                )
        elif not stat.S_ISREG(facts.st_mode):  # a socket would be a way out of the sandbox
            raise UsageError(f"{path} is no file or folder. Move it out of the task's data.")


def datasets(folder: Path, settings: Data, project_root: Path | None) -> tuple[Dataset, ...]:
    found = []
    for side in ("public", "private"):
        for text in getattr(settings, side):
            path = place_of(folder, text)
            if path.exists():
                name = _name(path, [each for each in (folder, project_root) if each])
                found.append(Dataset(name, path.resolve(), side == "public"))
            elif text not in getattr(Data(), side):
                raise UsageError(f"[data] names {path}, which is not there. Check the path.")
    for one in found:
        if any(each and each.is_relative_to(one.path) for each in (folder, project_root)):
            raise UsageError(f"[data] names {one.path}, which holds the task. Name a part of it.")
    for one, other in permutations(found, 2):
        if one.path.is_relative_to(other.path) or Path(one.name).is_relative_to(other.name):
            raise UsageError(
                f"[data] names {one.path} and {other.path}, which overlap or have one name. "
                "Move or rename one of them."
            )
    return tuple(found)


def _name(path: Path, roots: list[Path]) -> str:
    inside = (path.relative_to(root).as_posix() for root in roots if path.is_relative_to(root))
    return next(inside, path.name)


def _hash(path: str) -> str:
    if os.path.islink(path):
        return f"link to {os.readlink(path)}"
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None


def _save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(text)
    os.replace(file.name, path)
