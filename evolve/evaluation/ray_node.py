"""What runs on a node of a Ray cluster: one actor for each worker."""

import asyncio
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import IO, Any

import ray

from evolve.data import Dataset
from evolve.errors import UsageError
from evolve.evaluation import shipping
from evolve.evaluation.devices import usable_cores
from evolve.evaluation.sandboxes import Sandbox
from evolve.evaluation.worker import Worker
from evolve.resources import cache_folder
from evolve.task import Task

VERSION = metadata.version("evolve-programs")


class Host:
    """Keeps a worker in this node's sandbox, and passes messages to and from it."""

    _worker: Worker
    _pieces: IO[bytes] | None = None

    async def node(self, version: str) -> str:
        if version != VERSION:
            raise UsageError(f"A node has evolve-programs {VERSION}. Install {version} on it.")
        return str(ray.get_runtime_context().get_node_id())

    async def find(self, dataset: Dataset, digest: str) -> Path | None:
        return await asyncio.to_thread(shipping.find, dataset, digest)

    async def receive(self, piece: bytes) -> None:
        cache_folder().mkdir(parents=True, exist_ok=True)
        self._pieces = self._pieces or tempfile.TemporaryFile(dir=cache_folder())  # noqa: SIM115
        self._pieces.write(piece)

    async def unpack(self, digest: str) -> Path:
        pieces, self._pieces = self._pieces, None
        assert pieces
        with pieces:
            return await asyncio.to_thread(shipping.unpack, pieces, digest)

    async def start(
        self, task: Task, data: Sequence[Path], hidden: Sequence[Path], kind: str
    ) -> str:
        """`data` says where the task's data is on this node. Returns the kind of sandbox."""
        task = task.updated({"sandbox.kind": kind, "sandbox.gpus": ray.get_gpu_ids()})
        here = tuple(replace(each, path=path) for each, path in zip(task.data, data, strict=True))
        neighbours = max(1, usable_cores() // task.config.ray.cpus)
        sandbox = Sandbox(replace(task, data=here), hidden, neighbours)
        self._worker = await sandbox.start_worker()
        return sandbox.kind

    async def ask(self, message: Mapping[str, Any]) -> Any:
        return await self._worker.ask(message)

    async def cancel(self) -> None:
        self._worker.cancel()

    async def stop(self) -> None:
        await self._worker.stop()
