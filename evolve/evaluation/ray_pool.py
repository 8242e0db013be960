"""Workers on the nodes of a Ray cluster."""

import asyncio
import logging
import socket
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.exceptions import OutOfMemoryError, RayError, RayTaskError
from ray.job_config import JobConfig

from evolve.data import Dataset
from evolve.errors import EvolveError, UsageError
from evolve.evaluation.pool import WorkerPool
from evolve.evaluation.ray_node import VERSION, Host
from evolve.evaluation.shipping import pieces_of
from evolve.evaluation.worker import WorkerGone, WorkerHandle, WorkerLost
from evolve.task import Task

log = logging.getLogger(__name__)

_GLANCE_SECONDS = 2
_RETRY_SECONDS = 15
_STOP_SECONDS = 25
_HOST: Any = ray.remote(Host)
# Ray would kill a worker along with its actor. Left alone, it ends its processes and then itself.
_RUNTIME = {"env_vars": {"RAY_kill_child_processes_on_worker_exit": "0"}}


class RayPool(WorkerPool):
    """Ray places each worker where its CPUs and GPU are free. No job waits for a certain one."""

    is_here = False

    def __init__(self, task: Task, size: int | None = None, hidden: Sequence[Path] = ()) -> None:
        super().__init__(task, size, hidden)
        self._hidden, self._asked_size = hidden, size or task.config.workers
        self._needs = {"CPU": task.config.ray.cpus} | (
            {"GPU": 1} if task.config.sandbox.gpus else {}
        )
        self._kind: str = task.config.sandbox.kind
        self._places = 1  # workers that run, or wait for room
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._data_on: dict[str, list[Path]] = {}  # by node

    @property
    def sandbox(self) -> str:
        return self._kind

    @property
    def width(self) -> int:
        return max(1, len(self._idle) + len(self._in_background))

    @property
    def outage(self) -> str | None:
        return None if self._workers else "the cluster has no room for a worker"

    def warm_up(self) -> None:
        self._in_a_task(self._follow_the_cluster())

    async def _open(self) -> None:
        address = self._task.config.ray.address
        await asyncio.to_thread(_join, address)
        self._shared_task = ray.put(self._task)  # each node fetches it once
        await self._measure()
        if not self._room_in(ray.available_resources()):
            needs = " and ".join(f"{count} {name}" for name, count in self._needs.items())
            log.warning("Waiting for a node that has %s free", needs)
        self._idle = [await self._start_worker()]
        log.info("Sandbox: %s, on the Ray cluster at %s", self._kind, address)

    def _fit_size(self) -> None:
        """Each node shares out its own devices."""

    async def _follow_the_cluster(self) -> None:
        reported = -1
        while True:
            for _ in range(self._places, self.size):
                self._places += 1
                self._release(None)
            await asyncio.sleep(_GLANCE_SECONDS)
            await self._measure()
            if reported != (reported := len(self._workers)):
                log.info("Workers on the cluster: %d of %d", reported, self.size)
                if self.outage:
                    log.warning("Paused: %s", self.outage)

    async def _measure(self) -> None:
        nodes = [node["Resources"] for node in await asyncio.to_thread(ray.nodes) if node["Alive"]]
        self.size = self._asked_size or max(1, sum(map(self._room_in, nodes)))

    def _room_in(self, resources: Mapping[str, float]) -> int:
        return int(min(resources.get(name, 0) // need for name, need in self._needs.items()))

    def _release(self, worker: WorkerHandle | None) -> None:
        if worker:
            super()._release(worker)
        else:
            self._in_a_task(self._add_worker())

    async def _add_worker(self) -> None:
        while True:
            try:
                return self._release(await self._start_worker())
            except EvolveError as error:
                log.warning("%s. Trying again in %d s", str(error).rstrip("."), _RETRY_SECONDS)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _new_worker(self) -> WorkerHandle:
        needs = {f"num_{name.lower()}s": need for name, need in self._needs.items()}
        host = _HOST.options(**needs, runtime_env=_RUNTIME).remote()
        try:
            await self._set_up(host)
        except BaseException:
            ray.kill(host)
            raise
        return RemoteWorker(host)

    async def _set_up(self, host: Any) -> None:
        """A node's first worker starts alone, so that the node gets its data and image once."""
        node = await _answer(host.node.remote(VERSION))
        async with self._turns[node]:
            if node not in self._data_on:
                data = [await _place_on(host, dataset) for dataset in self._task.data]
                await self._start_on(host, data)
                self._data_on[node] = data
                return
        await self._start_on(host, self._data_on[node])

    async def _start_on(self, host: Any, data: list[Path]) -> None:
        call = host.start.remote(self._shared_task, data, self._hidden, self._kind)
        self._kind = await _answer(call)


class RemoteWorker:
    def __init__(self, host: Any) -> None:
        self._host = host

    async def ask(self, message: Mapping[str, Any]) -> Any:
        return await _answer(self._host.ask.remote(message))

    def cancel(self) -> None:
        self._host.cancel.remote()

    async def stop(self) -> None:
        with suppress(RayError, TimeoutError):
            await asyncio.wait_for(self._host.stop.remote(), _STOP_SECONDS)
        ray.kill(self._host)


async def _place_on(host: Any, dataset: Dataset) -> Path:
    unread = replace(dataset)  # without what is known of it here
    place: Path | None = await _answer(host.find.remote(unread, dataset.digest))
    if not place:
        log.info("Copying %s to a node; later runs will reuse it", dataset.name)
        async for piece in pieces_of(dataset):
            await _answer(host.receive.remote(piece))
    return place or Path(await _answer(host.unpack.remote(dataset.digest)))


async def _answer(call: Any) -> Any:
    """The result of a call to an actor, with errors as a local worker has them."""
    try:
        return await call
    except RayTaskError as error:
        raise error.cause from None
    except OutOfMemoryError:
        raise WorkerLost("its node ran out of memory") from None
    except RayError as error:
        lines = str(error).strip().splitlines()
        raise WorkerGone(lines[-1].strip()[:200]) from None


def _join(address: str) -> None:
    if address != "auto":  # Ray itself would try for minutes
        try:
            parts = urlsplit(f"//{address}")
            if not parts.port:
                raise ValueError("it has no port")
            socket.create_connection((parts.hostname, parts.port), timeout=10).close()
        except (OSError, ValueError) as error:
            raise UsageError(
                f"No Ray cluster answers at {address}: {error}. Run this on one of its nodes, "
                "with --ray HOST:PORT of its head, or --ray auto."
            ) from None
    # Whatever `log_to_driver` says, a lost node's log would go to standard output.
    ray._private.worker._worker_logs_enabled = False
    try:
        ray.init(
            address,
            # Otherwise nodes would import from the current folder, which may be a stranger's task.
            job_config=JobConfig(_client_job=True),
            ignore_reinit_error=True,
            log_to_driver=False,
            logging_level=logging.ERROR,
        )
    except (OSError, RuntimeError, ValueError, RayError) as error:
        raise UsageError(f"The Ray cluster at {address} cannot be joined: {error}") from None
