"""Turns a selection into a request, and a model's reply into a child."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from evolve.edits import Reader, Rejection, interface
from evolve.edits.reply import with_start
from evolve.errors import UsageError
from evolve.guidance import Guidance
from evolve.models import ContextExceeded, Model, Reply, Request
from evolve.models.tokens import CHAT_OVERHEAD
from evolve.operators.ensemble import Arm, Ensemble
from evolve.operators.prompts import Material, Prompts
from evolve.population import Selection
from evolve.program import Program
from evolve.sample import Sample
from evolve.source import Source
from evolve.task import EVALUATOR, Task

_PLAN_TOKENS = 150
_SMALLEST_EDIT = 128
_LONGEST_EDIT = 1500


@dataclass(frozen=True)
class Order:
    """A request, and what it takes to read the reply."""

    arm: Arm
    material: Material
    request: Request
    reader: Reader
    island: int


@dataclass(frozen=True)
class Delivery:
    sample: Sample
    child: Source | None


class Sampler:
    def __init__(
        self,
        task: Task,
        seed: Program,
        ensemble: Ensemble,
        guidance: Mapping[str, Guidance],
        lookup: Callable[[int], Program],
    ) -> None:
        self.ensemble, self.guidance = ensemble, guidance
        self._seed, self._lookup = seed, lookup
        self._prompts = Prompts(task, seed.result.calls)
        self._needed = interface(task.seed, task.files[EVALUATOR].decode(errors="replace"))
        self._objectives = task.objectives
        self._elites_shown = task.config.prompt.elites
        self._failures: list[Program] = []

    def check(self) -> None:
        """Refuse a model whose context cannot hold even the seed."""
        for model in self.ensemble.models:
            self._from_seed(model, island=0)

    def order(self, selection: Selection, rng: Random) -> Order | None:
        """The next request, or None if no model that is worth asking has a free slot."""
        model = self.ensemble.worth_asking(rng)
        if not model:
            return None
        order = self._first_that_fits(model, selection, rng)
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
        for guidance in self.guidance.values():
            guidance.observe(sample, child)
        # A repair gets one turn: a second would start from a program that failed twice.
        if child and not child.result.ok and self._lookup(child.parents[0]).result.ok:
            self._failures = [*self._failures[-3:], child]

    def _first_that_fits(self, model: Model, selection: Selection, rng: Random) -> Order:
        arms = self.ensemble.ranked(model, rng)
        rank = self._objectives.rank
        advice = [(each.template, each.advise()) for each in self.guidance.values()]
        for parent in (selection.parent, *selection.elites, self._seed):
            # What scores below the seed teaches too little to be worth its tokens.
            others = [
                e for e in selection.elites if e is not parent and rank(e) >= rank(self._seed)
            ]
            for arm in arms:
                if parents := arm.operator.parents(Selection(parent, others), self._failures):
                    material = replace(self._material(arm, parents, others, rng), advice=advice)
                    island = selection.island if parents[0].result.ok else parents[0].island
                    if order := self._fit(arm, material, island):
                        return order
        raise self._too_long(model, self._seed)

    def _from_seed(self, model: Model, island: int) -> Order:
        return self._first_that_fits(model, Selection(self._seed, [], island), Random(0))

    def _material(
        self, arm: Arm, parents: Sequence[Program], elites: Sequence[Program], rng: Random
    ) -> Material:
        parent = parents[0]
        return Material(
            arm.operator.template,
            arm.style,
            parents,
            target=rng.randrange(len(parent.source.blocks)),
            variant=rng.getrandbits(31),
            elites=[elite for elite in elites if elite not in parents][: self._elites_shown],
            grandparent=self._lookup(parent.parents[0]) if parent.parents else None,
        )

    def _fit(self, arm: Arm, material: Material, island: int) -> Order | None:
        model, source = arm.model, material.parents[0].source
        thinking = model.settings.thinking_tokens if arm.style == "think" else 0
        least, most = self._reply_size(arm, source)
        reader = Reader(source, self._needed, material.target)
        start = self._prompts.start(material, edits=arm.operator.writes_edits) * model.can_continue
        for shorter in material.ever_shorter():
            system = self._prompts.system(
                shorter, no_think=model.switched_by_prompt and not thinking
            )
            user = self._prompts.user(shorter)
            room = model.context - model.count_tokens(system + user) - CHAT_OVERHEAD
            if room >= min(most, 2 * least) or (room >= least and not shorter.show_frozen):
                request = Request(
                    system,
                    user,
                    min(most, room),
                    material.variant,
                    self.ensemble.temperature(model),
                    start,
                    thinking,
                    partial(_is_complete, reader, start),
                )
                return Order(arm, shorter, request, reader, island)
        return None

    def _reply_size(self, arm: Arm, source: Source) -> tuple[int, int]:
        """The fewest tokens that a reply needs, and the most that it may have."""
        model = arm.model
        blocks = model.count_tokens("".join(block.body for block in source.blocks))
        least, most = blocks + 64, 2 * blocks + 256
        if arm.operator.writes_edits:
            least, most = _SMALLEST_EDIT, min(most, _LONGEST_EDIT)
        talk = _PLAN_TOKENS if arm.style == "plan" else 0
        if arm.style == "think" or model.thinking == "always":
            talk += model.settings.thinking_tokens
        return least + talk * (arm.style != "code"), int(
            (most + talk) * self.ensemble.stretch(model)
        )

    async def _complete(self, order: Order) -> tuple[Order, Reply]:
        model = order.arm.model
        try:
            reply = await model.complete(order.request)
            if reply.finish == "thinking":
                reply = await self._conclude(order, reply)
        except ContextExceeded:
            shorter = self._fit(order.arm, order.material, order.island)
            return await self._complete(shorter or self._from_seed(model, order.island))
        # More room helps a reply that was still at work, not one that rambled on after its code.
        wanted_more = (
            reply.finish == "length"
            and with_start(order.request.start, reply.text).count("```") < 2
        )
        self.ensemble.note_length(model, wanted_more)
        return order, reply

    async def _conclude(self, order: Order, thoughts: Reply) -> Reply:
        """The thinking has used its budget: hand it back, and ask for the code."""
        model, request = order.arm.model, order.request
        notes = thoughts.text.partition(">")[2].strip()
        reply = await model.complete(
            replace(
                request,
                system=self._prompts.system(order.material, no_think=model.switched_by_prompt),
                user=self._prompts.render("conclude.j2", request=request.user, notes=notes),
                max_tokens=max(_SMALLEST_EDIT, request.max_tokens - thoughts.reply_tokens - 32),
                thinking_tokens=0,
            )
        )
        return Reply(
            f"{thoughts.text}</think>\n{reply.text}",
            reply.finish,
            thoughts.prompt_tokens + reply.prompt_tokens,
            thoughts.reply_tokens + reply.reply_tokens,
        )

    def _too_long(self, model: Model, parent: Program) -> UsageError:
        tokens = model.count_tokens("".join(block.body for block in parent.source.blocks))
        return UsageError(
            f"The program's blocks (about {tokens} tokens), the description and a reply do not fit "
            f"the context of {model.name} ({model.context} tokens). "
            "Load the model with a larger context, or mark smaller EVOLVE blocks."
        )


def _is_complete(reader: Reader, start: str, text: str) -> bool:
    whole = with_start(start, text)
    return reader.is_complete(whole, was_started=whole != text)
