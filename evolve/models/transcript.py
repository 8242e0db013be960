"""A reply as it streams in, and the moment to stop reading it."""

import zlib

from evolve.models.model import Finish, Request
from evolve.models.tokens import estimate_tokens
from evolve.sample import CLOSES_THOUGHT, MAX_REPLY_CHARS, OPENS_THOUGHT

_GRACE = 2  # pieces past the code: a reply that ends there anyway reports its exact tokens
_CHECKED_CHARS = 2**15
_LOOP_WINDOW = 1500


class Transcript:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._reasoning = self._content = ""
        self._pieces = 0
        self._complete_at: int | None = None
        self.finish: Finish | None = None
        """Set when there is no use in reading on."""

    @property
    def text(self) -> str:
        if not self._reasoning:
            return self._content
        return f"<think>{self._reasoning}" + (f"</think>\n{self._content}" if self._content else "")

    @property
    def thought(self) -> bool:
        """Whether it has reasoning; an empty pair of tags is none."""
        before, *after = CLOSES_THOUGHT.split(self.text.lstrip())
        opening = OPENS_THOUGHT.match(before)
        return bool((after or opening) and before[opening.end() if opening else 0 :].strip())

    @property
    def tokens(self) -> int:
        """For a server that reports none. Most send one token a piece."""
        estimate = estimate_tokens(self.text)
        return self._pieces if self._pieces > estimate / 3 else estimate

    def add(self, content: str, reasoning: str = "") -> None:
        if not (content or reasoning):
            return
        self._pieces += 1
        self._content += content
        self._reasoning += reasoning
        size = len(self._content) + len(self._reasoning)
        if size > MAX_REPLY_CHARS:
            self._reasoning = self._reasoning[:MAX_REPLY_CHARS]
            self._content = self._content[: MAX_REPLY_CHARS - len(self._reasoning)]
            self.finish = "length"
        elif self._complete_at is not None:
            if self._pieces >= self._complete_at + _GRACE:
                self._complete_at = None  # another listing may have begun since
                self.finish = "stop" if self._is_complete(size) else None
        elif "`" in content and "```" in self._content[-len(content) - 2 :]:
            if self._is_complete(size):
                self._complete_at = self._pieces
        elif self._pieces % 16 == 0:
            self.finish = "stop" if self._is_complete(size) else self._runaway()

    def _is_complete(self, size: int) -> bool:
        """Each check reads the whole text, so a very long reply is left to end by itself."""
        return size < _CHECKED_CHARS and self._request.is_complete(self.text)

    def _runaway(self) -> Finish | None:
        text = self.text
        thinks = OPENS_THOUGHT.match(text.lstrip()) and not CLOSES_THOUGHT.search(text)
        if thinks and 0 < self._request.thinking_tokens <= self.tokens:
            return "thinking"
        tail = text[-_LOOP_WINDOW:].encode(errors="replace")
        repeats = len(tail) >= _LOOP_WINDOW and len(zlib.compress(tail)) < _LOOP_WINDOW / 14
        return "loop" if repeats else None
