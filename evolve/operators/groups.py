"""Several children of one prompt, which guidance can then compare."""

from dataclasses import replace
from random import Random
from typing import Any

from evolve.models import Request
from evolve.operators.composer import Composer, Order
from evolve.operators.ensemble import Arm, model_operator
from evolve.operators.prompts import Material


class Groups:
    """The requests of a group differ only in their seeds. Each is kept until it has its reply."""

    def __init__(self, composer: Composer) -> None:
        self._composer, self._ensemble = composer, composer.ensemble
        self._size = max((each.group_size for each in composer.guidance.values()), default=1)
        self._open: list[tuple[Order, list[int]]] = []  # each with the seeds that await a reply
        self._sent: set[int] = set()

    def begin(self, order: Order, rng: Random) -> Order:
        """Returns the first request for this prompt."""
        if self._size == 1:
            return order
        notes = {**order.material.notes, "group": rng.getrandbits(48)}
        order = replace(order, material=replace(order.material, notes=notes))
        self._open.append((order, seeds := rng.sample(range(2**31), self._size)))
        return self._send(order, seeds[0])

    def next(self) -> Order | None:
        """A request that is yet to be sent, to a model that has a free slot."""
        for order, seeds in self._open:
            unsent = [seed for seed in seeds if seed not in self._sent]
            if unsent and self._ensemble.is_free(order.arm.model):
                return self._send(order, unsent[0])
        return None

    def answered(self, order: Order) -> None:
        done = order.request.seed
        self._sent.discard(done)
        left = ((each, [seed for seed in seeds if seed != done]) for each, seeds in self._open)
        self._open = [(each, seeds) for each, seeds in left if seeds]

    def forget(self, banned: set[int]) -> None:
        self._open = [
            (order, seeds)
            for order, seeds in self._open
            if banned.isdisjoint(parent.id for parent in order.material.parents)
        ]

    def state(self) -> Any:
        return [{**self._stored(order), "seeds": seeds} for order, seeds in self._open]

    def restore(self, state: Any) -> None:
        self._open = [
            (self._revived(each), each["seeds"]) for each in state if self._ensemble.models
        ]

    def _send(self, order: Order, seed: int) -> Order:
        self._sent.add(seed)
        return replace(order, request=replace(order.request, seed=seed))

    def _stored(self, order: Order) -> dict[str, Any]:
        arm, material = order.arm, order.material
        return {
            "arm": [self._ensemble.label(arm.model), arm.name, arm.style],
            "parents": [parent.id for parent in material.parents],
            "material": {
                k: getattr(material, k) for k in ("target", "variant", "opening", "notes")
            },
            "request": {k: v for k, v in vars(order.request).items() if k != "is_complete"},
            "island": order.island,
        }

    def _revived(self, stored: Any) -> Order:
        (label, name, style), models = stored["arm"], self._ensemble.models
        model = next((each for each in models if self._ensemble.label(each) == label), models[0])
        arm = Arm(model, name, model_operator(name), style)
        parents = list(map(self._composer.lookup, stored["parents"]))
        material = Material(arm.operator.template, style, parents, **stored["material"])
        return self._composer.order(arm, material, Request(**stored["request"]), stored["island"])
