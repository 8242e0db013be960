"""Carries out the commands by which a user steers the run."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from evolve.config import Config
from evolve.engine.bans import ban
from evolve.engine.jobs import Jobs
from evolve.engine.ledger import Ledger
from evolve.engine.local_search import LocalSearch
from evolve.operators.sampler import Sampler
from evolve.program import USER, Program
from evolve.store import steering

log = logging.getLogger(__name__)

_PAUSED = "Paused. `evolve steer unpause` goes on."


class Helm:
    """A command's effect and its answer are stored together, so a resume neither loses nor
    repeats one."""

    def __init__(
        self, config: Config, ledger: Ledger, sampler: Sampler, local_search: LocalSearch
    ) -> None:
        self.config, self.is_paused = config, False
        self._ledger, self._journal = ledger, ledger.journal
        self._sampler, self._local_search = sampler, local_search
        self._added: list[Program] = []

    def begin(self) -> None:
        self._ledger.keep({"steering": self})
        if self._ledger.banned:
            self._forget_banned()
        for command in steering.commands(self._journal.run, waiting=True):
            if command.kind == "budget":  # it must not overrule the flags of this resume
                self._journal.answer(command.id, "Not applied: the search was not under way.")

    async def obey(self, jobs: Jobs, examine: Callable[[Program], None]) -> None:
        self._journal.commit()
        for command in steering.commands(self._journal.run, waiting=True):
            if command.kind == "ban":
                await jobs.cancel("search")  # these may be borrowing from what is banned
            answer = getattr(self, f"_{command.kind}")(**command.details)
            self._journal.answer(command.id, answer)
            self._ledger.commit()
            log.info("%s", answer)
        while self._added:
            examine(self._added.pop(0))

    def state(self) -> Any:
        return {"hint": self._sampler.hint, "paused": self.is_paused}

    def restore(self, state: Any) -> None:
        self._hint(state["hint"])
        if state["paused"]:
            log.warning("%s", self._pause())

    def _hint(self, text: str) -> str:
        self._sampler.hint = text
        return f"The hint is now: {text}" if text else "The hint is withdrawn."

    def _add(self, parent: int, blocks: Sequence[str]) -> str:
        if parent in self._ledger.banned:
            return f"Not added: its parent, program {parent}, is banned."
        origin = self._ledger.lookup(parent)
        source = origin.source.replace(dict(enumerate(blocks)))
        if not (child := self._ledger.adopt(source, (parent,), USER, origin.island)):
            return "Not added: the run has this program already, comments and spacing aside."
        self._added.append(child)
        return f"Added as program {child.id}."

    def _ban(self, program: int) -> str:
        answer = ban(self._ledger, program)
        self._forget_banned()
        return answer

    def _forget_banned(self) -> None:
        self._sampler.forget(self._ledger.banned)
        self._local_search.forget_banned()

    def _pause(self) -> str:
        self.is_paused = True
        self._journal.stop_clock()
        return _PAUSED

    def _unpause(self) -> str:
        self.is_paused = False
        self._journal.start_clock()
        return "Going on."

    def _budget(self, totals: Mapping[str, float]) -> str:
        self.config = self.config.updated({f"budget.{name}": totals[name] for name in totals})
        self._journal.configure(self.config)
        budget = self.config.budget.model_dump(exclude_none=True)
        return f"The budget is now: {', '.join(f'{name} {budget[name]:,}' for name in budget)}."
