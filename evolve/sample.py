"""A sample: one reply of a model, and what became of it."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal[
    "pending",  # its child is not evaluated yet
    "ok",  # a new, valid program
    "duplicate",
    "invalid",
    "timeout",
    "crashed",
    "no_code",
    "bad_edit",
    "syntax_error",
    "cut_off",
    "prompt_cut",
]
Style = Literal["code", "plan", "think"]


@dataclass(frozen=True)
class Sample:
    model: str
    operator: str
    style: Style
    parents: tuple[int, ...]
    island: int
    prompt: str
    reply: str
    prompt_tokens: int
    reply_tokens: int
    seconds: float
    dollars: float
    outcome: Outcome = "pending"
    error: str = ""

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens
