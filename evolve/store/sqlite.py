"""A database in a file."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import sqlalchemy as sql
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DBAPIError

from evolve.errors import UsageError

_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


class Sqlite:
    def __init__(self, place: str) -> None:
        self._path = Path(place).expanduser().resolve()
        self._locks = Path(f"{self._path}-locks")
        self.name = place
        self.files = [Path(f"{self._path}{suffix}") for suffix in ("", "-wal", "-shm")]
        self.engine = sql.create_engine(
            sql.URL.create("sqlite", database=str(self._path)), connect_args={"timeout": 30}
        )
        sql.event.listen(self.engine, "connect", _configure)

    def prepare(self, *, create: bool) -> None:
        folder = self._path.parent
        if not (create or self._path.exists()):
            raise UsageError(
                f"There is no database at {self.name}. Run `evolve start`, or pass --db."
            )
        if not folder.exists():
            folder.mkdir(parents=True, exist_ok=True)
            if folder.name == ".evolve":
                (folder / ".gitignore").write_text("*\n")

    def insert(self, table: sql.Table) -> Any:
        return insert(table)

    @contextmanager
    def upgrading(self) -> Iterator[sql.Connection]:
        with self._lock_file("upgrade") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            with self.engine.begin() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # readers never block a run
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # the whole upgrade, or none of it
                yield connection

    @contextmanager
    def lock(self, run: int, connection: sql.Connection) -> Iterator[bool]:
        with self._lock_file(str(run)) as file:
            yield _take(file, fcntl.LOCK_EX)

    def is_locked(self, run: int) -> bool:
        try:
            with (self._locks / str(run)).open() as file:
                return not _take(file, fcntl.LOCK_SH)
        except FileNotFoundError:
            return False

    def is_passing(self, error: DBAPIError) -> bool:
        return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF in _PASSING

    def shrink(self) -> None:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files[:2] if file.exists())

    def _lock_file(self, name: str) -> IO[str]:
        self._locks.mkdir(exist_ok=True)
        return (self._locks / name).open("a")


def _configure(connection: Any, _: Any) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = NORMAL")  # with WAL, only a power cut loses a commit


def _take(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
