"""Writes a run. What is written between two commits is stored whole, or not at all."""

import hashlib
import json
import time
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sql

from evolve.config import Config
from evolve.program import SEED_ID, Program, Result
from evolve.sample import Sample
from evolve.store import schema
from evolve.store.backend import Backend
from evolve.store.database import Store
from evolve.store.run import StoredRun, Totals
from evolve.store.spending import tally
from evolve.store.writer import Writer
from evolve.task import Task

_TALLY_EVERY = 1000  # samples
_RUN = sql.bindparam("this_run", type_=sql.Integer)
_PROGRAM = sql.bindparam("this_program", type_=sql.Integer)
_UPDATE_RUN = sql.update(schema.runs).where(schema.runs.c.id == _RUN)
_UPDATE_PROGRAM = sql.update(schema.programs).where(
    schema.programs.c.run == _RUN, schema.programs.c.id == _PROGRAM
)
_UPDATE_SAMPLE = sql.update(schema.samples).where(
    schema.samples.c.run == _RUN, schema.samples.c.program == _PROGRAM
)


class Journal:
    """Keeps `totals` in step with what it writes. With no run, it begins one.

    Until it is closed, no other process can write to the run.
    """

    def __init__(self, store: Store, task: Task, run: StoredRun | None = None) -> None:
        self._seed, self._objective = task.seed, task.objectives.first
        self._evaluator = _hash(json.dumps(task.hashes(), sort_keys=True))[:16]
        self._saved: dict[str, str] = {}
        self._insertions = _insertions(store.backend)
        self._writer = Writer(store.backend, store.interrupted)
        try:
            if run:
                self._writer.take(run.id)
            else:
                self._writer.begin(_header(task))
        except BaseException:
            self.close()
            raise
        self.run = StoredRun(store.engine, self._writer.run, self._writer.patience)
        self.totals = run.totals() if run else Totals()
        self._sequence = run.last_arrival() if run else 0
        self._leaders = self.run.last(schema.leaders.c.number)
        self._leader: tuple[int, float] | None = None
        self._tallied = 0
        self._clock_zero: float | None = None

    def close(self) -> None:
        self._writer.close()

    def start(self, task: Task) -> None:
        """Store the settings, and count time from now on."""
        self.start_clock()
        self.configure(task.config)
        self._update(_UPDATE_RUN, stop_reason=None)

    def configure(self, config: Config) -> None:
        self._update(_UPDATE_RUN, config=config.as_set())

    def stop(self, reason: str) -> None:
        self._writer.discard()  # a record that an error interrupted
        self._update(_UPDATE_RUN, stop_reason=reason)
        self.keep_time()
        self.stop_clock()

    def start_clock(self) -> None:
        self._clock_zero = self._now() - self.elapsed()

    def stop_clock(self) -> None:
        self._clock_zero = None

    def elapsed(self) -> float:
        if self._clock_zero is not None:
            self.totals.seconds = self._now() - self._clock_zero
        return self.totals.seconds

    def keep_time(self) -> None:
        self._update(_UPDATE_RUN, seconds=self.elapsed())
        if self.totals.samples >= self._tallied + _TALLY_EVERY:
            self._tallied = self.totals.samples
            self.save_states({"spending": tally(self.run)})
        self.commit()

    def commit(self) -> None:
        self._writer.commit()

    def add_program(self, program: Program, fingerprint: str) -> None:
        self.totals.programs += 1
        self._insert(
            schema.programs,
            id=program.id,
            parents=program.parents,
            operator=program.operator,
            island=program.island,
            spans=program.source.spans,
            fingerprint=fingerprint,
            settled=False,
            banned=False,
            status="pending",
            **self._spent(),
        )
        for position, (path, text) in enumerate(program.source.files.items()):
            if program.id == SEED_ID or text != self._seed.files.get(path):
                name = _hash(text)
                self._insert(schema.files, hash=name, content=text)
                self._insert(
                    schema.program_files,
                    program=program.id,
                    position=position,
                    path=path,
                    hash=name,
                )

    def add_evaluation(
        self,
        program: int,
        purpose: str,
        seed: int,
        result: Result,
        stage: str | None = None,
        start: int | None = None,
    ) -> None:
        self.totals.evaluations += 1
        solution = _hash(result.solution) if result.solution and purpose == "score" else None
        if solution:
            self._insert(schema.files, hash=solution, content=result.solution)
        self._insert(
            schema.evaluations,
            number=self.totals.evaluations,
            program=program,
            purpose=purpose,
            evaluator=self._evaluator,
            seed=seed,
            status=result.status,
            metrics=result.metrics,
            feedback=result.feedback if purpose != "trial" else "",
            seconds=result.seconds,
            stage=stage,
            start=start,
            solution=solution,
        )

    def add_sample(self, sample: Sample, program: Program | None) -> None:
        totals = self.totals
        totals.samples += 1
        totals.tokens += sample.tokens
        totals.dollars += sample.dollars
        totals.outcomes[sample.outcome] += 1
        values = dict(vars(sample))
        prompt, reply = zlib.compress(values.pop("prompt").encode()), values.pop("reply")
        self._insert(
            schema.samples, number=totals.samples, program=program and program.id, **values
        )
        self._insert(schema.transcripts, sample=totals.samples, prompt=prompt, reply=reply)

    def settle(self, program: Program, sample: Sample | None) -> None:
        """Mark a program's evaluation as complete, and give its sample its outcome."""
        self._update(
            _UPDATE_PROGRAM,
            this_program=program.id,
            settled=True,
            status=program.result.status,
            score=program.metrics.get(self._objective),
            gain=program.gain,
            handicap=program.handicap,
            **self._spent(),
        )
        if sample:
            self.totals.outcomes += Counter({sample.outcome: 1, "pending": -1})
            outcome, error = sample.outcome, sample.error
            self._update(_UPDATE_SAMPLE, this_program=program.id, outcome=outcome, error=error)

    def add_arrival(self, kind: str, program: Program, island: int) -> None:
        self._sequence += 1
        self._insert(
            schema.arrivals,
            sequence=self._sequence,
            kind=kind,
            program=program.id,
            island=island,
            **self._spent(),
        )

    def note_best(self, program: Program) -> None:
        score = program.metrics[self._objective]
        if (program.id, score) != self._leader:
            self._leader, self._leaders = (program.id, score), self._leaders + 1
            values = {"number": self._leaders, "program": program.id, "score": score}
            self._insert(schema.leaders, **values, **self._spent())

    def outdate(self, task: Task, again: Iterable[int], states: Iterable[str]) -> None:
        """From here on only this task's scores count. Drop these states, and all that repeats
        the old scores, and let these programs wait for new ones."""
        self._update(
            _UPDATE_RUN,
            task_files=task.hashes(),
            config=task.config.as_set(),
            outdated_evaluations=self.totals.evaluations,
            outdated_arrivals=self._sequence,
        )
        blank = {"status": "unscored", "score": None, "gain": None, "handicap": None}
        programs = sql.update(schema.programs).filter_by(run=self.run.id, settled=True)
        self._writer.add(programs, blank)
        for program in again:
            self._update(_UPDATE_PROGRAM, this_program=program, settled=False, status="pending")
        for table in (schema.leaders, schema.pictures):
            self._writer.add(sql.delete(table).filter_by(run=self.run.id), {})
        self.save_states(dict.fromkeys(states))

    def add_picture(self, program: int, svg: str, error: str) -> None:
        self._insert(schema.pictures, program=program, svg=svg, error=error)

    def ban(self, programs: Iterable[int]) -> None:
        for program in programs:
            self._update(_UPDATE_PROGRAM, this_program=program, banned=True)

    def answer(self, command: int, answer: str) -> None:
        statement = sql.update(schema.steering).filter_by(id=command)
        self._writer.add(statement, {"answer": answer, "samples": self.totals.samples})

    def save_states(self, states: Mapping[str, Any]) -> None:
        for name, state in states.items():
            if (text := repr(state)) != self._saved.get(name):
                self._insert(schema.states, name=name, sequence=self._sequence, state=state)
                self._saved[name] = text

    def _now(self) -> float:
        """A clock that stands still while the database is away."""
        return time.monotonic() - self._writer.patience.waited

    def _spent(self) -> dict[str, float]:
        totals = self.totals
        return {"samples": totals.samples, "tokens": totals.tokens, "seconds": self.elapsed()}

    def _insert(self, table: sql.Table, **values: Any) -> None:
        self._writer.add(self._insertions[table], {"run": self.run.id, **values})

    def _update(self, statement: sql.Update, **values: Any) -> None:
        self._writer.add(statement, {"this_run": self.run.id, **values})


def _insertions(backend: Backend) -> dict[sql.Table, sql.Executable]:
    state = backend.insert(schema.states)
    newer = {"state": state.excluded.state, "sequence": state.excluded.sequence}
    return {
        **{table: sql.insert(table) for table in schema.metadata.tables.values()},
        schema.files: backend.insert(schema.files).on_conflict_do_nothing(),
        schema.states: state.on_conflict_do_update(index_elements=["run", "name"], set_=newer),
    }


def _header(task: Task) -> dict[str, Any]:
    return {
        "task": task.place,
        "task_files": task.hashes(),
        "config": task.config.as_set(),
        "started": datetime.now(UTC).replace(tzinfo=None),
        "seconds": 0.0,
        "outdated_evaluations": 0,
        "outdated_arrivals": 0,
    }


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
