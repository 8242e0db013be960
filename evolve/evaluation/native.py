"""Workers that run on this machine's own interpreter."""

import hashlib
import logging
import os
import site
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from evolve.errors import UsageError
from evolve.evaluation.worker import Launch
from evolve.resources import cache_folder

log = logging.getLogger(__name__)

ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    # Workers are the parallelism, and a pool of threads does not survive a fork.
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
}


def launch(isolation: str, requirements: Sequence[str]) -> Launch:
    libraries = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    if not all(map(_is_installed, requirements)):
        libraries.insert(0, str(_install(requirements)))
    path = os.pathsep.join([str(Path(sys.executable).parent), "/usr/local/bin", os.defpath])
    return Launch(
        kind="none" if isolation == "none" else "native",
        isolation=isolation,
        command=[sys.executable, "-s", "-m", "sandbox"],
        environment={**ENVIRONMENT, "PATH": path},
        libraries=libraries,
    )


def _is_installed(line: str) -> bool:
    requirement = Requirement(line)
    try:
        return metadata.version(requirement.name) in requirement.specifier
    except metadata.PackageNotFoundError:
        return False


def _install(requirements: Sequence[str]) -> Path:
    """A cached folder with these packages. The user's own environment is left alone."""
    cache = cache_folder()
    key = repr((sys.implementation.cache_tag, sorted(requirements)))
    folder = cache / hashlib.sha256(key.encode()).hexdigest()[:16]
    if not folder.exists():
        log.info("Installing %s", ", ".join(requirements))
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as staging:
            target = Path(staging, "packages")
            command = [
                sys.executable,
                "-m",
                "pip",
                "install",
                "--only-binary=:all:",
                "--target",
                str(target),
                *requirements,
            ]
            pip = subprocess.run(command, capture_output=True, text=True, check=False)
            if pip.returncode:
                cause = pip.stderr.strip().rpartition("\n")[2]
                raise UsageError(f"pip could not install [sandbox] requirements: {cause}")
            with suppress(OSError):  # another run was faster
                target.rename(folder)
    return folder
