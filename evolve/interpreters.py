"""The interpreter and toolchains that a task names for the `native` sandbox."""

import os
import re
import shutil
from pathlib import Path

from evolve.errors import UsageError
from evolve.folders import place_of

_SHOWN = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")


def find_python(folder: Path, text: str) -> Path:
    """A path, an environment's folder, or a command's name. Links are not followed."""
    path = place_of(folder, text)
    path = path / "bin" / "python" if path.is_dir() else path
    if "/" not in text and not path.exists():
        path = Path(shutil.which(text) or path)
    if not re.fullmatch(r"(python|pypy)[\d.]*t?", path.resolve().name) or not path.is_file():
        raise UsageError(
            f"[sandbox] python is {path}, which is no Python interpreter. "
            'Give its path from task.toml, such as "../project/.venv/bin/python".'
        )
    return path


def aliases_of_base(python: Path) -> list[Path]:
    """The other names by which an environment's links reach their installation."""
    base, hops = python.resolve().parents[1], []
    while python.is_symlink() and python not in hops:
        hops.append(python)
        python = Path(os.path.normpath(python.parent / python.readlink()))
    prefixes = (hop.parent.parent for hop in [*hops, python])
    return [prefix for prefix in prefixes if prefix != base and prefix.resolve() == base]


def may_have_come_with(binary: Path, folder: Path) -> bool:
    """Whether one download can hold both. None holds all of a home folder, or more."""
    shared = os.path.commonpath([binary.resolve(), folder])
    return not Path.home().resolve().is_relative_to(shared) and len(Path(shared).parts) > 1


def toolchain_parts(prefix: Path) -> list[Path]:
    """What a sandbox shows of an installation or a virtual environment."""
    if not (prefix / "bin").is_dir() or Path.home().resolve().is_relative_to(prefix.resolve()):
        raise UsageError(
            f"{prefix} is no toolchain. Under [sandbox], name the folder that holds its bin/."
        )
    parts = [prefix / name for name in _SHOWN if (prefix / name).exists()]
    for part in parts:
        if not part.resolve().is_relative_to(prefix.resolve()):
            raise UsageError(f"{part} is a link out of {prefix}. Put a copy in its place.")
    return parts
