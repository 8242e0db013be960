"""Databases that earlier formats wrote. `record_format.py` adds one."""

import zipfile

import pytest
import sqlalchemy as sql

import evolve
from evolve.resources import bundled
from evolve.store import database, schema
from evolve.store.backend import backend_at
from tests.scripted import counting
from tests.store.record_format import DATABASE, FORMATS

REVISIONS = sorted(path.name[:4] for path in bundled("migrations").glob("versions/*.py"))
KINDS = {
    "evaluations.purpose": {"score", "gate", "trial", "duel", "final", "held_out", "certificate"},
    "arrivals.kind": {"seed", "birth", "migration", "reset"},
    "programs.settled": {True, False},
    "programs.banned": {True, False},
    "steering.kind": {"hint", "add", "ban"},
    "states.name": {"standings", "snapshot", "ensemble", "local_search", "experience", "steering"},
}


def unpack(revision):
    """The recorded database's rows, by table. It and its tasks are now in the current folder."""
    with zipfile.ZipFile(FORMATS / f"{revision}.zip") as archive:
        archive.extractall()
    engine, tables = sql.create_engine(f"sqlite:///{DATABASE}"), sql.MetaData()
    with engine.connect() as connection:
        tables.reflect(connection, only=lambda name, _: name != "alembic_version")
        rows = {
            t.name: connection.execute(t.select()).mappings().all() for t in tables.sorted_tables
        }
    engine.dispose()
    return rows


def copy_to(url, revision, rows):
    """Make the tables of that format on a server, and fill them."""
    backend, tables = backend_at(url), sql.MetaData()
    database.upgrade(backend, revision)
    with backend.engine.begin() as connection:
        tables.reflect(connection)
        for name, contents in rows.items():
            if name == "files":
                contents = [{**row, "content": row["content"].encode()} for row in contents]
            connection.execute(tables.tables[name].insert(), contents)
    backend.engine.dispose()


def test_today_s_format_is_recorded_with_every_kind_of_row():
    rows = unpack(schema.REVISION)
    for name, table in schema.metadata.tables.items():
        assert rows[name], f"{name} has no row"
        assert set(rows[name][0]) == set(table.columns.keys())
    for place, kinds in KINDS.items():
        table, column = place.split(".")
        assert {row[column] for row in rows[table]} >= kinds


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_the_runs_of_each_format_open_and_resume(kind, revision, request, serve):
    rows, place = unpack(revision), DATABASE
    if kind == "postgres":
        copy_to(place := request.getfixturevalue("postgres"), revision, rows)
    server = serve(lambda number, _: counting(number + 900))
    for run in evolve.runs(db=place):
        before, seed = run.status(), run.seed
        assert before["samples"] == sum(row["run"] == run.id for row in rows["samples"])
        flags = {"url": server.url, "settings": {"local_search.enabled": False}}
        with evolve.resume(run.id, db=place, samples=before["samples"] + 4, **flags):
            after = run.status()
            assert (after["samples"], after["state"]) == (before["samples"] + 4, "samples")
            assert after["best"]["metrics"]["score"] >= before["best"]["metrics"]["score"]
            assert run.stored.unsettled() == []
            assert run.lineage()[0].source == seed.source
            assert len(run.history()) >= after["programs"]
