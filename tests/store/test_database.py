"""Each kind of database passes the same tests."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from evolve.errors import UsageError
from evolve.program import Program, Result
from evolve.source import Source
from evolve.store import Journal, Store, schema
from evolve.store.backend import backend_at
from evolve.store.database import upgrade


@contextmanager
def new_run(store, task, *texts):
    """A run with its seed, and a child for each text."""
    with closing(Journal(store, task)) as journal:
        for source in (task.seed, *(Source({"program.py": text}) for text in texts)):
            add_program(journal, source)
        journal.commit()
        yield journal


def add_program(journal, source):
    number = journal.totals.programs + 1
    journal.add_program(Program(number, source, (), "seed", 0), str(number))


def execute(database, *statements):
    engine = backend_at(database).engine
    with engine.begin() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)
    engine.dispose()


def count_rows(store):
    with store.engine.connect() as connection:
        return {
            name: connection.scalar(sql.select(sql.func.count()).select_from(table))
            for name, table in schema.metadata.tables.items()
        }


@pytest.mark.parametrize("by_migrations", [True, False])
def test_the_migrations_and_a_new_database_have_the_schema(database, by_migrations):
    if by_migrations:
        upgrade(backend := backend_at(database), schema.REVISION)
        backend.engine.dispose()
    with Store(database, create=True) as store, store.engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


def test_a_later_format_is_refused(database):
    with Store(database, create=True):
        execute(database, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UsageError, match="later release"):
        Store(database, create=True)


@pytest.mark.parametrize("table", ["customers", "alembic_version"])
def test_another_program_s_database_is_refused_and_left_alone(database, table):
    execute(database, f"CREATE TABLE {table} AS SELECT '0001' AS version_num")
    with pytest.raises(UsageError, match="another program"):
        Store(database, create=True)
    assert sql.inspect(backend_at(database).engine).get_table_names() == [table]


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (notes := tmp_path / "notes.txt").write_text(text := "not a database, " * 20)
    with pytest.raises(UsageError, match="not a database"):
        Store(notes, create=True)
    assert notes.read_text() == text


def test_reading_creates_nothing(database, tmp_path):
    with pytest.raises(UsageError, match=r"no database|no run yet"):
        Store(database)
    assert not any(tmp_path.iterdir())


def test_odd_values_come_back(database, task):
    code, state = "a = '\0é\r\n'", {"z": [math.inf, -math.inf, 2**80, "Infinity\0"], "a": None}
    with Store(database, create=True) as store:
        with new_run(store, task, code) as journal:
            journal.add_evaluation(2, "score", 2**63 - 1, Result("invalid", feedback="a\0\ud800"))
            journal.save_states({"odd": state})
            journal.commit()
        program = store.run().program(2)
        assert (program.source.files, program.result.feedback) == ({"program.py": code}, "a??")
        assert repr(store.run().state("odd")) == repr(state)
        assert list(store.run().config.objectives) == ["score", "cost"]


def test_runs_share_a_database_and_each_has_one_writer(database, task):
    def write(count):
        with Store(database) as store, new_run(store, task) as journal:
            for number in range(count):
                add_program(journal, replace(task.seed, files={"program.py": str(number)}))
                journal.commit()
            assert store.is_running(journal.run.id)

    with Store(database, create=True) as store, ThreadPoolExecutor() as threads:
        list(threads.map(write, (10, 20, 30)))
        assert sorted(run.totals().programs for run in store.runs()) == [11, 21, 31]
        with closing(Journal(store, task, store.run(2))):
            assert [store.is_running(number) for number in (1, 2, 3)] == [False, True, False]
            with pytest.raises(UsageError, match="already running"):
                Journal(store, task, store.run(2))


def test_deleting_a_run_gives_its_space_back_and_spares_the_others(database, task, cli):
    with Store(database, create=True) as store:
        with new_run(store, task, "shared"):
            rows = count_rows(store)
        large = ["shared", *(os.urandom(10**5).hex() for _ in range(10))]
        with new_run(store, task, *large), pytest.raises(UsageError, match="Run 2 is running"):
            store.delete(store.runs())
        assert "--yes" in cli("delete", 2, "--db", database, status=2).stderr
        before = store.backend.size()
        assert cli.json("delete", 2, "--yes", "--db", database)["deleted"] == [2]
        assert store.backend.size() < before - 10**6
        assert count_rows(store) == rows
        assert store.run().program(2).source.files == {"program.py": "shared"}
        with new_run(store, task) as journal:
            assert journal.run.id == 3  # a number is never used again
