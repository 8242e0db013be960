"""Waits for a database that is away, busy or full."""

import logging
import threading
import time
from collections.abc import Callable

from sqlalchemy.exc import DBAPIError

from evolve.store.backend import Backend, cause_of

log = logging.getLogger(__name__)

_LONGEST_WAIT = 5.0


class Patience:
    """It blocks, on purpose: an engine must spend nothing that it cannot record."""

    def __init__(self, backend: Backend, interrupted: threading.Event) -> None:
        self._backend, self._interrupted = backend, interrupted
        self.waited = 0.0
        """In seconds."""
        self.was_interrupted = False

    def __call__[Value](self, action: Callable[[], Value]) -> Value:
        """Repeat the action until it works. After an interruption, its error is raised."""
        try:
            return action()
        except DBAPIError as error:
            if self.was_interrupted or not self._backend.is_passing(error):
                raise
            since = time.monotonic()
            try:
                return self._repeat(action)
            finally:
                self.waited += time.monotonic() - since

    def _repeat[Value](self, action: Callable[[], Value]) -> Value:
        pause = 0.0
        while True:
            try:
                result = action()
            except DBAPIError as error:
                if not self._backend.is_passing(error):
                    raise
                log.warning("Paused until the database works: %s", cause_of(error))
                if self._interrupted.wait(pause := min(2 * pause + 0.1, _LONGEST_WAIT)):
                    self.was_interrupted = True
                    raise
            else:
                if pause:
                    log.warning("The database works again")
                return result
