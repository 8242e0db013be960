"""A sample: one reply of a model, and what became of it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

MAX_REPLY_CHARS = 2**20

_TAG = r"(?:think|thinking|thought|reasoning|seed:think)"
OPENS_THOUGHT = re.compile(
    rf"(?im)^[^\S\n]*(<{_TAG}>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis)"
)
# Inside a line and next to a quote, a tag is a string in the code.
CLOSES_THOUGHT = re.compile(
    rf"(?i)(?<![\"'`])(</{_TAG}>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>"
    r"|<\|channel\|>final<\|message\|>)(?![\"']|`(?!``))"
)

Outcome = Literal[
    "pending",  # its child is not evaluated yet
    "ok",  # a new, valid program
    "gated",  # it works, but stopped at a stage's gate
    "duplicate",
    "invalid",
    "timeout",
    "crashed",
    "no_code",
    "bad_edit",
    "syntax_error",
    "cut_off",
    "prompt_cut",
    "refused",  # by a server that takes other prompts
    "answered",  # these two are of questions, which ask for no child
    "unusable",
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
    notes: Mapping[str, Any] = field(default_factory=dict)
    """What the guidance put into the prompt, or drew from the reply."""

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens


def storable(text: str) -> str:
    """Without the characters that a database refuses."""
    return text.replace("\0", "").encode(errors="replace").decode()


def missing_package(error: str) -> str | None:
    found = re.search(r"No module named '(\w+)", error)
    return found[1] if found else None


def kind_of(error: str) -> str:
    """An error without the line and the numbers that differ from one occurrence to the next."""
    message = error.partition("\n")[0].partition(", at `")[0].partition(": `")[0]
    return re.sub(r"\d+(\.\d+)?", "N", message)[:200]
