"""The engine's handle on one warm worker: a process that speaks the supervisor's protocol."""

import asyncio
import json
import os
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, Protocol

from evolve.evaluation.devices import Devices, Lease, is_timed
from evolve.resources import bundled

_MAX_LINE_BYTES = 2**25
_STOP_SECONDS = 20
_LEASE_POLL_SECONDS = 0.01


class WorkerLost(Exception):
    """The worker's process has ended."""


class WorkerGone(WorkerLost):
    """It ended for a reason that cannot be the job's."""


class WorkerHandle(Protocol):
    """A `Worker`, here or on another machine."""

    async def ask(self, message: Mapping[str, Any]) -> Any: ...
    def cancel(self) -> None: ...
    async def stop(self) -> None: ...


@dataclass(frozen=True)
class Launch:
    """How to start a worker in one kind of sandbox."""

    kind: str
    isolation: str
    command: Sequence[str]
    environment: Mapping[str, str]
    setup: Mapping[str, Any]
    """What only this kind of sandbox tells its supervisor."""


class Worker:
    def __init__(self, process: Process, log: IO[bytes], devices: Devices) -> None:
        assert process.stdin and process.stdout
        self._process, self._log = process, log
        self._input, self._output = process.stdin, process.stdout
        self._devices = devices
        self._lease: Lease | None = None
        self._is_cancelled = False

    @classmethod
    async def start(
        cls, launch: Launch, greetings: Sequence[Mapping[str, Any]], devices: Devices
    ) -> Worker:
        log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `stop`)
        process = await asyncio.create_subprocess_exec(
            *launch.command,
            stdin=PIPE,
            stdout=PIPE,
            stderr=log,
            env=launch.environment,
            cwd=bundled("sandbox").parent,
            limit=_MAX_LINE_BYTES,
            start_new_session=True,  # Ctrl-C is for the engine; a worker ends when its input does
        )
        worker = cls(process, log, devices)
        try:
            for greeting in greetings:
                await worker._exchange(greeting)
        except BaseException:
            await worker.stop()
            raise
        return worker

    async def ask(self, message: Mapping[str, Any]) -> Any:
        """Send a job, or the answer to its question. Returns its verdict, or its next question."""
        if "function" in message:
            if self._process.returncode is not None:
                raise WorkerGone("it ended between two jobs")
            self._lease = await self._wait_for_devices(timed=is_timed(message["fixtures"]))
            if not self._lease:
                return {"status": "cancelled"}
            message = {**message, "devices": self._lease.devices}
        reply = await self._exchange(message)
        if "question" not in reply:
            self._give_back_devices()
        return reply

    async def _wait_for_devices(self, *, timed: bool) -> Lease | None:
        self._is_cancelled = False
        while not (lease := self._devices.try_lease(timed=timed)) and not self._is_cancelled:
            await asyncio.sleep(_LEASE_POLL_SECONDS)
        return lease

    def _give_back_devices(self) -> None:
        if self._lease:
            self._lease.locks.close()

    async def _exchange(self, message: Mapping[str, Any]) -> Any:
        self._input.write(json.dumps(message).encode() + b"\n")
        line = await self._output.readline()
        if line.endswith(b"\n"):
            return json.loads(line)
        await self._process.wait()
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 2000))
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise WorkerLost(last_words or f"it ended with status {self._process.returncode}")

    def cancel(self) -> None:
        """Make the job in hand answer at once."""
        self._is_cancelled = True
        self._input.write(b"\n")

    async def stop(self) -> None:
        self._input.close()
        try:
            await asyncio.wait_for(self._process.wait(), _STOP_SECONDS)
        except TimeoutError:
            with suppress(ProcessLookupError):
                self._process.kill()
        self._log.close()
        self._give_back_devices()
