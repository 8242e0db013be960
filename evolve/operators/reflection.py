"""Puts the guidance's questions to the models, within a share of the samples."""

import time
from collections.abc import Coroutine
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from evolve.edits.reply import answer_in
from evolve.guidance import Guidance, Question
from evolve.models import ContextExceeded, Model, Request
from evolve.operators.composer import Composer
from evolve.sample import Outcome, Sample

_MOST_CREDIT = 4.0  # questions in a row


@dataclass(frozen=True)
class Answer:
    guidance: Guidance
    question: Question
    sample: Sample | None
    """None if the question did not fit the model's context."""


class Reflection:
    def __init__(self, composer: Composer, share: float) -> None:
        self._composer, self._ensemble = composer, composer.ensemble
        self._odds = share / (1 - share)
        self._credit = 0.0
        self._in_line = list(composer.guidance.values())  # those that await no answer

    def earn(self) -> None:
        """Call it for each request for a child."""
        self._credit = min(self._credit + self._odds, _MOST_CREDIT)

    def next(self, rng: Random) -> Coroutine[Any, Any, Answer] | None:
        """A question on its way, if there is one, and a slot and credit for it."""
        for guidance in self._in_line if self._credit >= 1 else ():
            if (question := guidance.question()) and (model := self._ensemble.worth_asking(rng)):
                self._in_line.remove(guidance)
                self._credit -= 1
                self._ensemble.occupy(model)
                request = self._composer.inquiry(model, question, rng)
                return self._ask(model, request, Answer(guidance, question, None))
        return None

    def finish(self, answer: Answer) -> Sample | None:
        """Hand an answer to the module that asked. Returns its sample, with the outcome."""
        self._in_line.append(answer.guidance)
        sample, question = answer.sample, answer.question
        text = (answer_in(sample.reply) or "") if sample and sample.outcome == "pending" else ""
        notes = answer.guidance.answer(question, question.answer_within(text) or text)
        outcome: Outcome = "unusable" if notes is None else "answered"
        return sample and replace(sample, outcome=outcome, notes=notes or {})

    def state(self) -> Any:
        return self._credit

    def restore(self, state: Any) -> None:
        self._credit = state

    async def _ask(self, model: Model, request: Request | None, answer: Answer) -> Answer:
        start = time.monotonic()
        try:
            reply = request and await model.complete(request)
        except ContextExceeded:
            return answer
        finally:
            self._ensemble.vacate(model)
        if not (request and reply):
            return answer
        sample = self._ensemble.sample(model, request, reply, time.monotonic() - start)
        outcome: Outcome = "pending" if reply.finish == "stop" else "cut_off"
        purpose, about = answer.question.purpose, answer.question.about
        return replace(
            answer, sample=replace(sample, operator=purpose, parents=about, outcome=outcome)
        )
