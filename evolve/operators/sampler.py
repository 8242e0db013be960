"""Asks the models, and turns their replies into children."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from random import Random

from evolve.edits import Rejection
from evolve.edits.reply import with_start
from evolve.guidance import Attempt
from evolve.models import ContextExceeded, Model, Reply
from evolve.operators.composer import Composer, Order
from evolve.population import Population
from evolve.program import Program
from evolve.sample import Sample
from evolve.source import Source


@dataclass(frozen=True)
class Delivery:
    sample: Sample
    child: Source | None


class Sampler:
    def __init__(self, composer: Composer, prompts_so_far: int) -> None:
        self._composer, self.ensemble = composer, composer.ensemble
        self._guidance = list(composer.guidance.values())
        self._group_size = max((each.group_size for each in self._guidance), default=1)
        self._rest_of_groups: list[Order] = []
        self._failures: list[Program] = []
        self._prompts = prompts_so_far
        self.hint = ""
        """The user's."""

    def order(self, population: Population, rng: Random) -> Order | None:
        """The next request, or None if no model that is worth asking has a free slot."""
        waiting = self._rest_of_groups
        index = next((i for i, o in enumerate(waiting) if self.ensemble.is_free(o.arm.model)), None)
        if index is not None:
            order = waiting.pop(index)
        elif model := self.ensemble.worth_asking(rng):
            order, *rest = self._group(self._compose(model, population, rng), rng)
            waiting += rest
        else:
            return None
        self.ensemble.occupy(order.arm.model)
        population.count_child(order.material.parents[0].id)
        return order

    async def fetch(self, order: Order) -> Delivery:
        start = time.monotonic()
        try:
            order, reply = await self._complete(order)
        finally:
            self.ensemble.vacate(order.arm.model)
        sample = replace(
            self.ensemble.sample(order.arm.model, order.request, reply, time.monotonic() - start),
            operator=order.arm.name,
            style=order.arm.style,
            parents=tuple(parent.id for parent in order.material.parents),
            island=order.island,
            notes=order.material.notes,
        )
        if reply.finish == "prompt_cut":
            return Delivery(
                replace(sample, outcome="prompt_cut", error="the server cut the prompt"), None
            )
        try:
            if reply.finish != "stop":
                cause = "repeats itself" if reply.finish == "loop" else "is too long"
                raise Rejection("cut_off", f"the reply {cause}")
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
        self._rest_of_groups = [
            order
            for order in self._rest_of_groups
            if banned.isdisjoint(parent.id for parent in order.material.parents)
        ]

    def _compose(self, model: Model, population: Population, rng: Random) -> Order:
        selection = population.select(self._prompts, rng)
        self._prompts += 1
        for guidance in self._guidance:
            selection = guidance.steer(selection)
        order = self._composer.compose(model, selection, self._failures, rng, self.hint)
        if order.material.parents[0] in self._failures:
            self._failures.remove(order.material.parents[0])
        return order

    def _group(self, order: Order, rng: Random) -> list[Order]:
        """The requests for one prompt. They differ only in the model's seed."""
        if self._group_size == 1:
            return [order]
        notes = {**order.material.notes, "group": rng.getrandbits(48)}
        order = replace(order, material=replace(order.material, notes=notes))
        return [
            replace(order, request=replace(order.request, seed=rng.getrandbits(31)))
            for _ in range(self._group_size)
        ]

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
