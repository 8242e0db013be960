"""What runs on a node of a Ray cluster: one actor for each worker."""

from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from evolve.errors import UsageError
from evolve.evaluation.devices import usable_cores
from evolve.evaluation.sandboxes import Sandbox
from evolve.evaluation.worker import Worker
from evolve.task import Task

VERSION = metadata.version("evolve-programs")


class Host:
    """Keeps a worker in this node's sandbox, and passes messages to and from it."""

    _worker: Worker

    async def start(self, task: Task, hidden: Sequence[Path], kind: str, version: str) -> str:
        """Returns the kind of sandbox."""
        if version != VERSION:
            raise UsageError(f"A node has evolve-programs {VERSION}. Install {version} on it.")
        task = task.updated({"sandbox.kind": kind})
        sandbox = Sandbox(task, hidden, max(1, usable_cores() // task.config.ray.cpus))
        self._worker = await sandbox.start_worker()
        return sandbox.kind

    async def ask(self, message: Mapping[str, Any]) -> Any:
        return await self._worker.ask(message)

    async def cancel(self) -> None:
        self._worker.cancel()

    async def stop(self) -> None:
        await self._worker.stop()
