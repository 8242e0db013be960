"""Opens a database, brings it up to date, and finds its runs."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError

from evolve.errors import EvolveError, UsageError
from evolve.resources import bundled
from evolve.store import schema
from evolve.store.backend import Backend, backend_at, cause_of
from evolve.store.run import StoredRun

_VERSION = sql.Table(
    "alembic_version", sql.MetaData(), sql.Column("version_num", sql.String(32), primary_key=True)
)


class Store:
    """Use it with `with`."""

    def __init__(self, place: str | Path, *, create: bool = False) -> None:
        self.backend = backend_at(str(place))
        self.engine = self.backend.engine
        self.name = self.backend.name
        """What `--db` takes for it, less any password."""
        self.files = self.backend.files
        """What a candidate must not see."""
        self.interrupted = threading.Event()
        """Set it to end an engine's wait for the database, which cancelling cannot reach."""
        try:
            self.backend.prepare(create=create)
            self._migrate(create)
        except (DBAPIError, OSError) as error:
            cause = cause_of(error) if isinstance(error, DBAPIError) else error.strerror
            raise UsageError(f"{self.name} cannot be opened: {cause}. Check --db.") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.engine.dispose()
        if isinstance(error, DBAPIError):
            raise self._failure(error) from error

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Like `with` on the store itself, but its connections stay open."""
        try:
            yield
        except DBAPIError as error:
            raise self._failure(error) from error

    def runs(self) -> list[StoredRun]:
        return [StoredRun(self.engine, number) for number in self._run_ids()]

    def run(self, number: int | None = None) -> StoredRun:
        """A run by its number, or the latest."""
        known = self._run_ids()
        if not known:
            raise UsageError(f"{self.name} holds no run yet. Run `evolve start`.")
        if number is not None and number not in known:
            raise UsageError(
                f"There is no run {number}; the latest is {known[-1]}. See `evolve runs`."
            )
        return StoredRun(self.engine, number or known[-1])

    def is_running(self, run: int) -> bool:
        return self.backend.is_locked(run)

    def delete(self, runs: Sequence[StoredRun]) -> int:
        """Delete all of these, or none. Returns the bytes that came back."""
        before, numbers = self.backend.size(), {run.id for run in runs}
        with self.engine.connect() as connection, ExitStack() as locks:
            for number in numbers:
                if not locks.enter_context(self.backend.lock(number, connection)):
                    raise UsageError(f"Run {number} is running. Stop it first.")
            connection.execute(sql.delete(schema.runs).where(schema.runs.c.id.in_(numbers)))
            connection.commit()
        try:
            self.backend.shrink()
        except DBAPIError as error:
            raise EvolveError(
                f"Deleted, and later runs will use the space, but {self.name} could not be made "
                f"smaller: {cause_of(error)}."
            ) from None
        return max(0, before - self.backend.size())

    def _failure(self, error: DBAPIError) -> EvolveError:
        return EvolveError(f"The database {self.name} fails: {cause_of(error)}.")

    def _run_ids(self) -> list[int]:
        with self.engine.connect() as connection:
            return sorted(connection.scalars(sql.select(schema.runs.c.id)))

    def _migrate(self, create: bool) -> None:
        with self.engine.connect() as connection:
            tables = sql.inspect(connection).get_table_names()
            revision = None
            if _VERSION.name in tables:
                revision = connection.scalar(_VERSION.select())
        if tables and not (revision and "programs" in tables):  # others use Alembic too
            raise UsageError(f"{self.name} is another program's database. Pass another --db.")
        if revision == schema.REVISION:
            return
        if revision is None:
            if not create:
                raise UsageError(f"{self.name} holds no run yet. Run `evolve start`.")
            _create_tables(self.backend)
        elif any(bundled("migrations").glob(f"versions/{revision[:4]}_*.py")):
            upgrade(self.backend, schema.REVISION)
        else:
            raise UsageError(
                f"{self.name} was written by a later release (format {revision}; this one reads "
                f"up to {schema.REVISION}). Upgrade evolve-programs to open it."
            )


def _create_tables(backend: Backend) -> None:
    """Not by the migrations, since importing Alembic would delay a first run by a fifth."""
    with backend.upgrading() as connection:
        if not sql.inspect(connection).has_table(_VERSION.name):  # another process may be first
            schema.metadata.create_all(connection, checkfirst=False)
            _VERSION.create(connection)
            connection.execute(_VERSION.insert().values(version_num=schema.REVISION))


def upgrade(backend: Backend, revision: str) -> None:
    from alembic import command  # slow to import, and seldom needed
    from alembic.config import Config

    with backend.upgrading() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
        command.upgrade(config, revision)
