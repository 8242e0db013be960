"""Chooses a sandbox for a task, and starts workers in it."""

import asyncio
import base64
import logging
import re
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from evolve import config
from evolve.data import Dataset
from evolve.errors import UsageError
from evolve.evaluation import native
from evolve.evaluation.devices import Devices
from evolve.evaluation.project import bytes_needed, packed
from evolve.evaluation.worker import Launch, Worker, WorkerLost
from evolve.resources import bundled
from evolve.task import Task

log = logging.getLogger(__name__)

_ISOLATIONS = {
    "auto": ["container", "namespaces", "landlock"],
    "docker": ["container"],
    "native": ["namespaces", "landlock"],
    "none": ["none"],
}
_NAMES = {
    "container": "docker",
    "namespaces": "native",
    "landlock": "native, with Landlock and seccomp alone",
    "none": "none: candidates can reach your files and the network",
}

# Libraries that are safe to import before a fork: they start no thread and draw no random state.
_PRELOADABLE = re.compile(
    r"(?m)^\s*(?:import|from)\s+((?:scipy|sklearn)(?:\.[a-z]\w*)?|pandas|networkx|sympy"
    r"|bisect|dataclasses|heapq|statistics|string|subprocess|gymnasium)\b(?:\s+import\s+([a-z]\w*))?"
)


def libraries_imported_by(texts: Iterable[str]) -> list[str]:
    found = [match for text in texts for match in _PRELOADABLE.findall(text)]
    names = [f"{module}.{part}" if module == "scipy" and part else module for module, part in found]
    return sorted({name for name in names if "conftest" not in name})[:50]


class Sandbox:
    """The first sandbox that works here, of those that the task allows."""

    def __init__(self, task: Task, hidden: Sequence[Path], workers: int | None = None) -> None:
        self.devices = Devices(workers or task.config.workers, task.config.sandbox.gpus)
        self._task = task
        self._launch: Launch | None = None
        limits, files, project = task.config.limits, task.judge_files, task.project
        data = _described(task.data, hidden)
        hidden = [*hidden, *(each.path for each in task.data if not each.is_public)]
        hidden += [project.root] if project else []
        self._setup = {
            "limits": limits.model_dump(),
            "hidden": [str(path) for path in (task.folder, bundled("tasks"), *hidden)],
            "folder_bytes": (limits.disk_mb + 1) * 2**20,  # past the limit, so that it is seen
            "task_bytes": sum(len(data) + 2**14 for data in files.values()) + 2**20,
            "project_bytes": bytes_needed(project),
            "temporary": tempfile.gettempdir(),
            "data": data,
        }
        self._files = {
            "files": {name: base64.b64encode(data).decode() for name, data in files.items()},
            "project": project and packed(project),
            "seed": {"files": task.seed.files, "entry": task.seed.entry},
            "preload": libraries_imported_by([task.evaluator]),
        }

    @property
    def kind(self) -> str:
        assert self._launch
        return self._launch.kind

    async def start_worker(self) -> Worker:
        if self._launch:
            return await Worker.start(self._launch, self._greetings(self._launch), self.devices)
        refusals: list[str] = []
        for isolation in _isolations(self._task.config.sandbox):
            try:
                launch = await self._prepare(isolation)
                worker = await Worker.start(launch, self._greetings(launch), self.devices)
            except WorkerLost as cause:
                refusals.append(f"{'docker' if isolation == 'container' else isolation}: {cause}")
                continue
            self._launch = launch
            log.info("Sandbox: %s%s", _NAMES[isolation], "".join(f" ({r})" for r in refusals))
            return worker
        raise UsageError(
            f"No sandbox can run here ({'; '.join(refusals)}). Start Docker, allow user "
            "namespaces, or pass --sandbox none to run candidates unconfined."
        )

    async def _prepare(self, isolation: str) -> Launch:
        if isolation == "container":
            from evolve.evaluation import docker_image  # slow to import

            return await asyncio.to_thread(docker_image.launch, self._task, self._setup)
        if isolation != "none" and sys.platform != "linux":
            raise WorkerLost("it needs Linux")
        return await asyncio.to_thread(native.launch, isolation, self._task)

    def _greetings(self, launch: Launch) -> list[dict[str, Any]]:
        return [{**self._setup, **launch.setup, "isolation": launch.isolation}, self._files]


def _isolations(settings: config.Sandbox) -> list[str]:
    """In the order to try them. A task that equips one kind of sandbox alone gets that kind."""
    for_docker = settings.image or settings.dockerfile
    for_native = settings.python or settings.toolchains
    if settings.kind != "auto" or not (for_docker or for_native):
        return _ISOLATIONS[settings.kind]
    return [
        isolation
        for isolation in _ISOLATIONS["auto"]
        if (for_docker if isolation == "container" else for_native)
    ]


def _described(data: Sequence[Dataset], hidden: Sequence[Path]) -> list[dict[str, Any]]:
    described = []
    for number, each in enumerate(data):
        if any(path.resolve().is_relative_to(each.path) for path in hidden):
            raise UsageError(f"The database lies in the data {each.path}. Pass another --db.")
        log.info("Data: %s", each.summary())
        mount = f"/evolve-data/{'public' if each.is_public else 'private'}/{number}"
        facts = {"name": each.name, "path": str(each.path), "is_public": each.is_public}
        described.append({**facts, "mount": mount})
    return described
