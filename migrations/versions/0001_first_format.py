"""The first format."""

from typing import Any

import sqlalchemy as sql
from alembic import op

revision = "0001"
down_revision = None


def required(kind: Any, names: str) -> list[sql.Column[Any]]:
    return [sql.Column(name, kind, nullable=False) for name in names.split()]


def create_for_run(table: str, key: sql.Column[Any], *columns: sql.Column[Any]) -> None:
    run = sql.ForeignKey("runs.id", ondelete="CASCADE")
    op.create_table(table, sql.Column("run", sql.Integer, run, primary_key=True), key, *columns)


def number(name: str) -> sql.Column[int]:
    return sql.Column(name, sql.Integer, primary_key=True)


def spent() -> list[sql.Column[Any]]:
    return [
        *required(sql.Integer, "samples"),
        *required(sql.BigInteger, "tokens"),
        *required(sql.Double, "seconds"),
    ]


def upgrade() -> None:
    op.create_table(
        "runs",
        number("id"),
        *required(sql.Text, "task"),
        *required(sql.JSON, "task_files config"),
        *required(sql.DateTime, "started"),
        *required(sql.Double, "seconds"),
        sql.Column("stop_reason", sql.Text),
        *required(sql.String(32), "writer"),
        *required(sql.Integer, "outdated_evaluations outdated_arrivals"),
        sqlite_autoincrement=True,
    )
    create_for_run(
        "files",
        sql.Column("hash", sql.String(64), primary_key=True),
        *required(sql.Text().with_variant(sql.LargeBinary, "postgresql"), "content"),
    )
    create_for_run(
        "programs",
        number("id"),
        *required(sql.JSON, "parents"),
        *required(sql.Text, "operator"),
        *required(sql.Integer, "island"),
        *required(sql.JSON, "spans"),
        *required(sql.String(32), "fingerprint"),
        *required(sql.Boolean, "settled banned"),
        *required(sql.Text, "status"),
        *(sql.Column(name, sql.Double) for name in ("score", "gain", "handicap")),
        *spent(),
    )
    create_for_run(
        "program_files",
        number("program"),
        number("position"),
        *required(sql.Text, "path"),
        *required(sql.String(64), "hash"),
    )
    create_for_run(
        "evaluations",
        number("number"),
        *required(sql.Integer, "program"),
        *required(sql.Text, "purpose status feedback"),
        *required(sql.String(16), "evaluator"),
        *required(sql.BigInteger, "seed"),
        *required(sql.JSON, "metrics"),
        *required(sql.Double, "seconds"),
        sql.Column("stage", sql.Text),
        sql.Column("start", sql.Integer),
        sql.Column("solution", sql.String(64)),
    )
    op.create_index("evaluations_by_program", "evaluations", ["run", "program", "purpose"])
    create_for_run(
        "samples",
        number("number"),
        sql.Column("program", sql.Integer),
        *required(sql.Text, "model operator style outcome error"),
        *required(sql.JSON, "parents notes"),
        *required(sql.Integer, "island prompt_tokens reply_tokens"),
        *required(sql.Double, "seconds dollars"),
    )
    op.create_index("samples_by_program", "samples", ["run", "program"])
    create_for_run(
        "transcripts",
        number("sample"),
        *required(sql.LargeBinary, "prompt"),
        *required(sql.Text, "reply"),
    )
    create_for_run(
        "arrivals",
        number("sequence"),
        *required(sql.Text, "kind"),
        *required(sql.Integer, "program island"),
        *spent(),
    )
    create_for_run(
        "leaders",
        number("number"),
        *required(sql.Integer, "program"),
        *required(sql.Double, "score"),
        *spent(),
    )
    op.create_index("leaders_by_program", "leaders", ["run", "program"])
    create_for_run("pictures", number("program"), *required(sql.Text, "svg error"))
    op.create_table(
        "steering",
        number("id"),
        sql.Column(
            "run", sql.Integer, sql.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False
        ),
        *required(sql.Text, "kind"),
        *required(sql.JSON, "details"),
        *required(sql.DateTime, "given"),
        sql.Column("answer", sql.Text),
        sql.Column("samples", sql.Integer),
    )
    create_for_run(
        "states",
        sql.Column("name", sql.Text, primary_key=True),
        *required(sql.Integer, "sequence"),
        *required(sql.JSON, "state"),
    )
