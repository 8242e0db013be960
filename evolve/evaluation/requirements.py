"""Installs a task's requirements for the `native` sandbox."""

import hashlib
import logging
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from evolve.errors import UsageError
from evolve.resources import cache_folder
from evolve.slow_work import SlowWork

log = logging.getLogger(__name__)


def folder_with(requirements: Sequence[str]) -> Path | None:
    """A cached folder with these packages; None if this environment has them. It is left alone."""
    if all(map(_is_met, requirements)):
        return None
    key = repr((sys.implementation.cache_tag, sorted(requirements)))
    folder = cache_folder() / "packages" / hashlib.sha256(key.encode()).hexdigest()[:16]
    if not folder.exists():
        log.info("Installing %s; later runs will reuse that", ", ".join(requirements))
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
            _pip_install(requirements, target := Path(staging, "packages"))
            with suppress(OSError):  # another run was faster
                target.rename(folder)
    return folder


def _is_met(line: str) -> bool:
    requirement = Requirement(line)
    if requirement.marker and not requirement.marker.evaluate():
        return True
    try:
        version = metadata.version(requirement.name)
    except metadata.PackageNotFoundError:
        return False
    return not requirement.extras and requirement.specifier.contains(version, prereleases=True)


def _pip_install(requirements: Sequence[str], target: Path) -> None:
    # Wheels only, since building anything else runs its code. For the same reason pip starts in
    # an empty folder: in the task's, a file could pass for pip or for a requirement.
    options = ["--only-binary=:all:", "--disable-pip-version-check", "--no-input", "--target"]
    command = [sys.executable, "-m", "pip", "install", *options, str(target), *requirements]
    work = SlowWork("pip")
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd=target.parent
    ) as pip:
        for line in pip.stdout or ():
            work.report(line.decode(errors="replace"))
    if pip.returncode:
        raise UsageError(
            f"pip could not install [sandbox] requirements:\n{work.last_words}\n"
            "Check the names. A package with no wheel needs Docker, or [sandbox] python."
        )
