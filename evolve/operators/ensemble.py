"""The run's models: which to ask, for what, and in which style."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from typing import Any

from evolve.edits.reply import with_start
from evolve.models import Model, Reply, Request
from evolve.models.model import sample_of
from evolve.operators.bandit import Bandit
from evolve.operators.by_model import ModelOperator
from evolve.resources import plugin
from evolve.sample import Sample, Style

# Talk costs tokens for certain, so it has to earn its turns.
_OPTIMISM: dict[Style, float] = {"code": 1.0, "plan": 0.25, "think": 0.05}
_THINKING_STARTS_AFTER = 10  # samples; one such reply costs as much as all of these
_WORTH_A_SLOT = 0.4  # of the best model's draw; a lesser model would waste the budget of samples
_SMALL_BLOCKS = 1000  # characters
_MOST_STRETCH = 8.0
_COLDEST, _FIRST_TEMPERATURE, _HOTTEST = 0.4, 0.7, 1.3


@dataclass(frozen=True)
class Arm:
    model: Model
    name: str
    operator: ModelOperator
    style: Style


class Ensemble:
    def __init__(
        self,
        models: Sequence[Model],
        operators: Mapping[str, ModelOperator],
        styles: Sequence[Style],
        *,
        timed: bool,
        size: int,
    ) -> None:
        """Cost is money if every model has a price, else time if `timed`, else tokens.

        `size` is that of the blocks: an edit is no shorter than a rewrite of a small one.
        """
        self.models, self.operators, self._styles = models, operators, styles
        self._priced = all(model.settings.has_price for model in models)
        self._timed = timed
        self._expects_edits = size > _SMALL_BLOCKS
        self._bandits = self._by_model, self._by_operator, self._by_style = (
            Bandit(),
            Bandit(),
            Bandit(),
        )
        self._stretch: dict[str, float] = {}
        self._temperature: dict[str, float] = {}
        self._samples = 0
        self._busy: Counter[str | None] = Counter()

    @property
    def slots(self) -> int:
        return total_slots(self.models)

    def label(self, model: Model) -> str:
        has_twin = sum(other.name == model.name for other in self.models) > 1
        return f"{model.name}@{model.settings.url}" if has_twin else model.name

    def ranked(self, model: Model, rng: Random, first: str | None) -> list[Arm]:
        """What a model can be asked for: any operator named first, then by the bandits' draw."""
        label, styles = self.label(model), self._ranked_styles(model, rng)
        draws = {
            name: self._by_operator.draw(
                f"{label} {name}", rng, 1.0 if operator.writes_edits == self._expects_edits else 0.4
            )
            for name, operator in self.operators.items()
        }
        names = sorted(draws, key=draws.__getitem__, reverse=True)
        operators = {first: model_operator(first)} if first else {}
        operators |= {name: self.operators[name] for name in names}
        return [
            Arm(model, name, operator, style)
            for name, operator in operators.items()
            for style in ([operator.style] if operator.style in styles else styles)
        ]

    def worth_asking(self, rng: Random) -> Model | None:
        """The most promising model with a free slot, unless a busy one promises far more."""
        draws = {model: self._by_model.draw(self.label(model), rng) for model in self.models}
        model = max(filter(self.is_free, self.models), key=draws.__getitem__, default=None)
        return model if model and draws[model] >= _WORTH_A_SLOT * max(draws.values()) else None

    def is_free(self, model: Model) -> bool:
        return self._busy[model.settings.url] < model.slots

    def occupy(self, model: Model) -> None:
        self._busy[model.settings.url] += 1

    def vacate(self, model: Model) -> None:
        self._busy[model.settings.url] -= 1

    def sample(self, model: Model, request: Request, reply: Reply, seconds: float) -> Sample:
        """An exchange with what it cost. The caller fills in what it was for."""
        sample = sample_of(model, request, reply, seconds)
        return replace(sample, model=self.label(model), reply=with_start(request.start, reply.text))

    def learn(self, sample: Sample, gain: float) -> None:
        tokens = sample.reply_tokens + sample.prompt_tokens / 4
        cost = sample.dollars if self._priced else sample.seconds if self._timed else tokens
        self._by_model.learn(sample.model, gain, cost)
        self._by_operator.learn(f"{sample.model} {sample.operator}", gain, cost)
        self._by_style.learn(f"{sample.model} {sample.style}", gain, cost)
        self._samples += 1
        # A model that repeats itself is too cold, and one that makes mistakes too hot.
        step = {"ok": 0.0, "duplicate": 0.08}.get(sample.outcome, -0.04)
        temperature = self._temperature.get(sample.model, _FIRST_TEMPERATURE) + step
        self._temperature[sample.model] = round(min(max(temperature, _COLDEST), _HOTTEST), 2)

    def temperature(self, model: Model) -> float:
        if model.settings.temperature is not None:
            return model.settings.temperature
        return self._temperature.get(self.label(model), _FIRST_TEMPERATURE)

    def stretch(self, model: Model) -> float:
        """By how much this model's replies have needed more room than the block suggests."""
        return self._stretch.get(self.label(model), 1.0)

    def note_length(self, model: Model, wanted_more: bool) -> None:
        stretch = self.stretch(model) * (1.5 if wanted_more else 0.95)
        self._stretch[self.label(model)] = min(max(stretch, 1.0), _MOST_STRETCH)

    def state(self) -> Any:
        bandits = [bandit.state() for bandit in self._bandits]
        return [bandits, self._stretch, self._temperature, self._samples]

    def restore(self, state: Any) -> None:
        bandits, self._stretch, self._temperature, self._samples = state
        for bandit, learned in zip(self._bandits, bandits, strict=True):
            bandit.restore(learned)

    def _ranked_styles(self, model: Model, rng: Random) -> list[Style]:
        styles = list(self._styles)
        can_think = model.thinking == "on_request" and model.settings.thinking_tokens
        if not can_think or (self._samples < _THINKING_STARTS_AFTER and len(styles) > 1):
            styles = [style for style in styles if style != "think"] or ["code"]
        label = self.label(model)
        return sorted(styles, key=lambda s: -self._by_style.draw(f"{label} {s}", rng, _OPTIMISM[s]))


@cache
def model_operator(name: str) -> ModelOperator:
    operator: ModelOperator = plugin("model_operators", name)()
    return operator


def total_slots(models: Sequence[Model]) -> int:
    """The models at one URL share its slots."""
    return sum({model.settings.url: model.slots for model in models}.values())
