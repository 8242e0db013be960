"""Asks the models, and turns their replies into children."""

import time
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from evolve.edits import Rejection
from evolve.edits.reply import with_start
from evolve.guidance import Attempt
from evolve.models import ContextExceeded, Model, Reply
from evolve.models.model import Finish
from evolve.operators.composer import Composer, Order
from evolve.operators.groups import Groups
from evolve.population import Population
from evolve.program import Program
from evolve.sample import Outcome, Sample
from evolve.source import Source

_UNFINISHED: dict[Finish, tuple[Outcome, str]] = {
    "length": ("cut_off", "the reply is too long"),
    "thinking": ("cut_off", "the reply ends inside its reasoning"),
    "loop": ("cut_off", "the reply repeats itself"),
    "prompt_cut": ("prompt_cut", "the server cut the prompt"),
    "refused": ("refused", "the server refused the prompt"),
}


@dataclass(frozen=True)
class Delivery:
    sample: Sample
    child: Source | None


class Sampler:
    def __init__(self, composer: Composer) -> None:
        self._composer, self.ensemble = composer, composer.ensemble
        self._guidance = list(composer.guidance.values())
        self._groups = Groups(composer)
        self._failures: list[Program] = []
        self._prompts = 0
        self.hint = ""
        """The user's."""

    def order(self, population: Population, rng: Random) -> Order | None:
        """The next request, or None if no model that is worth asking has a free slot."""
        if not (order := self._groups.next()):
            if not (model := self.ensemble.worth_asking(rng)):
                return None
            order = self._groups.begin(self._compose(model, population, rng), rng)
        self.ensemble.occupy(order.arm.model)
        population.count_child(order.material.parents[0].id)
        return order

    async def fetch(self, asked: Order) -> Delivery:
        start = time.monotonic()
        try:
            order, reply = await self._complete(asked)
        finally:
            self.ensemble.vacate(asked.arm.model)
        self._groups.answered(asked)
        sample = replace(
            self.ensemble.sample(order.arm.model, order.request, reply, time.monotonic() - start),
            operator=order.arm.name,
            style=order.arm.style,
            parents=tuple(parent.id for parent in order.material.parents),
            island=order.island,
            notes=order.material.notes,
        )
        if reply.finish != "stop":
            outcome, error = _UNFINISHED[reply.finish]
            return Delivery(replace(sample, outcome=outcome, error=error), None)
        try:
            child = order.reader.child(sample.reply)
            return Delivery(replace(sample, error=order.reader.objection(sample.reply)), child)
        except Rejection as rejection:
            return Delivery(replace(sample, outcome=rejection.fault, error=str(rejection)), None)

    def learn(self, sample: Sample, child: Program | None, gain: float) -> None:
        self.ensemble.learn(sample, gain)
        parent = self._composer.lookup(sample.parents[0])
        for guidance in self._guidance:
            guidance.observe(Attempt(sample, parent, child, gain))
        # A repair gets one turn: a second would start from a program that failed twice.
        if child and not child.result.ok and parent.result.ok:
            self._failures = [*self._failures[-3:], child]

    def forget(self, banned: set[int]) -> None:
        self._failures = [each for each in self._failures if each.id not in banned]
        self._groups.forget(banned)

    def state(self) -> Any:
        failures = [each.id for each in self._failures]
        return [self._prompts, self._composer.rewrites, failures, self._groups.state()]

    def restore(self, state: Any) -> None:
        self._prompts, self._composer.rewrites, failures, groups = state
        self._failures = list(map(self._composer.lookup, failures))
        self._groups.restore(groups)

    def _compose(self, model: Model, population: Population, rng: Random) -> Order:
        selection = population.select(self._prompts, rng)
        self._prompts += 1
        for guidance in self._guidance:
            selection = guidance.steer(selection)
        order = self._composer.compose(model, selection, self._failures, rng, self.hint)
        if order.material.parents[0] in self._failures:
            self._failures.remove(order.material.parents[0])
        return order

    async def _complete(self, order: Order) -> tuple[Order, Reply]:
        model = order.arm.model
        try:
            reply = await model.complete(order.request)
            if reply.finish == "thinking":
                reply = _joined(
                    reply, await model.complete(self._composer.conclusion(order, reply))
                )
        except ContextExceeded:
            return await self._complete(self._composer.shortened(order))
        # More room helps a reply that was still at work, not one that rambled on after its code.
        fences = with_start(order.request.start, reply.text).count("```")
        self.ensemble.note_length(model, wanted_more=reply.finish == "length" and fences < 2)
        return order, reply


def _joined(thoughts: Reply, answer: Reply) -> Reply:
    return Reply(
        f"{thoughts.text}</think>\n{answer.text}",
        answer.finish,
        thoughts.prompt_tokens + answer.prompt_tokens,
        thoughts.reply_tokens + answer.reply_tokens,
    )
