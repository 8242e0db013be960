"""Asks the models, and turns their replies into children."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from random import Random

from evolve.edits import Rejection
from evolve.edits.reply import with_start
from evolve.models import ContextExceeded, Reply
from evolve.operators.composer import Composer, Order
from evolve.population import Selection
from evolve.program import Program
from evolve.sample import Sample
from evolve.source import Source


@dataclass(frozen=True)
class Delivery:
    sample: Sample
    child: Source | None


class Sampler:
    def __init__(self, composer: Composer) -> None:
        self._composer, self.ensemble = composer, composer.ensemble
        self._failures: list[Program] = []

    def order(self, selection: Selection, rng: Random) -> Order | None:
        """The next request, or None if no model that is worth asking has a free slot."""
        model = self.ensemble.worth_asking(rng)
        if not model:
            return None
        order = self._composer.compose(model, selection, self._failures, rng)
        if order.material.parents[0] in self._failures:
            self._failures.remove(order.material.parents[0])
        self.ensemble.occupy(order.arm.model)
        return order

    async def fetch(self, order: Order) -> Delivery:
        start = time.monotonic()
        try:
            order, reply = await self._complete(order)
        finally:
            self.ensemble.vacate(order.arm.model)
        arm, request, prices = order.arm, order.request, order.arm.model.settings
        cost = reply.prompt_tokens * prices.input_price + reply.reply_tokens * prices.output_price
        sample = Sample(
            self.ensemble.label(arm.model),
            arm.name,
            arm.style,
            tuple(parent.id for parent in order.material.parents),
            order.island,
            f"{request.system}\n\n{request.user}",
            with_start(request.start, reply.text),
            reply.prompt_tokens,
            reply.reply_tokens,
            time.monotonic() - start,
            cost / 1e6,
        )
        if reply.finish == "prompt_cut":
            return Delivery(
                replace(sample, outcome="prompt_cut", error="the server cut the prompt"), None
            )
        try:
            if reply.finish != "stop":
                cause = "repeats itself" if reply.finish == "loop" else "is too long"
                raise Rejection("cut_off", f"the reply {cause}")
            return Delivery(sample, order.reader.child(sample.reply))
        except Rejection as rejection:
            return Delivery(replace(sample, outcome=rejection.fault, error=str(rejection)), None)

    def learn(self, sample: Sample, child: Program | None, gain: float) -> None:
        self.ensemble.learn(sample, gain)
        for guidance in self._composer.guidance.values():
            guidance.observe(sample, child)
        # A repair gets one turn: a second would start from a program that failed twice.
        if child and not child.result.ok and self._composer.lookup(child.parents[0]).result.ok:
            self._failures = [*self._failures[-3:], child]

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
