"""A pool of short lessons, and the operations by which a model may change it."""

import re
from collections.abc import Sequence
from typing import Any, TypedDict

_OPERATION = re.compile(
    r"""^[\W\d_]* (ADD|MODIFY|MERGE|DELETE|KEEP)\b
        ((?:[ \t,+&\[\]*]*(?:and\ )?L\d{1,9}\b)*) [ \t\]*]*
        (?:[:-]|\.?$) (.*)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_FEWEST_WORDS = 4
_LONGEST_WORD = 12  # characters, on average


class Lesson(TypedDict):
    id: str
    version: int
    text: str
    groups: list[int]
    """The groups of children that it was drawn from."""


class Lessons:
    def __init__(self, most: int, words: int) -> None:
        self._most, self._words = most, words
        self.pool: list[Lesson] = []
        self._issued = 0

    @property
    def is_full(self) -> bool:
        return len(self.pool) >= self._most

    def tidy(self, text: str) -> str | None:
        """The text as a lesson, unless it is too short or too long for one."""
        words = text.strip(' \t\r*"<>').split()
        text = " ".join(words)
        fits = _FEWEST_WORDS <= len(words) <= self._words
        return text if fits and len(text) <= _LONGEST_WORD * self._words else None

    def add(self, text: str, groups: Sequence[int]) -> Lesson:
        self._issued += 1
        self.pool.append(Lesson(id=f"L{self._issued}", version=1, text=text, groups=list(groups)))
        return self.pool[-1]

    def revise(self, reply: str, groups: Sequence[int]) -> list[dict[str, Any]] | None:
        """Apply a reply's valid operations, and return the changes. None if it has no such one."""
        changes = []
        for verb, names, text in _OPERATION.findall(reply):
            ids = list(dict.fromkeys(re.findall(r"L\d+", names.upper())))
            if change := self._apply(verb.lower(), ids, self.tidy(text), groups):
                changes.append({"operation": verb.lower(), **change})
        return [each for each in changes if each["operation"] != "keep"] if changes else None

    def state(self) -> Any:
        return [self.pool, self._issued]

    def restore(self, state: Any) -> None:
        self.pool, self._issued = state

    def _apply(
        self, verb: str, ids: Sequence[str], text: str | None, groups: Sequence[int]
    ) -> dict[str, Any] | None:
        named = [lesson for lesson in self.pool if lesson["id"] in ids]
        known = [
            each["text"].casefold() for each in self.pool if verb != "merge" or each not in named
        ]
        is_new = bool(text) and str(text).casefold() not in known
        if verb == "keep":
            return {"removed": []}
        if verb == "add":  # a model may number its addition, and that number means nothing
            if not (text and is_new) or self.is_full:
                return None
            return {"lesson": dict(self.add(text, groups)), "removed": []}
        if not named or len(named) < len(ids):
            return None
        if verb == "delete":
            return {"lesson": None, "removed": self._remove(named)}
        if not (text and is_new) or (len(named) > 1) != (verb == "merge"):
            return None
        oldest, *others = named
        sources = sorted({*groups, *(group for lesson in named for group in lesson["groups"])})
        oldest.update({"version": oldest["version"] + 1, "text": text, "groups": sources})
        return {"lesson": dict(oldest), "removed": self._remove(others)}

    def _remove(self, lessons: Sequence[Lesson]) -> list[str]:
        self.pool = [each for each in self.pool if each not in lessons]
        return [each["id"] for each in lessons]
