"""Commands for a run. Any process may give one, and the run's engine answers it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

import sqlalchemy as sql

from evolve.store import schema
from evolve.store.run import StoredRun

Kind = Literal["hint", "add", "ban", "pause", "unpause", "budget"]


@dataclass(frozen=True)
class Command:
    id: int
    kind: Kind
    details: Mapping[str, Any]
    given: str
    """When, in ISO 8601."""
    answer: str | None
    """What came of it. None while it waits for the engine."""
    samples: int | None
    """What the run had spent when it answered."""


def give(run: StoredRun, kind: Kind, details: Mapping[str, Any]) -> int:
    now = datetime.now(UTC).replace(tzinfo=None)
    query = sql.insert(schema.steering).values(run=run.id, kind=kind, details=details, given=now)
    with run.engine.begin() as connection:
        return int(connection.execute(query.returning(schema.steering.c.id)).scalar_one())


def commands(run: StoredRun, *, waiting: bool = False) -> list[Command]:
    """All of them, or only those without an answer. Oldest first."""
    c = schema.steering.c
    query = sql.select(schema.steering).where(c.run == run.id).order_by(c.id)
    return [
        Command(
            *(row.id, row.kind, row.details),
            row.given.replace(tzinfo=UTC).isoformat(timespec="seconds"),
            *(row.answer, row.samples),
        )
        for row in run.rows(query.where(c.answer.is_(None)) if waiting else query)
    ]


def banned(run: StoredRun) -> set[int]:
    c = schema.programs.c
    return {row.id for row in run.rows(sql.select(c.id).where(c.run == run.id, c.banned))}


def with_descendants(run: StoredRun, program: int) -> set[int]:
    """By any parent, and in search mode also by the solution that a program started from."""
    c, results, family = schema.programs.c, schema.evaluations.c, {program}
    scored = sql.select(results.program, results.start).filter_by(run=run.id, purpose="score")
    starts = dict(run.rows(scored.where(results.start >= program)))
    younger = sql.select(c.id, c.parents).where(c.run == run.id, c.id > program)
    for row in run.rows(younger.order_by(c.id)):
        if not family.isdisjoint([*row.parents, starts.get(row.id)]):
            family.add(row.id)
    return family
