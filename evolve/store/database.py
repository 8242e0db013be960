"""Opens a database, brings it up to date, and finds its runs."""

from __future__ import annotations

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, DBAPIError

from evolve.errors import EvolveError, UsageError
from evolve.resources import bundled
from evolve.store import schema
from evolve.store.run import Run


class Store:
    """Use it with `with`."""

    def __init__(self, place: str | Path, *, create: bool = False) -> None:
        self.path = _path_of(str(place))
        self._locks = Path(f"{self.path}-locks")
        if not (create or self.path.exists()):
            raise UsageError(f"There is no database at {place}. Run `evolve start`, or pass --db.")
        self.engine = sql.create_engine(
            sql.URL.create("sqlite", database=str(self.path)), connect_args={"timeout": 30}
        )
        sql.event.listen(self.engine, "connect", _configure)
        try:
            if create:
                self._make_folders()
            self._migrate(create)
        except (DBAPIError, OSError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error.strerror
            raise UsageError(f"{place} cannot be opened: {cause}. Pass another --db.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.engine.dispose()
        if isinstance(error, DBAPIError):
            raise EvolveError(f"The database {self.path} fails: {error.orig}.") from error

    @property
    def files(self) -> list[Path]:
        """What a candidate must not see."""
        return [Path(f"{self.path}{suffix}") for suffix in ("", "-wal", "-shm")]

    def runs(self) -> list[Run]:
        return [Run(self.engine, number) for number in self._run_ids()]

    def run(self, number: int | None = None) -> Run:
        """A run by its number, or the latest."""
        known = self._run_ids()
        if not known:
            raise UsageError(f"{self.path} holds no run yet. Run `evolve start`.")
        if number is not None and number not in known:
            raise UsageError(
                f"There is no run {number}; the latest is {known[-1]}. See `evolve runs`."
            )
        return Run(self.engine, number or known[-1])

    @contextmanager
    def lock(self, run: int) -> Iterator[None]:
        """Be the run's only engine. The lock ends with the process, however that ends."""
        self._locks.mkdir(exist_ok=True)
        with (self._locks / str(run)).open("a") as file:
            if not _take(file, fcntl.LOCK_EX, patience=0.5):
                raise UsageError(
                    f"Run {run} is already running in another process. "
                    "Stop that one first, or watch it with `evolve status`."
                )
            yield

    def is_running(self, run: int) -> bool:
        try:
            with (self._locks / str(run)).open() as file:
                return not _take(file, fcntl.LOCK_SH, patience=0)
        except FileNotFoundError:
            return False

    def _run_ids(self) -> list[int]:
        with self.engine.connect() as connection:
            return sorted(connection.scalars(sql.select(schema.runs.c.id)))

    def _make_folders(self) -> None:
        if self.path.parent.name == ".evolve" and not self.path.parent.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            (self.path.parent / ".gitignore").write_text("*\n")
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def _migrate(self, create: bool) -> None:
        with self.engine.connect() as connection:
            tables = sql.inspect(connection).get_table_names()
            revision = None
            if "alembic_version" in tables:
                revision = connection.scalar(sql.text("SELECT version_num FROM alembic_version"))
        if revision == schema.REVISION:
            return
        if revision is None and tables:
            raise UsageError(f"{self.path} is another program's database. Pass another --db.")
        if revision is None and not create:
            raise UsageError(f"{self.path} holds no run yet. Run `evolve start`.")
        if revision and not any(bundled("migrations").glob(f"versions/{revision[:4]}_*.py")):
            raise UsageError(
                f"{self.path} was written by a later release (format {revision}; this one reads "
                f"up to {schema.REVISION}). Upgrade evolve-programs to open it."
            )
        self._upgrade()

    def _upgrade(self) -> None:
        from alembic import command  # slow to import, and seldom needed
        from alembic.config import Config

        with self._upgrade_lock(), self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # readers never block the run
            connection.exec_driver_sql("BEGIN IMMEDIATE")  # the whole upgrade, or none of it
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
            command.upgrade(config, "head")
            connection.commit()

    @contextmanager
    def _upgrade_lock(self) -> Iterator[None]:
        self._locks.mkdir(exist_ok=True)
        with (self._locks / "upgrade").open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield


def _path_of(place: str) -> Path:
    if "://" in place:
        try:
            url = sql.make_url(place)
        except (ArgumentError, ValueError):
            raise UsageError("--db is no path, and no URL such as sqlite:///runs.db.") from None
        if url.get_backend_name() != "sqlite" or not url.database:
            raise UsageError("--db takes a path, or a URL such as sqlite:///runs.db.")
        place = url.database
    return Path(place).expanduser().resolve()


def _configure(connection: Any, _: Any) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = NORMAL")  # with WAL, only a power cut loses a commit


def _take(file: Any, mode: int, patience: float) -> bool:
    deadline = time.monotonic() + patience
    while True:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.05)  # a reader holds it for an instant
        else:
            return True
