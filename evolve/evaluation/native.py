"""Workers that run on one of this machine's own interpreters."""

import os
import site
import sys
from pathlib import Path
from typing import Any

from evolve.evaluation.gpus import SHARED_DEVICES, find_gpus
from evolve.evaluation.requirements import folder_with
from evolve.evaluation.worker import Launch, WorkerLost
from evolve.folders import place_of
from evolve.interpreters import aliases_of_base, find_python, toolchain_parts
from evolve.task import Task

ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "OPENSSL_CONF": os.devnull,  # Node.js ends if it may not read the real one
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    # Workers are the parallelism, and a pool of threads does not survive a fork.
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
}


def launch(isolation: str, task: Task) -> Launch:
    settings = task.config.sandbox
    if settings.gpus and isolation == "landlock":
        raise WorkerLost("GPUs need user namespaces")
    gpus = find_gpus(settings.gpus)
    prefixes = [place_of(task.folder, text) for text in settings.toolchains]
    setup: dict[str, Any] = {
        "gpus": {number: gpu.uuid for number, gpu in gpus.items()},
        "gpu_devices": [*(gpu.device for gpu in gpus.values()), *SHARED_DEVICES] * bool(gpus),
    }
    if settings.python:
        python = find_python(task.folder, settings.python)
        command = [str(python.resolve()), "-S"]
        is_virtual = (python.parents[1] / "pyvenv.cfg").exists()
        prefixes += [python.parents[1]] * is_virtual
        setup["python"] = str(python := python if is_virtual else python.resolve())
    else:
        python = Path(sys.executable)
        command = [sys.executable]
        setup["libraries"] = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
        if installed := folder_with(settings.requirements):
            setup["installed"] = str(installed)
    shown = prefixes + (aliases_of_base(python) if settings.python else [])
    setup["toolchains"] = [str(part) for prefix in shown for part in toolchain_parts(prefix)]
    path = [*(prefix / "bin" for prefix in prefixes), python.parent, "/usr/local/bin", os.defpath]
    return Launch(
        kind="none" if isolation == "none" else "native",
        isolation=isolation,
        command=[*command, "-s", "-m", "sandbox"],
        environment={**ENVIRONMENT, "PATH": os.pathsep.join(map(str, path))},
        setup=setup,
    )
