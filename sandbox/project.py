"""A project in place: two read-only trees, made once, of which a job changes only its own files."""

from __future__ import annotations

import ast
import base64
import os
import py_compile
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import import_module, machinery
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

_MOST_LINKS = 1000
_LOADERS = [(machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES)]

Tree = dict[str, Any]
"""Its `root`, the `module` to import, that module's `file`, and the `path` to import it from."""


class Trees:
    """The supervisor's side. The trees share every file that does not evolve."""

    def __init__(self, folder: Path, project: dict[str, Any], evolving: Mapping[str, str]) -> None:
        ours, theirs = (folder / side / project["name"] for side in ("candidate", "original"))
        self._root = ours
        self.candidate, self.original = (_described(root, project) for root in (ours, theirs))
        _unpack(theirs, project)
        _precompile(theirs / project["entry"], [Path(each) for each in self.original["path"]])
        stale = {(Path(name).parent / "__pycache__", Path(name).stem) for name in evolving}
        for place, folders, names in os.walk(theirs):
            inner = Path(place).relative_to(theirs)
            (ours / inner).mkdir(parents=True)
            for name in (*names, *(name for name in folders if os.path.islink(f"{place}/{name}"))):
                if name.endswith(".pyc") and (inner, name.partition(".")[0]) in stale:
                    continue
                os.link(f"{place}/{name}", ours / inner / name, follow_symlinks=False)
        for name in evolving:
            (ours / name).unlink()
            (ours / name).touch((theirs / name).stat().st_mode)
        self._evolving = list(evolving)

    def put(self, files: Mapping[str, str]) -> None:
        for name in self._evolving:
            (self._root / name).write_bytes(files[name].encode())


def _described(root: Path, project: dict[str, Any]) -> Tree:
    return {
        "root": str(root),
        "module": project["module"],
        "file": str(root / project["entry"]),
        "path": [os.path.normpath(root / each) for each in project["path"]],
    }


def _unpack(root: Path, project: dict[str, Any]) -> None:
    contents, offset = memoryview(base64.b64decode(project["contents"])), 0
    for folder in {os.path.dirname(name) for name in (*project["sizes"], *project["links"])}:
        (root / folder).mkdir(parents=True, exist_ok=True)
    for name, size in project["sizes"].items():
        with open(f"{root}/{name}", "wb") as file:
            file.write(contents[offset : (offset := offset + size)])
    for name in project["executables"]:
        (root / name).chmod(0o755)
    for name, target in project["links"].items():
        (root / name).symlink_to(os.path.relpath(root / target, (root / name).parent))


def _precompile(entry: Path, path: list[Path]) -> None:
    """Compile what importing the entry runs, which each candidate would otherwise do anew."""
    pending = [entry, *(folder / "__init__.py" for folder in entry.parents)]
    done = set()
    for file in pending:
        if file not in done and file.suffix == ".py" and file.is_file():
            done.add(file)
            with suppress(SyntaxError, ValueError, RecursionError, py_compile.PyCompileError):
                py_compile.compile(str(file), doraise=True)
                pending += _imports(ast.parse(file.read_bytes()), file, path)


def _imports(node: ast.AST, file: Path, path: list[Path]) -> Iterator[Path]:
    """The files that a module's own statements may import."""
    if isinstance(node, (ast.Module, ast.If, ast.Try)):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, file, path)
    elif isinstance(node, (ast.Import, ast.ImportFrom)):
        level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
        for place in file.parents[level - 1 : level] if level else path:
            for alias in node.names:
                parts = f"{module}.{alias.name}".split(".")
                for end in range(1, len(parts) + 1):
                    stem = place.joinpath(*parts[:end])
                    yield from (Path(f"{stem}.py"), stem / "__init__.py")


def import_entry(tree: Tree) -> ModuleType:
    """Import the project, even where an installed version of it is loaded already."""
    os.chdir(tree["root"])
    put_on_path(tree)
    export_path(tree)
    package = tree["module"].partition(".")[0]
    for name in [name for name in sys.modules if name.partition(".")[0] == package]:
        del sys.modules[name]
    module = import_module(tree["module"])
    if (found := getattr(module, "__file__", tree["file"])) != tree["file"]:
        raise ImportError(f"{tree['module']} is {found}, and not the project's. Uninstall that")
    return module


def put_on_path(tree: Tree) -> None:
    def finder_for(folder: str) -> _Finder:
        if not folder.startswith(os.path.dirname(tree["root"])):
            raise ImportError
        return _Finder(folder, *_LOADERS)

    sys.path_hooks.insert(0, finder_for)
    sys.path[:0] = tree["path"]


class _Finder(machinery.FileFinder):
    """Python's own lists a folder before it looks in it, at a cost that grows with the project."""

    def find_spec(self, fullname: str, target: Any = None) -> machinery.ModuleSpec | None:
        stem = os.path.join(self.path, fullname.rpartition(".")[2])
        for file in (f"{stem}/__init__.py", f"{stem}.py"):
            if os.path.isfile(file):
                return spec_from_file_location(fullname, file)
        is_there = any(os.path.exists(stem + end) for end in ("", *machinery.EXTENSION_SUFFIXES))
        return super().find_spec(fullname, target) if is_there else None


def export_path(tree: Tree) -> None:
    """Let child processes import the project too."""
    inherited = filter(None, [os.environ.get("PYTHONPATH")])
    os.environ["PYTHONPATH"] = os.pathsep.join([*tree["path"], *inherited])


def link_here(tree: Tree) -> None:
    """Fill the working folder with links to the files, in folders that a build can write to.

    To bound the cost, a folder that would take too many links is linked as a whole.
    """
    pending, room = [("", list(os.scandir(tree["root"])))], _MOST_LINKS
    for folder, entries in pending:
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.name == "__pycache__":
                continue
            if is_folder and room > 0 and len(inner := list(os.scandir(entry))) < room:
                os.mkdir(folder + entry.name)
                pending.append((f"{folder}{entry.name}/", inner))
                room -= len(inner)
            else:
                os.symlink(entry.path, folder + entry.name)
