"""A run's one writer: it holds the lock, and stores each batch exactly once."""

import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any
from uuid import uuid4

import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError, IntegrityError, OperationalError

from evolve.errors import EvolveError, UsageError
from evolve.store import schema
from evolve.store.backend import Backend
from evolve.store.patience import Patience

_LOCK_TRIES = 10  # a reader, or a process that was just killed, holds a lock for an instant


class Writer:
    """Statements wait in memory until `commit`, so that an outage loses none of them.

    Each has to be an insertion with a key of its own, or to do no harm when it is repeated.
    """

    run: int

    def __init__(self, backend: Backend, interrupted: threading.Event) -> None:
        self._backend, self._token = backend, uuid4().hex
        self.patience = Patience(backend, interrupted)
        self._held = ExitStack()
        self._connection = backend.engine.connect()
        self._batch: list[tuple[sql.Executable, Mapping[str, Any]]] = []
        self._is_stored = self._is_in_doubt = self._has_lock = False

    def begin(self, values: Mapping[str, Any]) -> None:
        """Make a new run. Others see it from the first commit on."""
        query = sql.insert(schema.runs).returning(schema.runs.c.id)
        self.run = self._connection.execute(query, {**values, "writer": self._token}).scalar_one()
        self._lock()

    def take(self, run: int) -> None:
        self.run = run
        if not self._lock():
            raise UsageError(
                f"Run {run} is already running in another process. "
                "Stop that one first, or watch it with `evolve status`."
            )
        self.add(sql.update(schema.runs).filter_by(id=run), {"writer": self._token})
        self.commit()

    def close(self) -> None:
        self._held.close()
        with suppress(DBAPIError):
            self._connection.close()

    def add(self, statement: sql.Executable, values: Mapping[str, Any]) -> None:
        self._batch.append((statement, values))

    def discard(self) -> None:
        self._batch.clear()

    def commit(self) -> None:
        """After Ctrl-C in an outage, nothing more is stored, just as after a kill."""
        if not self._is_stored:
            self._store()
        elif self._batch and not self.patience.was_interrupted:
            try:
                self.patience(self._store)
            except DBAPIError:
                if not self.patience.was_interrupted:
                    raise
        self._batch.clear()
        self._is_stored, self._is_in_doubt = True, False

    def _store(self) -> None:
        try:
            if not self._has_lock:
                self._take_again()
            for statement, values in self._batch:
                self._connection.execute(statement, values)
            self._is_in_doubt = True
            self._connection.commit()
        except DBAPIError as error:
            self._has_lock &= not self._connection.invalidated
            if not self._has_lock:
                self._held.close()
            self._connection.rollback()
            # Its keys are taken if the commit went through, and only the answer was lost.
            if not (self._is_in_doubt and isinstance(error, IntegrityError)):
                raise

    def _take_again(self) -> None:
        """The lock ended with the connection, so another engine may have come since."""
        is_locked = self._lock()
        writer = self._connection.scalar(sql.select(schema.runs.c.writer).filter_by(id=self.run))
        if writer != self._token:
            self._has_lock = False
            raise EvolveError(
                f"Another process took over run {self.run} while this one had no connection."
            )
        if not is_locked:
            raise OperationalError(None, None, OSError("the lost connection still holds the lock"))

    def _lock(self) -> bool:
        for _ in range(_LOCK_TRIES):
            self._held.close()
            self._has_lock = self._held.enter_context(
                self._backend.lock(self.run, self._connection)
            )
            if self._has_lock:
                break
            time.sleep(0.05)
        return self._has_lock
