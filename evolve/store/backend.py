"""What differs between kinds of database, and which kind `--db` names."""

import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, DBAPIError

from evolve.errors import UsageError
from evolve.store.postgres import Postgres
from evolve.store.sqlite import Sqlite

_NO_PATH = re.compile(r"://|^postgres[\w+]*:|\bpassword\s*=")
_PASSWORD = re.compile(r"(://[^:/]*:)(.*)@")


class Backend(Protocol):
    engine: sql.Engine
    name: str
    """What `--db` takes for it, less any password."""
    files: list[Path]
    """Where it lies on this machine."""

    def prepare(self, *, create: bool) -> None:
        """Called before the first connection."""

    def insert(self, table: sql.Table) -> Any:
        """An insertion that can say what to do on a conflict."""

    def upgrading(self) -> AbstractContextManager[sql.Connection]:
        """A transaction for changing the tables, which one process has at a time."""

    def lock(self, run: int, connection: sql.Connection) -> AbstractContextManager[bool]:
        """Whether it got the run's lock, which ends with the process, however that ends."""

    def is_locked(self, run: int) -> bool: ...

    def is_passing(self, error: DBAPIError) -> bool:
        """Whether the same statement may work later."""

    def shrink(self) -> None:
        """Give the space of deleted rows back to the file system."""

    def size(self) -> int:
        """In bytes."""


def backend_at(place: str) -> Backend:
    if not _NO_PATH.search(place):
        return Sqlite(place)
    try:
        # An @ in a password would make the rest of it the host, which errors show.
        url = sql.make_url(_PASSWORD.sub(_with_at_signs_quoted, place.strip()))
    except ArgumentError, ValueError:
        url = sql.URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return Postgres(url)
    if url.get_backend_name() == "sqlite" and url.database:
        return Sqlite(url.database)
    raise UsageError("--db takes a path, or a URL such as postgresql://user@host/database.")


def cause_of(error: DBAPIError) -> str:
    return str(error.orig).partition("\n")[0].rstrip(".")


def _with_at_signs_quoted(password: re.Match[str]) -> str:
    return f"{password[1]}{password[2].replace('@', '%40')}@"
