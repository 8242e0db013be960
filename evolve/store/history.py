"""Reads what happened in a run, in order."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql

from evolve.program import Metrics, Result, combine
from evolve.store import schema
from evolve.store.run import StoredRun

_BATCH = 500


@dataclass(frozen=True)
class Event:
    """One attempt: a model's reply, a program, or a reply with its program."""

    sample: int | None
    program: int | None
    parents: tuple[int, ...]
    operator: str
    model: str | None
    island: int
    outcome: str
    became_best: bool
    banned: bool
    tokens: int
    """Of this sample."""
    run_samples: int
    """What the run had spent by then. Tokens and seconds are kept for programs only."""
    run_tokens: int | None
    run_seconds: float | None
    feedback: str
    metrics: Metrics


class History:
    """Each call of `news` goes on where the last one ended."""

    def __init__(self, run: StoredRun) -> None:
        self._run = run
        self._last_program = self._last_sample = 0

    def news(self, *, pending: bool) -> list[Event]:
        """Without `pending`, programs wait until they and all before them are evaluated."""
        events = [*self._programs(pending), *self._replies_without_program()]
        return sorted(events, key=lambda event: event.sample or event.run_samples)

    def _programs(self, pending: bool) -> Iterator[Event]:
        programs, samples, leaders = schema.programs.c, schema.samples.c, schema.leaders.c
        has_led = sql.exists().where(leaders.run == programs.run, leaders.program == programs.id)
        query = (
            sql.select(schema.programs, samples.number, samples.model, has_led.label("has_led"))
            .add_columns((samples.prompt_tokens + samples.reply_tokens).label("own_tokens"))
            .outerjoin(
                schema.samples, (samples.run == programs.run) & (samples.program == programs.id)
            )
            .where(programs.run == self._run.id)
            .order_by(programs.id)
            .limit(_BATCH)
        )
        while rows := self._run.rows(query.where(programs.id > self._last_program)):
            results = self._run.results([row.id for row in rows], "score")
            for row in rows:
                if not (row.settled or pending):
                    return
                self._last_program = row.id
                yield _of_program(row, results.get(row.id, []) if row.settled else [])

    def _replies_without_program(self) -> Iterator[Event]:
        c = schema.samples.c
        query = sql.select(schema.samples).where(
            c.run == self._run.id, c.number > self._last_sample, c.program.is_(None)
        )
        for row in self._run.rows(query.order_by(c.number)):
            self._last_sample = row.number
            yield _of_reply(row)


def _of_program(row: Any, results: list[Result]) -> Event:
    result = combine(results) if results else Result("unscored")
    return Event(
        sample=row.number,
        program=row.id,
        parents=tuple(row.parents),
        operator=row.operator,
        model=row.model,
        island=row.island,
        outcome=row.status,
        became_best=bool(row.has_led),
        banned=row.banned,
        tokens=row.own_tokens or 0,
        run_samples=row.samples,
        run_tokens=row.tokens,
        run_seconds=row.seconds,
        feedback=result.feedback,
        metrics=result.metrics,
    )


def _of_reply(row: Any) -> Event:
    return Event(
        sample=row.number,
        program=None,
        parents=tuple(row.parents),
        operator=row.operator,
        model=row.model,
        island=row.island,
        outcome=row.outcome,
        became_best=False,
        banned=False,
        tokens=row.prompt_tokens + row.reply_tokens,
        run_samples=row.number,
        run_tokens=None,
        run_seconds=None,
        feedback=row.error,
        metrics={},
    )
