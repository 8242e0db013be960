"""The tables as they are today. A change here needs a migration in `migrations/`."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
)

from evolve.store.texts import ExactText, Text

REVISION = "0001"
metadata = MetaData()


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _run() -> Column[int]:
    return Column("run", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)


def _spent() -> list[Column[Any]]:
    """What the run had spent by then."""
    return [
        _required("samples", Integer),
        _required("tokens", BigInteger),
        _required("seconds", Double),
    ]


def _of_run(name: str, key: str, *columns: Any) -> Table:
    """A table whose rows are numbered within their run."""
    return Table(name, metadata, _run(), Column(key, Integer, primary_key=True), *columns)


runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("task", Text),
    _required("task_files", JSON),  # path to hash
    _required("config", JSON),
    _required("started", DateTime),  # UTC
    _required("seconds", Double),
    Column("stop_reason", Text),
    _required("writer", String(32)),  # drawn by the last process that took the run
    # The rows up to these numbers are from before the last rescore.
    _required("outdated_evaluations", Integer),
    _required("outdated_arrivals", Integer),
    sqlite_autoincrement=True,
)

files = Table(
    "files",
    metadata,
    _run(),
    Column("hash", String(64), primary_key=True),
    _required("content", ExactText),
)

programs = _of_run(
    "programs",
    "id",
    _required("parents", JSON),
    _required("operator", Text),
    _required("island", Integer),
    _required("spans", JSON),  # its blocks, where no markers show them
    _required("fingerprint", String(32)),
    _required("settled", Boolean),  # false until its evaluation is complete
    _required("banned", Boolean),
    # These repeat what the evaluations say, so that a list or a chart need not read those.
    _required("status", Text),
    Column("score", Double),  # the first objective
    Column("gain", Double),
    Column("handicap", Double),
    *_spent(),
)

# The seed has a row for each file, and any other program for each file that differs from it.
program_files = _of_run(
    "program_files",
    "program",
    Column("position", Integer, primary_key=True),
    _required("path", Text),
    _required("hash", String(64)),
)

evaluations = _of_run(
    "evaluations",
    "number",
    _required("program", Integer),  # for a trial, the program that it varies
    _required("purpose", Text),  # score, gate, trial, duel, final, held_out or certificate
    _required("evaluator", String(16)),  # a hash of the task's files
    _required("seed", BigInteger),
    _required("status", Text),
    _required("metrics", JSON),
    _required("feedback", Text),
    _required("seconds", Double),
    Column("stage", Text),  # unless it is the last
    Column("start", Integer),  # in search mode, the program whose solution it was given
    Column("solution", String(64)),  # a hash in `files`
    Index("evaluations_by_program", "run", "program", "purpose"),
)

samples = _of_run(
    "samples",
    "number",
    Column("program", Integer),
    _required("model", Text),
    _required("operator", Text),
    _required("style", Text),
    _required("parents", JSON),
    _required("island", Integer),
    _required("prompt_tokens", Integer),
    _required("reply_tokens", Integer),
    _required("seconds", Double),
    _required("dollars", Double),
    _required("outcome", Text),
    _required("error", Text),
    _required("notes", JSON),  # the guidance's
    Index("samples_by_program", "run", "program"),
)

# Apart from `samples`, so that counting those reads little.
transcripts = _of_run(
    "transcripts",
    "sample",
    _required("prompt", LargeBinary),  # UTF-8, compressed with zlib
    _required("reply", Text),
)

arrivals = _of_run(
    "arrivals",
    "sequence",
    _required("kind", Text),  # seed, birth or migration
    _required("program", Integer),
    _required("island", Integer),
    *_spent(),
)

# A row each time that the best program, or its score, changes.
leaders = _of_run(
    "leaders",
    "number",
    _required("program", Integer),
    _required("score", Double),
    *_spent(),
    Index("leaders_by_program", "run", "program"),
)

pictures = _of_run(
    "pictures",
    "program",
    _required("svg", Text),  # empty if the drawing failed
    _required("error", Text),
)

# The only table that others than the run's engine write to.
steering = Table(
    "steering",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run", ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
    _required("kind", Text),
    _required("details", JSON),
    _required("given", DateTime),  # UTC
    Column("answer", Text),  # null until the engine has carried it out
    Column("samples", Integer),  # what the run had spent by then
)

states = Table(
    "states",
    metadata,
    _run(),
    Column("name", Text, primary_key=True),
    _required("sequence", Integer),  # the last arrival that it knows of
    _required("state", JSON),
)
