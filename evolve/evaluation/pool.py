"""Hands jobs to warm workers."""

import asyncio
import logging
import math
import re
from collections import deque
from collections.abc import Coroutine, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

from evolve.config import Config, Stage
from evolve.errors import UsageError
from evolve.evaluation.answers import Answerer
from evolve.evaluation.blame import Unavailable, fair_verdict
from evolve.evaluation.checks import checked
from evolve.evaluation.devices import MOST_DEFAULT_WORKERS, is_timed, usable_cores
from evolve.evaluation.sandboxes import Sandbox, libraries_imported_by
from evolve.evaluation.seeds import evaluation_seed
from evolve.evaluation.worker import WorkerGone, WorkerHandle, WorkerLost
from evolve.program import Behaviour, Result
from evolve.sample import missing_package, storable
from evolve.source import Source
from evolve.task import Task

log = logging.getLogger(__name__)
_LOST = {"status": "lost", "feedback": "the sandbox was brought down", "seconds": 0, "output": ""}


class Probe(NamedTuple):
    """Note the behaviour in this many calls, and end there if one of its checksums is known."""

    calls: int
    known: list[int]


@dataclass(frozen=True)
class Job:
    source: Source
    seed: int
    function: str | None = "evaluate"
    trace: bool = False
    """Note what the program's functions take and return."""
    background: bool = False
    """Give way at once to any job that is not."""
    probe: Probe | None = None
    seconds: float = math.inf
    """A time limit below the task's."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """Fixtures that are JSON data, such as `stage`. They override the task's own."""

    def stage(self, config: Config) -> Stage | None:
        """The one that it names, or else the last."""
        named = [stage for stage in config.stages if stage.name == self.given.get("stage")]
        return next(iter(named or config.stages[-1:]), None)


class Pool(Protocol):
    size: int
    fixtures: Mapping[str, Sequence[str]]
    """The evaluator's functions, and the fixtures that each names."""

    @property
    def width(self) -> int:
        """On how many seeds it is worth scoring one program at once, just now."""

    @property
    def outage(self) -> str | None:
        """Why its jobs wait, if there is no worker for them."""

    async def evaluate(self, job: Job) -> Result:
        """Run a job when a worker is free. Raises `Unavailable` rather than blame the candidate."""


class WorkerPool:
    """Workers, on this machine unless a subclass says otherwise. Use it with `async with`."""

    is_here = True

    def __init__(self, task: Task, size: int | None = None, hidden: Sequence[Path] = ()) -> None:
        self.size = size or task.config.workers or min(MOST_DEFAULT_WORKERS, usable_cores())
        self.fixtures: Mapping[str, Sequence[str]] = {}
        self.answerer = Answerer(task.config)
        self._task = task
        self._sandbox = Sandbox(task, hidden, self.size)
        self._workers: set[WorkerHandle] = set()
        self._idle: list[WorkerHandle | None] = []  # None stands for a worker that is yet to start
        self._waiting: tuple[deque[asyncio.Future[WorkerHandle | None]], ...] = (deque(), deque())
        self._in_background: list[WorkerHandle] = []
        self._running: set[asyncio.Task[Any]] = set()

    @property
    def sandbox(self) -> str:
        return self._sandbox.kind

    @property
    def width(self) -> int:
        return 1  # a seed that proves needless would take a core from the model

    @property
    def outage(self) -> str | None:
        return None

    async def __aenter__(self) -> Self:
        await self._open()
        try:
            self.fixtures = (await self._verdict(Job(self._task.seed, 0, None)))["fixtures"]
            if self._task.config.stages and "stage" not in self.fixtures["evaluate"]:
                raise UsageError(
                    "task.toml has [[stages]], but evaluate() cannot tell them apart. "
                    "Give it the parameter `stage`."
                )
        except BaseException:
            await self.__aexit__()
            raise
        self._fit_size()
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._running:
            for running in self._running:
                running.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)
        await asyncio.gather(*(worker.stop() for worker in self._workers))
        await self.answerer.close()

    def warm_up(self) -> None:
        """Start the other workers now, and not when a job first needs them."""
        while None in self._idle:
            self._idle.remove(None)
            self._in_a_task(self._add_worker())

    async def evaluate(self, job: Job) -> Result:
        verdict = await self._verdict(job)
        result = Result(
            verdict["status"],
            {storable(name): value for name, value in verdict.get("metrics", {}).items()},
            storable(verdict["feedback"]),
            verdict["seconds"],
            verdict["output"],
            verdict.get("calls", {}),
            Behaviour(**verdict["behaviour"]) if "behaviour" in verdict else None,
            verdict.get("solution"),
        )
        if job.function == "draw":  # it gives no score
            return result
        return checked(result, self._task.config, job.stage(self._task.config))

    async def _open(self) -> None:
        """Start the first worker."""
        self._idle = [*[None] * (self.size - 1), await self._start_worker()]

    def _fit_size(self) -> None:
        timed = any(map(is_timed, self.fixtures.values()))
        self.size = min(self.size, self._sandbox.devices.capacity(timed=timed) or self.size)
        del self._idle[: -self.size]

    async def _verdict(self, job: Job) -> Any:
        seed = self._task.seed
        control = partial(self._complete, replace(job, source=seed, probe=None))
        verdict = await fair_verdict(
            partial(self._complete, job), None if job.source == seed else control
        )
        if verdict["status"] == "broken" or (not job.function and verdict["status"] == "crashed"):
            raise UsageError(with_import_advice(verdict["feedback"]))
        if not job.function and verdict["status"] == "timeout":
            raise UsageError("evaluator.py does not import in time. Raise [limits] seconds.")
        return verdict

    async def _complete(self, job: Job) -> Any:
        while (verdict := await self._attempt(job))["status"] == "cancelled":
            pass
        return verdict

    async def _attempt(self, job: Job) -> Any:
        worker = await self._acquire(job.background)
        # The exchange goes on if this caller is cancelled, so that the worker stays in step.
        busy = [worker]
        exchange = self._in_a_task(self._exchange(busy, job))
        try:
            return await asyncio.shield(exchange)
        except asyncio.CancelledError:
            if busy[0] and not exchange.done():
                busy[0].cancel()
                self.answerer.abandon(busy[0])
            raise

    async def _exchange(self, busy: list[WorkerHandle | None], job: Job) -> Any:
        try:
            worker = busy[0] = busy[0] or await self._start_worker()
            if job.background:
                self._in_background.append(worker)
            try:
                return await self.answerer.converse(
                    worker, _message(job, self._task, self.fixtures)
                )
            except WorkerLost as cause:
                log.warning("A worker was lost (%s); starting another", cause)
                busy[0] = None
                self._workers.discard(worker)
                await worker.stop()
                return {"status": "cancelled"} if isinstance(cause, WorkerGone) else _LOST
            finally:
                if worker in self._in_background:
                    self._in_background.remove(worker)
        finally:
            self._release(busy[0])

    def _in_a_task(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task

    async def _add_worker(self) -> None:
        worker = None
        with suppress(Unavailable):  # the job that gets this place will try again, and say why
            worker = await self._start_worker()
        self._release(worker)

    async def _start_worker(self) -> WorkerHandle:
        try:
            worker = await self._new_worker()
        except (WorkerLost, OSError) as cause:
            raise Unavailable(f"The sandbox does not start: {cause}") from None
        self._workers.add(worker)
        return worker

    async def _new_worker(self) -> WorkerHandle:
        return await self._sandbox.start_worker()

    async def _acquire(self, background: bool) -> WorkerHandle | None:
        if self._idle:
            return self._idle.pop()
        if not background and self._in_background:
            self._in_background.pop().cancel()
        turn = asyncio.get_running_loop().create_future()
        self._waiting[background].append(turn)
        try:
            worker: WorkerHandle | None = await turn
        except asyncio.CancelledError:
            if turn.done() and not turn.cancelled():
                self._release(turn.result())
            raise
        return worker

    def _release(self, worker: WorkerHandle | None) -> None:
        for queue in self._waiting:
            while queue:
                if not (turn := queue.popleft()).done():
                    turn.set_result(worker)
                    return
        self._idle.insert(len(self._idle) if worker else 0, worker)


def with_import_advice(feedback: str) -> str:
    """If an import or a command is missing, say which line of `task.toml` brings it."""
    if re.search(r"there is no command '[\w+.-]+' in the sandbox", feedback):
        return (
            f"{feedback}\nUnder [sandbox] in task.toml, name its Debian package in `packages` "
            "for Docker, or its folder in `toolchains` if it is installed outside /usr."
        )
    if not (package := missing_package(feedback)):
        return feedback
    return f'{feedback}\nTo install it, add to task.toml:\n[sandbox]\nrequirements = ["{package}"]'


def _message(job: Job, task: Task, fixtures: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    config = task.config
    stage, seconds = job.stage(config), config.limits.seconds
    given = {"parameters": config.parameters, "stage": stage and stage.name}
    return {
        "function": job.function,
        "seconds": min(seconds, job.seconds, (stage and stage.seconds) or seconds),
        "files": job.source.files,
        "entry": job.source.entry,
        "fixtures": fixtures.get(job.function or ""),
        "given": {**given, **job.given},
        "seed": job.seed,
        "candidate_seed": evaluation_seed(job.seed, "candidate", 0),
        "trace": job.trace,
        "probe": job.probe,
        "preload": libraries_imported_by(job.source.files.values()),
    }
