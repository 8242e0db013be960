"""Turns a selection into a request that fits its model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any

from evolve.edits import Reader, interface
from evolve.edits.reply import with_start
from evolve.errors import UsageError
from evolve.guidance import Guidance, Question
from evolve.models import Model, Reply, Request
from evolve.models.model import room_after
from evolve.operators.by_model import Rewrite
from evolve.operators.ensemble import Arm, Ensemble
from evolve.operators.given import context_for
from evolve.operators.prompts import Background, Material, Prompts
from evolve.population import Selection
from evolve.program import SEED_ID, Program
from evolve.source import Source
from evolve.task import Task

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


class Composer:
    def __init__(
        self,
        task: Task,
        calls: Mapping[str, Any],
        ensemble: Ensemble,
        guidance: Mapping[str, Guidance],
        lookup: Callable[[int], Program],
        *,
        for_speed: bool,
    ) -> None:
        self.ensemble, self.guidance, self.lookup = ensemble, guidance, lookup
        self._seed = lookup(SEED_ID)
        plugins = [*guidance.values(), *ensemble.operators.values()]
        self._prompts = Prompts(task, calls, plugins, for_speed=for_speed)
        # Where only the code says what the answers are, the model has to see all of it.
        self._may_hide_code = bool(task.description) and not (for_speed or task.project)
        self._context = {model: context_for(model, task) for model in ensemble.models}
        self._needed = interface(task.seed, task.evaluator)
        self.rewrites = 0
        self._rank = task.objectives.rank
        self._elites_shown = task.config.prompt.elites

    def compose(
        self,
        model: Model,
        selection: Selection,
        failures: Sequence[Program],
        rng: Random,
        hint: str = "",
    ) -> Order:
        """The most promising request that fits, with another parent if this one is too long."""
        arms = self.ensemble.ranked(model, rng, selection.operator)
        arms.append(Arm(model, "rewrite", Rewrite(), "code"))
        advice = [(g.template, g.advise(selection.parent, rng)) for g in self.guidance.values()]
        # What scores below the seed teaches too little to be worth its tokens.
        elites = [each for each in selection.elites if self._rank(each) >= self._rank(self._seed)]
        for parent in (selection.parent, *selection.elites, self._seed):
            others = [elite for elite in elites if elite is not parent]
            for arm in arms:
                parents = arm.operator.parents(Selection(parent, others), failures)
                if parents and (material := self._material(arm, parents, others, rng)):
                    island = selection.island if parents[0].result.ok else parents[0].island
                    if order := self._fit(arm, material.advised(advice, hint), island):
                        return order
        raise self._too_long(model)

    def order(self, arm: Arm, material: Material, request: Request, island: int) -> Order:
        reader = Reader(material.parents[0].source, self._needed, material.target)
        request = replace(request, is_complete=partial(_is_complete, reader, request.start))
        return Order(arm, material, request, reader, island)

    def from_seed(self, model: Model, island: int = 0) -> Order:
        """Raises `UsageError` if the model's context cannot hold even the seed."""
        return self.compose(model, Selection(self._seed, [], island), [], Random(0))

    def shortened(self, order: Order) -> Order:
        """The order again, for a context that has turned out smaller."""
        again = self._fit(order.arm, order.material, order.island)
        return again or self.from_seed(order.arm.model, order.island)

    def conclusion(self, order: Order, thoughts: Reply) -> Request:
        """Hands back thinking that has used its budget, and asks for the code."""
        request, notes = order.request, thoughts.text.partition(">")[2].strip()
        return replace(
            request,
            system=self._prompts.system(
                order.material.background, no_think=order.arm.model.switched_by_prompt
            ),
            user=self._prompts.render("conclude.j2", request=request.user, notes=notes),
            max_tokens=max(_SMALLEST_EDIT, request.max_tokens - thoughts.reply_tokens - 32),
            thinking_tokens=0,
        )

    def inquiry(self, model: Model, question: Question, rng: Random) -> Request | None:
        """The request for a question, or None if that does not fit."""
        user = self._prompts.render(f"{question.purpose}.j2", **question.values)
        start = question.start * model.can_continue
        most = question.max_tokens + model.settings.thinking_tokens * (model.thinking == "always")
        # The children's system prompt, which the server has cached.
        for background in (Background(self._context[model]), Background(show_frozen=False)):
            system = self._prompts.system(background, no_think=model.switched_by_prompt)
            if room_after(model, system + user) >= most:
                temperature = self.ensemble.temperature(model)
                request = Request(system, user, most, rng.getrandbits(31), temperature, start)
                return replace(request, is_complete=partial(_is_answered, question, start))
        return None

    def _material(
        self, arm: Arm, parents: Sequence[Program], elites: Sequence[Program], rng: Random
    ) -> Material | None:
        parent, blocks = parents[0], parents[0].source.blocks
        # In turn, so that a short run reaches every block.
        target = rng.choice(self._blocks_to_mend(parent) or [(self.rewrites + 1) % len(blocks)])
        can_open = self._may_hide_code and arm.model.can_continue and arm.style == "code"
        openings = [o for o in arm.operator.openings(blocks[target].body) if can_open or not o]
        if not openings:
            return None
        self.rewrites += not arm.operator.writes_edits
        return Material(
            arm.operator.template,
            arm.style,
            parents,
            target,
            variant=rng.getrandbits(31),
            opening=rng.choice(openings),
            background=Background(self._context[arm.model]),
            elites=[elite for elite in elites if elite not in parents][: self._elites_shown],
            grandparent=self.lookup(parent.parents[0]) if parent.parents else None,
        )

    def _blocks_to_mend(self, parent: Program) -> list[int]:
        """Those in which a failed program differs from its own parent."""
        if parent.result.ok:
            return []
        pairs = zip(parent.source.blocks, self.lookup(parent.parents[0]).source.blocks, strict=True)
        return [index for index, (new, old) in enumerate(pairs) if new.body != old.body]

    def _fit(self, arm: Arm, material: Material, island: int) -> Order | None:
        model, source = arm.model, material.parents[0].source
        thinking = model.settings.thinking_tokens if arm.style == "think" else 0
        least, most = self._reply_size(arm, source)
        start = self._prompts.start(material, edits=arm.operator.writes_edits) * model.can_continue
        for shorter in material.ever_shorter():
            system = self._prompts.system(
                shorter.background, no_think=model.switched_by_prompt and not thinking
            )
            user = self._prompts.user(shorter)
            room = room_after(model, system + user)
            if room >= min(most, 2 * least) or (
                room >= least and not shorter.background.show_frozen
            ):
                request = Request(
                    system,
                    user,
                    min(most, room),
                    material.variant,
                    self.ensemble.temperature(model),
                    start,
                    thinking,
                )
                return self.order(arm, shorter, request, island)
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
        least += talk if arm.style != "code" else 0
        return least, int((most + talk) * self.ensemble.stretch(model))

    def _too_long(self, model: Model) -> UsageError:
        tokens = model.count_tokens("".join(block.body for block in self._seed.source.blocks))
        return UsageError(
            f"The program's blocks (about {tokens} tokens), the description and a reply do not fit "
            f"the context of {model.name} ({model.context} tokens). "
            "Load the model with a larger context, or mark smaller EVOLVE blocks."
        )


def _is_complete(reader: Reader, start: str, text: str) -> bool:
    whole = with_start(start, text)
    return reader.is_complete(whole, was_started=whole != text)


def _is_answered(question: Question, start: str, text: str) -> bool:
    return bool(question.answer_within(with_start(start, text)))
