"""Checks a user's commands, and hands them to a run."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from evolve.api.flags import Budgets
from evolve.errors import UsageError
from evolve.program import SEED_ID, Program
from evolve.store import Store, StoredRun, steering
from evolve.store.steering import Command, Kind
from evolve.task import MAX_PROGRAM_BYTES

MAX_HINT_CHARS = 1000
_ANSWER_SECONDS = 10


class Steering:
    """Each command is recorded, and comes back with the engine's answer.

    That is None if the command has to wait for a resume.
    """

    def __init__(self, store: Store, run: StoredRun) -> None:
        self._store, self._run = store, run

    def commands(self) -> list[Command]:
        """All that were given, oldest first."""
        return steering.commands(self._run)

    def hint(self, text: str) -> Command:
        """Put this in every prompt, in place of the last hint. An empty one withdraws that."""
        text = "\n".join(text.strip().splitlines()).encode(errors="replace").decode()
        if len(text) > MAX_HINT_CHARS:
            raise UsageError(f"A hint may have {MAX_HINT_CHARS} characters, not {len(text)}.")
        return self._give("hint", text=text)

    def add(self, path: str | Path, parent: int | str = "seed") -> Command:
        """Add the program in a file or folder, which is then judged like any child."""
        from evolve.api.own_program import blocks_in  # slow to import

        return self.add_blocks(blocks_in(Path(path), self._run.program(parent).source), parent)

    def add_blocks(self, blocks: Sequence[str], parent: int | str = "seed") -> Command:
        """Add a program that has these texts in its blocks, in order."""
        from evolve.api.own_program import check_blocks

        origin = self._valid_ancestor(self._run.program(parent))
        if sum(map(len, blocks)) > MAX_PROGRAM_BYTES:
            raise UsageError(f"A program may have {MAX_PROGRAM_BYTES >> 20} MB. Make it smaller.")
        check_blocks(blocks, origin.source)
        return self._give("add", parent=origin.id, blocks=list(blocks))

    def ban(self, name: int | str) -> Command:
        """Take a program and all its descendants out of the population, for good."""
        program = self._run.program(name)
        if program.id == SEED_ID:
            raise UsageError("The seed cannot be banned: every program descends from it.")
        command = self._give("ban", program=program.id)
        if not (command.answer or self._store.is_running(self._run.id)):
            from evolve.engine.bans import ban_while_stopped  # slow to import

            ban_while_stopped(self._run, self._store)
        return self._command(command.id)

    def pause(self) -> Command:
        """Start nothing new and stop the clock, until `unpause`."""
        self._require_running("There is nothing to pause.")
        return self._give("pause")

    def unpause(self) -> Command:
        return self._give("unpause")

    def budget(self, **totals: Unpack[Budgets]) -> Command:
        """Set new totals. The budgets that are not named stay."""
        given = {name: value for name, value in totals.items() if value is not None}
        if not given:
            raise UsageError(f"Give a new total of: {', '.join(Budgets.__annotations__)}.")
        config = self._run.config.updated({f"budget.{name}": given[name] for name in given})
        if config.budget.dollars and not any(model.has_price for model in config.ensemble()):
            raise UsageError("The run's models have no prices, so it cannot count dollars.")
        flags = " ".join(f"--{name} {value}" for name, value in given.items())
        self._require_running(f"To go on: evolve resume {self._run.id} {flags}")
        return self._give("budget", totals=given)

    def _valid_ancestor(self, program: Program) -> Program:
        """A child's gain is counted from its parent, which needs a score for that."""
        if program.id in steering.banned(self._run):
            raise UsageError(f"Program {program.id} is banned. Start from another.")
        unsettled = {each.id for each in self._run.unsettled()}
        while program.parents and (program.id in unsettled or not program.metrics):
            program = self._run.program(program.parents[0])
        return program

    def _require_running(self, advice: str) -> None:
        if not self._store.is_running(self._run.id):
            raise UsageError(f"Run {self._run.id} is not running. {advice}")

    def _give(self, kind: Kind, **details: Any) -> Command:
        number = steering.give(self._run, kind, details)
        deadline = time.monotonic() + _ANSWER_SECONDS
        while True:
            is_last_look = time.monotonic() > deadline or not self._store.is_running(self._run.id)
            if (command := self._command(number)).answer or is_last_look:
                return command
            time.sleep(0.05)

    def _command(self, number: int) -> Command:
        return next(each for each in self.commands() if each.id == number)
