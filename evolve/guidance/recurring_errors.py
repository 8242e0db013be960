"""Tells the model why its last attempt failed, and which failures keep coming back."""

from collections import Counter
from random import Random
from typing import Any

from evolve.config import Config
from evolve.guidance.contract import Advice, Attempt, Guidance
from evolve.program import Program
from evolve.sample import kind_of

_MEMORY = 30  # samples
_RECURS = 3
_LONGEST = 200


class RecurringErrors(Guidance):
    template = "errors.j2"

    def __init__(self, _: Config) -> None:
        self._recent: list[str] = []
        self._untold = ""

    def observe(self, attempt: Attempt) -> None:
        sample = attempt.sample
        # Without the line at fault, which a small model would copy.
        error = sample.error.partition(", at `")[0][:_LONGEST]
        error = "" if sample.outcome in ("duplicate", "prompt_cut", "refused") else error
        self._recent = [*self._recent[1 - _MEMORY :], error]
        self._untold = error or self._untold

    def advise(self, parent: Program, rng: Random) -> Advice:
        examples = {kind_of(error): error for error in self._recent if error}
        counts = Counter(kind_of(error) for error in self._recent if error)
        errors = [examples[kind] for kind, count in counts.most_common(2) if count >= _RECURS]
        if self._untold and kind_of(self._untold) not in map(kind_of, errors):
            errors.append(self._untold)
        self._untold = ""
        return Advice(errors)

    def state(self) -> Any:
        return [self._recent, self._untold]

    def restore(self, state: Any) -> None:
        self._recent, self._untold = state
