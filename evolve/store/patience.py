"""Waits for a database that is away, busy or full."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy.exc import DBAPIError

from evolve.store.backend import Backend, cause_of

log = logging.getLogger(__name__)
Value = TypeVar("Value")

_LONGEST_WAIT = 5.0


class Patience:
    """It blocks, on purpose: an engine must spend nothing that it cannot record."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.waited = 0.0
        """In seconds."""
        self.was_interrupted = False

    def __call__(self, action: Callable[[], Value]) -> Value:
        """Repeat the action until it works. After Ctrl-C, its error is raised."""
        try:
            return action()
        except DBAPIError as error:
            if self.was_interrupted or not self._backend.is_passing(error):
                raise
            since = time.monotonic()
            try:
                with _interruptible():
                    return self._repeat(action)
            except KeyboardInterrupt:
                self.was_interrupted = True
                signal.raise_signal(signal.SIGINT)  # for the handler whose place was taken
                raise error from None
            finally:
                self.waited += time.monotonic() - since

    def _repeat(self, action: Callable[[], Value]) -> Value:
        pause = 0.0
        while True:
            try:
                result = action()
            except DBAPIError as error:
                if not self._backend.is_passing(error):
                    raise
                log.warning("Paused until the database works: %s", cause_of(error))
                time.sleep(pause := min(2 * pause + 0.1, _LONGEST_WAIT))
            else:
                if pause:
                    log.warning("The database works again")
                return result


@contextmanager
def _interruptible() -> Iterator[None]:
    """asyncio's own handler of Ctrl-C cannot end a wait that blocks its loop."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
