"""A database on a PostgreSQL server."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError, OperationalError

from evolve.errors import UsageError
from evolve.store import schema

# With these, each end notices within a minute that the other is gone, and a run's lock ends.
_TIMEOUTS = {"keepalives_idle": "20", "keepalives_interval": "10", "tcp_user_timeout": "60000"}
_CONNECTION = {"connect_timeout": "10", **_TIMEOUTS}
_SESSION = "; ".join(f"SET tcp_{key.removeprefix('tcp_')} = {n}" for key, n in _TIMEOUTS.items())

# The table is part of a lock's key, since each schema of a database numbers its own runs.
_KEY = "'runs'::regclass::oid::int, CAST(:run AS int)"
_LOCK = sql.text(f"SELECT pg_try_advisory_lock({_KEY})")
_UNLOCK = sql.text(f"SELECT pg_advisory_unlock({_KEY})")
_HOLDERS = sql.text(
    "SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid"
    " WHERE datname = current_database() AND locktype = 'advisory'"
    " AND classid = 'runs'::regclass AND objid = :run"
)
_UPGRADE_LOCK = sql.text("SELECT pg_advisory_xact_lock(hashtext('evolve'))")
_STRING_OR_NOT_FINITE = re.compile(r'"(?:\\.|[^"\\])*"|Infinity|NaN')


class Postgres:
    def __init__(self, url: sql.URL) -> None:
        query = {key: value for key, value in url.query.items() if "password" not in key.lower()}
        shown = sql.URL.create(
            "postgresql", url.username, None, url.host, url.port, url.database, query
        )
        self.name = shown.render_as_string()
        self.files: list[Path] = []
        url = url.set(drivername="postgresql+psycopg", query={**_CONNECTION, **url.query})
        try:
            self.engine = sql.create_engine(url, pool_pre_ping=True, json_serializer=_strict_json)
        except ImportError:
            raise UsageError(
                "PostgreSQL needs psycopg. Install the extra `postgres` "
                '(in a checkout: pip install ".[postgres]").'
            ) from None

    def prepare(self, *, create: bool) -> None:
        """The server's owner makes the database."""

    def insert(self, table: sql.Table) -> Any:
        from sqlalchemy.dialects.postgresql import insert  # slow to import

        return insert(table)

    @contextmanager
    def upgrading(self) -> Iterator[sql.Connection]:
        with self.engine.begin() as connection:
            connection.execute(_UPGRADE_LOCK)
            yield connection

    @contextmanager
    def lock(self, run: int, connection: sql.Connection) -> Iterator[bool]:
        """It belongs to the connection that writes, so nothing is ever written without it."""
        connection.exec_driver_sql(_SESSION)
        is_ours = connection.scalar(_LOCK, {"run": run})
        try:
            yield is_ours
        finally:
            if is_ours and not connection.invalidated:
                with suppress(DBAPIError):
                    connection.rollback()
                    connection.execute(_UNLOCK, {"run": run})

    def is_locked(self, run: int) -> bool:
        with self.engine.connect() as connection:
            return bool(connection.scalar(_HOLDERS, {"run": run}))

    def is_passing(self, error: DBAPIError) -> bool:
        return isinstance(error, OperationalError) or error.connection_invalidated

    def shrink(self) -> None:
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            for table in schema.metadata.tables:
                connection.exec_driver_sql(f'VACUUM FULL "{table}"')

    def size(self) -> int:
        sizes = [sql.func.pg_total_relation_size(table) for table in schema.metadata.tables]
        with self.engine.connect() as connection:
            return int(sum(connection.execute(sql.select(*sizes)).one()))


def _strict_json(value: Any) -> str:
    """The server refuses Python's words for numbers that are not finite."""
    spellings = {"Infinity": "1e999", "NaN": "null"}
    return _STRING_OR_NOT_FINITE.sub(
        lambda word: spellings.get(word[0], word[0]), json.dumps(value)
    )
