"""The contract of a guidance module."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, Protocol

from evolve.population import Selection
from evolve.program import Program
from evolve.sample import Sample

_SENTENCE = re.compile(r"\w.*?(\n|(?<!e\.g)(?<!i\.e)(?<!vs)[.!?] )")

Notes = Mapping[str, Any]
"""JSON data that is stored with a sample."""


@dataclass(frozen=True)
class Advice:
    items: Sequence[Any] = ()
    """What the prompt should say. The module's template gets them as `items`."""
    notes: Notes = field(default_factory=dict)
    """They come back in the sample that this advice was given for."""


@dataclass(frozen=True)
class Attempt:
    """A request for a child, and what came of it."""

    sample: Sample
    parent: Program
    child: Program | None
    """None if the reply held no new program."""
    gain: float
    """1 for a new best, 0.5 for beating the parent, less if merely valid, and 0 for a failure."""


@dataclass(frozen=True)
class Question:
    """A request to a model that is not for a child. It counts as a sample."""

    purpose: str
    """Names the sample's operator, and with `.j2` its template."""
    values: Mapping[str, Any]
    """For the template."""
    max_tokens: int
    start: str = ""
    """The reply's first words, where the server allows that."""
    about: tuple[int, ...] = ()
    """The programs that it concerns."""
    sentences: int = 1
    """A reply that begins with `start` is ended after this many, or as many lines."""

    def answer_within(self, reply: str) -> str | None:
        """The part of a reply that answers, once that is complete."""
        ends = list(_SENTENCE.finditer(reply, len(self.start)))
        is_complete = self.start and reply.startswith(self.start) and len(ends) >= self.sentences
        return reply[: ends[self.sentences - 1].end()] if is_complete else None


class Guidance(Protocol):
    """Made as `Guidance(config)`. Subclass it, and override what you need.

    A folder `prompts` beside the subclass's module holds its templates.
    """

    template: str = "advice.j2"
    group_size: int = 1
    """Children to ask for with each prompt. Their samples' notes have the same `group`."""

    def steer(self, selection: Selection) -> Selection:
        """Change the next request's parent, examples or operator."""
        return selection

    def advise(self, parent: Program, rng: Random) -> Advice:
        return Advice()

    def observe(self, attempt: Attempt) -> None:
        """Called once for each request for a child, when its outcome is known."""

    def question(self) -> Question | None:
        """What it would like to ask. It is not called again until that has been answered."""
        return None

    def answer(self, question: Question, reply: str) -> Notes | None:
        """Take a reply, without its reasoning. Returns None if it is of no use."""
        return None

    def state(self) -> Any:
        """JSON data, which is stored with each outcome and answer."""
        return None

    def restore(self, state: Any) -> None: ...
