"""Reads a stored run. That is safe while the run goes on."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from functools import cached_property
from operator import call
from typing import Any, NamedTuple

import sqlalchemy as sql
from sqlalchemy import func

from evolve.config import Config
from evolve.errors import UsageError
from evolve.program import SEED_ID, Metrics, Objectives, Program, Result
from evolve.sample import Sample
from evolve.source import Source
from evolve.store import schema
from evolve.store.spending import Spending, spending

_BATCH = 1000  # arrivals in memory at once


@dataclass
class Totals:
    """What a run has spent and made."""

    samples: int = 0
    tokens: int = 0
    dollars: float = 0.0
    seconds: float = 0.0
    evaluations: int = 0
    programs: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)


class Elite(NamedTuple):
    island: int
    program: Program
    cell: tuple[list[int], dict[str, float]] | None
    """On a map: its place, and its descriptors."""


class StoredRun:
    def __init__(
        self, engine: sql.Engine, number: int, attempt: Callable[[Any], Any] = call
    ) -> None:
        """Each query is made through `attempt`, which may repeat it."""
        self.engine, self.id, self._attempt = engine, number, attempt

    @property
    def task(self) -> str:
        """The task's folder, or a bundled task's name."""
        return str(self._header().task)

    @property
    def task_files(self) -> dict[str, str]:
        return dict(self._header().task_files)

    @property
    def config(self) -> Config:
        return Config.read(self._header().config, f"run {self.id}")

    @property
    def objectives(self) -> Objectives:
        return Objectives(self.config.objectives)

    @property
    def started(self) -> datetime:
        started: datetime = self._header().started
        return started.replace(tzinfo=UTC)

    @property
    def stop_reason(self) -> str | None:
        reason: str | None = self._header().stop_reason
        return reason

    def totals(self) -> Totals:
        totals = Totals(seconds=self._header().seconds)
        for row in self.spending():
            totals.samples += row.samples
            totals.tokens += row.tokens
            totals.dollars += row.dollars
            totals.outcomes[row.outcome] += row.samples
        totals.evaluations = self.last(schema.evaluations.c.number)
        totals.programs = self.last(schema.programs.c.id)
        return totals

    def spending(self) -> list[Spending]:
        return spending(self)

    def recent_errors(self, most: int = 500) -> list[str]:
        c = schema.samples.c
        query = sql.select(c.error).where(c.run == self.id, c.error != "")
        return [row.error for row in self.rows(query.order_by(c.number.desc()).limit(most))]

    def program(self, name: int | str) -> Program:
        """A program by its id, or `best`, or `seed`."""
        text = str(name).strip().removeprefix("#").lower()
        if text == "best":
            text = str(self.state("standings")["best"])
        number = SEED_ID if text == "seed" else int(text) if text.isdecimal() else 0
        if not (found := self.programs([number] if number < 2**31 else [])):
            last = self.last(schema.programs.c.id)
            raise UsageError(f"Run {self.id} has no program {name}. Name `best`, or 1 to {last}.")
        return found[0]

    def programs(self, ids: Sequence[int] | sql.Select[Any]) -> list[Program]:
        """The programs with these ids, oldest first."""
        table = schema.programs
        rows = self.rows(self._select(table).where(table.c.id.in_(ids)).order_by(table.c.id))
        files, results = self._files(ids), self.results(ids, "score")
        return [
            Program(
                row.id,
                Source({**self._seed_files, **files.get(row.id, {})}, tuple(map(tuple, row.spans))),
                tuple(row.parents),
                row.operator,
                row.island,
                tuple(results.get(row.id, ())),
                row.gain,
                row.handicap or 0.0,
            )
            for row in rows
        ]

    def in_order(self, ids: Iterable[int]) -> list[Program]:
        """The programs with these ids, as they are named."""
        named = list(ids)
        programs = {program.id: program for program in self.programs(named)}
        return [programs[number] for number in named]

    def elites(self) -> list[Elite]:
        """Every island's elites, best first."""
        standings = self.state("standings")
        islands = standings["islands"]
        programs = {each.id: each for each in self.programs([n for ids in islands for n in ids])}
        elites = [
            Elite(island, programs[number], cell)
            for island, ids in enumerate(islands)
            for number, cell in zip(ids, standings["cells"][island], strict=True)
        ]
        rank = self.objectives.rank
        return sorted(elites, key=lambda elite: rank(elite.program), reverse=True)

    def front(self) -> list[Program]:
        """The Pareto front, best first."""
        programs = self.programs(self.state("standings")["front"])
        return sorted(programs, key=self.objectives.rank, reverse=True)

    def leaders(self) -> Sequence[Any]:
        """Each new best score, with the samples, tokens and seconds that were spent by then."""
        return self.rows(self._select(schema.leaders).order_by(schema.leaders.c.number))

    def answers(self, purpose: str) -> Sequence[Any]:
        """The number, parents and notes of each sample that answered such a question."""
        c = schema.samples.c
        query = sql.select(c.number, c.parents, c.notes).order_by(c.number)
        return self.rows(query.filter_by(run=self.id, operator=purpose, outcome="answered"))

    def lineage(self, program: Program) -> list[Program]:
        """From the seed to the program, along first parents."""
        line = [program]
        while line[-1].parents:
            line += self.programs(line[-1].parents[:1])
        return line[::-1]

    def held_out(self, program: Program) -> Result | None:
        return next(iter(self.results([program.id], "held_out").get(program.id, ())), None)

    def stages(self, program: int) -> dict[str, Metrics]:
        """A program's metrics in each early stage that it passed."""
        return {row.stage: row.metrics for row in self._evaluations([program], "gate")}

    def solution(self, program: int, *, outdated: bool = False) -> str | None:
        """As lossless JSON. An outdated one is the last from before the rescore."""
        names = [row.solution for row in self._evaluations([program], "score", outdated=outdated)]
        name = next(filter(None, reversed(names) if outdated else names), None)
        query = self._select(schema.files).where(schema.files.c.hash == name)
        return str(self.rows(query)[0].content) if name else None

    def outdated_scores(self, program: int) -> Sequence[Any]:
        """The rows from before the last rescore, oldest first."""
        return self._evaluations([program], "score", outdated=True)

    def state_of(self, program: Program, name: str) -> Any:
        """A state that is about one program, if it is about this one."""
        state = self.state(name)
        return state if state and state["program"] == program.id else None

    def sample_of(self, program: Program) -> Sample | None:
        """The model's reply that a program came from."""
        return self._sample(schema.samples.c.program == program.id)

    def sample(self, name: int | str) -> Sample:
        number = int(name) if str(name).isdecimal() and len(str(name)) < 10 else 0
        if not (sample := self._sample(schema.samples.c.number == number)):
            raise UsageError(f"Run {self.id} has no sample {name}.")
        return sample

    def _sample(self, condition: Any) -> Sample | None:
        table, texts = schema.samples, schema.transcripts
        joined = table.join(
            texts, (texts.c.run == table.c.run) & (texts.c.sample == table.c.number)
        )
        query = sql.select(table, texts.c.prompt, texts.c.reply).select_from(joined)
        for row in self.rows(query.where(table.c.run == self.id, condition)):
            values = {each.name: getattr(row, each.name) for each in fields(Sample)}
            prompt = zlib.decompress(row.prompt).decode()
            return Sample(**{**values, "prompt": prompt, "parents": tuple(row.parents)})
        return None

    def state(self, name: str) -> Any:
        rows = self.rows(self._select(schema.states).where(schema.states.c.name == name))
        return rows[0].state if rows else None

    def arrivals(self, after: int = 0) -> Iterator[tuple[Any, Program, int]]:
        """The kind, program and island of each later arrival, in order."""
        table, after = schema.arrivals, max(after, self._header().outdated_arrivals)
        query = self._select(table).order_by(table.c.sequence).limit(_BATCH)
        while rows := self.rows(query.where(table.c.sequence > after)):
            for row, program in zip(rows, self.in_order(row.program for row in rows), strict=True):
                yield row.kind, program, row.island
            after = rows[-1].sequence

    def snapshot(self) -> tuple[int, Any]:
        """The last arrival that the population's snapshot knows of, and the snapshot."""
        table = schema.states
        query = self._select(table).where(table.c.sequence > self._header().outdated_arrivals)
        rows = self.rows(query.where(table.c.name == "snapshot"))
        return (rows[0].sequence, rows[0].state) if rows and rows[0].state else (0, None)

    def last_arrival(self) -> int:
        return self.last(schema.arrivals.c.sequence)

    def unsettled(self) -> list[Program]:
        c = schema.programs.c
        return self.programs(sql.select(c.id).where(c.run == self.id, ~c.settled))

    def fingerprints(self) -> set[str]:
        c = schema.programs.c
        return {row[0] for row in self.rows(sql.select(c.fingerprint).where(c.run == self.id))}

    @cached_property
    def _seed_files(self) -> dict[str, str]:
        return self._files([SEED_ID])[SEED_ID]

    def _files(self, ids: Any) -> dict[int, dict[str, str]]:
        table, texts = schema.program_files, schema.files
        query = self._select(table).add_columns(texts.c.content)
        query = query.join(texts, (texts.c.run == table.c.run) & (texts.c.hash == table.c.hash))
        files: dict[int, dict[str, str]] = {}
        for row in self.rows(query.where(table.c.program.in_(ids)).order_by(table.c.position)):
            files.setdefault(row.program, {})[row.path] = row.content
        return files

    def results(self, ids: Any, purpose: str) -> dict[int, list[Result]]:
        results: dict[int, list[Result]] = {}
        for row in self._evaluations(ids, purpose):
            result = Result(row.status, row.metrics, row.feedback, row.seconds)
            results.setdefault(row.program, []).append(result)
        return results

    def _evaluations(self, ids: Any, purpose: str, *, outdated: bool = False) -> list[Any]:
        table = schema.evaluations
        # Without the + 0, SQLite would walk the whole run by number, and not use the index.
        is_old = table.c.number + 0 <= self._own(schema.runs.c.outdated_evaluations)
        query = self._select(table).where(table.c.program.in_(ids), table.c.purpose == purpose)
        rows = self.rows(query.where(is_old if outdated else ~is_old))
        return sorted(rows, key=lambda row: row.number)

    def _own(self, column: sql.Column[int]) -> Any:
        return sql.select(column).where(schema.runs.c.id == self.id).scalar_subquery()

    def _header(self) -> Any:
        return self.rows(sql.select(schema.runs).where(schema.runs.c.id == self.id))[0]

    def last(self, column: sql.Column[int]) -> int:
        query = sql.select(func.max(column)).where(column.table.c.run == self.id)
        return self.rows(query)[0][0] or 0

    def _select(self, table: sql.Table) -> sql.Select[Any]:
        return sql.select(table).where(table.c.run == self.id)

    def rows(self, query: sql.Executable) -> Sequence[Any]:
        def read() -> Sequence[Any]:
            with self.engine.connect() as connection:
                return connection.execute(query).all()

        rows: Sequence[Any] = self._attempt(read)
        return rows
