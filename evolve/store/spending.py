"""What a run's samples cost, by kind. A stored tally saves adding up a long run each time."""

from operator import add
from typing import TYPE_CHECKING, Any, NamedTuple

import sqlalchemy as sql
from sqlalchemy import func

from evolve.store import schema

if TYPE_CHECKING:
    from evolve.store.run import StoredRun

_NO_TALLY: dict[str, Any] = {"until": 0, "groups": []}


class Spending(NamedTuple):
    model: str
    operator: str
    style: str
    outcome: str
    samples: int
    tokens: int
    seconds: float
    dollars: float


def spending(run: StoredRun, until: int = 2**31 - 1) -> list[Spending]:
    c, stored = schema.samples.c, run.state("spending") or _NO_TALLY
    kind = (c.model, c.operator, c.style, c.outcome)
    amounts = map(func.sum, (c.prompt_tokens + c.reply_tokens, c.seconds, c.dollars))
    newer = sql.select(*kind, func.count(), *amounts).group_by(*kind)
    newer = newer.where(c.run == run.id, c.number.between(stored["until"] + 1, until))
    sums: dict[tuple[Any, ...], list[Any]] = {}
    for row in (*stored["groups"], *run.rows(newer)):
        key = tuple(row[: len(kind)])
        amounts = row[len(kind) :]
        sums[key] = list(map(add, sums.get(key, [0] * len(amounts)), amounts, strict=True))
    return [Spending(*key, *sums[key]) for key in sorted(sums)]


def tally(run: StoredRun) -> dict[str, Any]:
    """Of the samples before the first whose outcome can still change."""
    c, stored = schema.samples.c, run.state("spending") or _NO_TALLY
    pending = sql.select(func.min(c.number)).filter_by(run=run.id, outcome="pending")
    first = run.rows(pending.where(c.number > stored["until"]))[0][0]
    until = first - 1 if first else run.last(c.number)
    return {"until": until, "groups": spending(run, until)}
