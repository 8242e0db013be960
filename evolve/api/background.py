"""Runs a coroutine on a thread of its own, so the caller may have an event loop or none."""

import asyncio
import atexit
import threading
from collections.abc import Callable, Coroutine
from typing import Any

_GLANCE_SECONDS = 0.05


class Background[Value]:
    def __init__(
        self, work: Coroutine[Any, Any, Value], interrupted: threading.Event | None = None
    ) -> None:
        """`stop` sets `interrupted`, for work that blocks its loop."""
        self._interrupted = interrupted or threading.Event()
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(work)
        self._ended = threading.Event()
        atexit.register(self.stop)
        threading.Thread(target=self._run, name="evolve", daemon=True).start()

    def wait(self, until: Callable[[], object] = lambda: False) -> None:
        """Wait for the end, and raise the work's error. Ctrl-C stops the work first."""
        try:
            while not self._ended.wait(_GLANCE_SECONDS):
                if until():
                    return
        except KeyboardInterrupt:
            self.stop()
            raise
        if not self._task.cancelled():
            self._task.result()

    def result(self) -> Value:
        self.wait()
        return self._task.result()

    def stop(self) -> None:
        """Cancel the work, and let it clean up."""
        atexit.unregister(self.stop)
        if not self._task.done():
            self._loop.call_soon_threadsafe(self._task.cancel)
            self._interrupted.set()
        self._ended.wait()

    def _run(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(asyncio.wait([self._task]))
        finally:
            atexit.unregister(self.stop)
            self._ended.set()
