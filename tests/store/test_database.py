import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from evolve.errors import UsageError
from evolve.store import Store, schema


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def test_the_migrations_give_the_schema(tmp_path):
    with Store(f"sqlite:///{tmp_path}/50% é.db", create=True) as store, store.engine.connect() as c:
        context = MigrationContext.configure(c)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


def test_what_is_not_ours_to_open_is_refused_and_left_alone(tmp_path):
    with Store(later := tmp_path / "later.db", create=True):
        execute(later, "UPDATE alembic_version SET version_num = '9999'")
    execute(foreign := tmp_path / "foreign.db", "CREATE TABLE customers (name)")
    (text := tmp_path / "notes.txt").write_text("not a database, " * 20)
    for path, message in (
        (later, "later release"),
        (foreign, "another program"),
        (text, "not a database"),
    ):
        before = path.read_bytes()
        with pytest.raises(UsageError, match=message):
            Store(path, create=True)
        assert path.read_bytes() == before


def test_reading_creates_nothing(tmp_path):
    with pytest.raises(UsageError, match="no database"):
        Store(tmp_path / "absent.db")
    assert not any(tmp_path.iterdir())
