"""Checks the rows of a run in which each reply was a new program that scores its own number."""

from collections import Counter

import sqlalchemy as sql

from evolve.store import schema

_NEVER_CHANGED = (schema.files, schema.transcripts, schema.evaluations, schema.arrivals)


def lasting_rows(run):
    """The rows that a run may only add to."""
    return {(table.name, repr(row)) for table in _NEVER_CHANGED for row in _rows(run, table)}


def audit(run, budget):
    """Fails unless each reply, program, evaluation and birth is there exactly once."""
    assert run.totals().outcomes == {"ok": budget}, run.totals()
    replies = {row.sample: row.reply for row in _rows(run, schema.transcripts)}
    assert sorted(replies) == list(range(1, budget + 1))
    assert len(set(replies.values())) == budget

    children = Counter(range(2, budget + 2))
    samples = _rows(run, schema.samples)
    scores = [row for row in _rows(run, schema.evaluations) if row.purpose == "score"]
    births = [row for row in _rows(run, schema.arrivals) if row.kind == "birth"]
    assert Counter(row.program for row in samples) == children
    assert Counter(row.program for row in births) == children
    assert Counter(row.program for row in scores) == children + Counter([1])

    score_of = {row.program: row.metrics["score"] for row in scores}
    assert all(f"return {score_of[row.program]}\n" in replies[row.number] for row in samples)
    assert run.program("best").metrics["score"] == max(score_of.values())


def _rows(run, table):
    return run.rows(sql.select(table).filter_by(run=run.id))
