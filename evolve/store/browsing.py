"""Queries for lists and charts. Their answers stay small, however long the run is."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Literal

import sqlalchemy as sql
from pydantic import Field
from sqlalchemy import func

from evolve.store import schema
from evolve.store.run import StoredRun

Row = dict[str, Any]

_OUTLINE = schema.programs.c["id", "parents", "operator", "island", "status", "score", "banned"]


@dataclass(frozen=True)
class Search:
    text: str = ""
    outcome: str = ""
    operator: str = ""
    island: Annotated[int, Field(ge=0, lt=2**24)] | None = None
    order: Literal["best", "newest"] = "best"
    page: Annotated[int, Field(ge=1, lt=2**24)] = 1
    rows: Annotated[int, Field(ge=1, le=1000)] = 50
    """On a page."""


def mark(run: StoredRun) -> list[Any]:
    """It changes whenever anything else that is stored does."""
    steering, pictures = schema.steering.c, schema.pictures.c
    queries = [
        sql.select(schema.runs.c.seconds).filter_by(id=run.id),
        sql.select(func.count(), func.count(steering.answer)).where(steering.run == run.id),
        sql.select(func.count()).where(pictures.run == run.id),
    ]
    counts = map(run.last, (schema.samples.c.number, schema.evaluations.c.number))
    return [*counts, *(value for query in queries for value in run.rows(query)[0])]


def picture(run: StoredRun, program: int) -> Row | None:
    c = schema.pictures.c
    query = sql.select(c.svg, c.error).filter_by(run=run.id, program=program)
    return next(iter(_dicts(run, query)), None)


def leaders(run: StoredRun, most: int) -> list[Row]:
    """The best program over time. Of too many, an even sample with the first and the last."""
    c, programs = schema.leaders.c, schema.programs.c
    query = (
        sql.select(c.program.label("id"), c.score, c.samples, c.tokens, c.seconds)
        .join(schema.programs, (programs.run == c.run) & (programs.id == c.program))
        .where(c.run == run.id, c.number.in_(_spread(run.last(c.number), most)), ~programs.banned)
    )
    return _dicts(run, query.order_by(c.number))


def scores(run: StoredRun, most: int) -> list[Row]:
    """An even sample of the programs that were scored in full."""
    c = schema.programs.c
    arrived = _arrived(run).where(schema.arrivals.c.program.in_(_spread(run.last(c.id), most)))
    query = sql.select(c.id, c.score, c.samples, c.tokens, c.seconds)
    return _dicts(
        run, query.where(c.run == run.id, c.id.in_(arrived), c.score.is_not(None), ~c.banned)
    )


def outlines(run: StoredRun, ids: Collection[int]) -> list[Row]:
    """Programs without their code and evaluations, oldest first."""
    c = schema.programs.c
    return _dicts(run, sql.select(*_OUTLINE).where(c.run == run.id, c.id.in_(ids)).order_by(c.id))


def ancestry(run: StoredRun, ids: Collection[int], most: int, *, all_parents: bool) -> list[Row]:
    """Outlines of these programs and of their nearest ancestors, oldest first."""
    found = islice(_ancestors(run, set(ids), None if all_parents else 1), most)
    return sorted(found, key=lambda row: row["id"])


def find_programs(run: StoredRun, search: Search) -> tuple[list[Row], int]:
    """A page of outlines, and how many programs fit the search."""
    c = schema.programs.c
    conditions = [c.run == run.id, *_common_conditions(c, search)]
    if search.outcome:
        conditions.append(c.banned if search.outcome == "banned" else c.status == search.outcome)
    if search.text:
        conditions.append(_mentions(run, search.text))
    # A score on some of the seeds may be luck, and so may one with a handicap.
    merit = (run.objectives.orient(1.0) * c.score - c.handicap).desc().nulls_last()
    by_merit = [c.banned, c.id.not_in(_arrived(run)), merit, c.id]
    order = by_merit if search.order == "best" else [c.id.desc()]
    return _page(run, sql.select(*_OUTLINE).where(*conditions).order_by(*order), search)


def find_samples(run: StoredRun, search: Search) -> tuple[list[Row], int]:
    """A page of samples without their texts, newest first, and how many fit the search."""
    c = schema.samples.c
    query = sql.select(
        *c["number", "program", "model", "operator", "outcome", "seconds"],
        (c.prompt_tokens + c.reply_tokens).label("tokens"),
        func.substr(c.error, 1, 200).label("error"),
    ).where(c.run == run.id, *_common_conditions(c, search))
    if search.outcome:
        query = query.where(c.outcome == search.outcome)
    return _page(run, query.order_by(c.number.desc()), search)


def outcomes_after(run: StoredRun, sample: int) -> Counter[str]:
    c = schema.samples.c
    query = sql.select(c.outcome, func.count()).where(c.run == run.id, c.number > sample)
    return Counter(dict(run.rows(query.group_by(c.outcome))))


def yields(run: StoredRun) -> list[Row]:
    """By operator: its programs, the valid ones, and those that became the best."""
    c, best = schema.programs.c, schema.leaders.c
    query = sql.select(
        c.operator,
        func.count().label("programs"),
        func.count(c.score).label("valid"),
        func.count().filter(c.id.in_(sql.select(best.program).filter_by(run=run.id))).label("best"),
    )
    return _dicts(run, query.where(c.run == run.id).group_by(c.operator).order_by(c.operator))


def _arrived(run: StoredRun) -> sql.Select[Any]:
    return sql.select(schema.arrivals.c.program).filter_by(run=run.id)


def _ancestors(run: StoredRun, wanted: set[int], parents: int | None) -> Iterator[Row]:
    seen: set[int] = set()
    while wanted:
        generation = outlines(run, wanted)
        yield from generation
        seen |= wanted
        wanted = {number for row in generation for number in row["parents"][:parents]} - seen


def _common_conditions(c: Any, search: Search) -> Iterator[Any]:
    if search.operator:
        yield c.operator == search.operator
    if search.island is not None:
        yield c.island == search.island


def _mentions(run: StoredRun, text: str) -> Any:
    """Whether a program's code or feedback holds the text."""
    files, own, results = schema.files.c, schema.program_files.c, schema.evaluations.c
    hashes = sql.select(files.hash).where(
        files.run == run.id, files.content.contains(text, autoescape=True)
    )
    by_code = sql.select(own.program).where(own.run == run.id, own.hash.in_(hashes))
    by_feedback = sql.select(results.program).where(
        results.run == run.id, results.feedback.contains(text, autoescape=True)
    )
    return schema.programs.c.id.in_(sql.union(by_code, by_feedback))


def _page(run: StoredRun, query: sql.Select[Any], search: Search) -> tuple[list[Row], int]:
    rows = _dicts(run, query.limit(search.rows).offset((search.page - 1) * search.rows))
    if search.page == 1 and len(rows) < search.rows:
        return rows, len(rows)
    count = sql.select(func.count()).select_from(query.order_by(None).subquery())
    return rows, run.rows(count)[0][0]


def _spread(last: int, most: int) -> Sequence[int]:
    return [*range(1, last, -(-last // most) or 1), last]


def _dicts(run: StoredRun, query: sql.Executable) -> list[Row]:
    return [row._asdict() for row in run.rows(query)]
