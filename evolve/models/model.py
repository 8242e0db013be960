"""The contract of a model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from evolve import config
from evolve.models.tokens import CHAT_OVERHEAD
from evolve.sample import Sample

EMBEDDED = "embedded"
"""Stands in the place of a URL for a model that runs in this process."""
LOOPBACK = ("127.0.0.1", "localhost", "::1")

Finish = Literal["stop", "length", "loop", "thinking", "prompt_cut", "refused"]
Thinking = Literal["never", "on_request", "always"]


@dataclass(frozen=True)
class Request:
    system: str
    user: str
    max_tokens: int
    seed: int
    temperature: float
    start: str = ""
    """The first words of the reply, for a model that `can_continue`."""
    thinking_tokens: int = 0
    """With 0 the model is asked not to think. Past any other number, its reply is ended."""
    is_complete: Callable[[str], bool] = lambda _: False


@dataclass(frozen=True)
class Reply:
    text: str
    """Without the request's `start`. Reasoning is in it, between think tags."""
    finish: Finish
    prompt_tokens: int
    reply_tokens: int


class ContextExceeded(Exception):
    """The prompt was too long. The model's `context` now says what fits."""


class Model(Protocol):
    name: str
    settings: config.Model
    """What connects to this model again."""
    slots: int
    """Requests at once, which the models at one URL share."""
    context: int
    can_continue: bool
    thinking: Thinking
    switched_by_prompt: bool
    """Whether only a word in the prompt can stop its thinking."""

    @property
    def outage(self) -> str | None:
        """Why its requests wait, if they have done so for long."""

    def count_tokens(self, text: str) -> int:
        """No fewer than the text really has."""

    async def complete(self, request: Request) -> Reply:
        """Waits out a passing fault. Raises `EvolveError` for one that will not pass."""

    async def close(self) -> None: ...


def room_after(model: Model, prompt: str) -> int:
    """The tokens of its context that are left for a reply."""
    return model.context - model.count_tokens(prompt) - CHAT_OVERHEAD


def sample_of(model: Model, request: Request, reply: Reply, seconds: float) -> Sample:
    """An exchange with what it cost. The caller fills in what it was for."""
    prices = model.settings
    cost = reply.prompt_tokens * prices.input_price + reply.reply_tokens * prices.output_price
    return Sample(
        model=model.name,
        operator="",
        style="code",
        parents=(),
        island=0,
        prompt=f"{request.system}\n\n{request.user}",
        reply=reply.text,
        prompt_tokens=reply.prompt_tokens,
        reply_tokens=reply.reply_tokens,
        seconds=seconds,
        dollars=cost / 1e6,
    )
