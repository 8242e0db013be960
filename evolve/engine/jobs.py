"""The engine's work in flight."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Literal

Kind = Literal["sample", "exam", "search"]


class Jobs:
    """Jobs only wait and compute. Their results change the run, one at a time, in `finish`.

    In lockstep, `finish` waits for all of them, so that no timing can change their order.
    `commit` stores the changes that a batch of results has made.
    """

    def __init__(self, commit: Callable[[], None], *, lockstep: bool) -> None:
        self._commit = commit
        self._until = asyncio.ALL_COMPLETED if lockstep else asyncio.FIRST_COMPLETED
        self._jobs: dict[asyncio.Task[Any], tuple[Kind, Callable[[Any], None]]] = {}

    def count(self, *kinds: Kind) -> int:
        return sum(kind in kinds for kind, _ in self._jobs.values())

    def start[Value](
        self, kind: Kind, work: Coroutine[Any, Any, Value], then: Callable[[Value], None]
    ) -> None:
        self._jobs[asyncio.create_task(work)] = kind, then

    async def finish(self, timeout: float) -> bool:
        """Hand on the results that are due. Returns False if it ran out of time first."""
        if not self._jobs:
            await asyncio.sleep(timeout)
            return True
        done, pending = await asyncio.wait(self._jobs, timeout=timeout, return_when=self._until)
        failed = [task for task in done if task.exception()]
        if pending and self._until == asyncio.ALL_COMPLETED and not failed:
            return False
        self._hand_on()
        for task in failed:
            task.result()
        return True

    async def cancel(self, *kinds: Kind) -> None:
        """End these jobs. Whatever has already arrived is still handed on."""
        self._hand_on()
        doomed = [task for task, (kind, _) in self._jobs.items() if kind in kinds]
        for task in doomed:
            task.cancel()
            del self._jobs[task]
        await asyncio.gather(*doomed, return_exceptions=True)

    def _hand_on(self) -> None:
        done = [task for task in self._jobs if task.done()]
        for task in done:
            _, then = self._jobs.pop(task)
            if not task.exception():
                then(task.result())
        if done:
            self._commit()
