"""Finds the answer in a reply, and the code in the answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from evolve.edits.text import join, margin, shift, split
from evolve.sample import CLOSES_THOUGHT, OPENS_THOUGHT
from evolve.source import tabs_to_spaces

_FENCE = re.compile(r"(?P<lead>.*?)(?P<ticks>`{3,}|~{3,})[ \t]*(?P<info>[\w+#.:/-]*)[^`]{0,80}")
_NOT_CODE = {"bash", "sh", "shell", "console", "output", "plaintext", "text", "txt"}


def answer_in(reply: str) -> str | None:
    """The reply without its reasoning, or None if the reasoning never ends."""
    text = tabs_to_spaces(re.sub(r"\r\n?", "\n", reply).replace("\0", ""))
    parts = CLOSES_THOUGHT.split(text)
    if len(parts) > 1 and not parts[-1].strip():  # the thought may come after the answer
        return OPENS_THOUGHT.split(text)[0] if OPENS_THOUGHT.search(text) else ""
    return None if OPENS_THOUGHT.search(parts[-1]) else parts[-1]


@dataclass(frozen=True)
class Fence:
    code: str
    language: str
    lead: str
    """The last line of prose before it."""
    closed: bool

    @property
    def is_code(self) -> bool:
        return self.language not in _NOT_CODE


def fences_in(answer: str, *, nested: bool = False) -> list[Fence]:
    """With `nested`, a fence that names its language may stand inside another."""
    fences = []
    lines = iter(split(answer))
    lead = ""
    for line in lines:
        opening = _FENCE.fullmatch(line.rstrip()) if "```" in line or "~~~" in line else None
        if not opening or "`" in opening["lead"][-1:] or opening["ticks"] in opening["lead"]:
            lead = line.strip() or lead
            continue
        body, closed = _fenced(lines, opening["ticks"], nested)
        if not opening["lead"].strip():  # a fence in a list is indented as a whole
            body = shift(body, -min(len(opening["lead"]), margin(body)))
        lead = opening["lead"].strip() or lead
        fences.append(Fence(join(body), opening["info"].lower(), lead, closed))
        lead = ""
    return fences


def _fenced(lines: Iterator[str], fence: str, nested: bool) -> tuple[list[str], bool]:
    """The lines up to the closing fence, and whether there is one."""
    body: list[str] = []
    depth = 0
    for line in lines:
        before, ticks, after = line.rpartition(fence)
        if ticks and not after.strip() and not before.endswith(("'", '"')):
            if not depth:
                return [*body, *([before] if before.strip("` ") else [])], True
            depth -= 1
        depth += nested and bool(ticks) and not before.strip() and after.strip().isalnum()
        body.append(line)
    return body, False


def with_start(start: str, reply: str) -> str:
    """A reply together with the start that was written for it, unless the server echoed that."""
    if start.startswith("```"):
        # A fence that names a language opens a listing, so any before it must have been closed.
        fences = re.split(r"```\w", reply)[0].count("```")
        closes_it = fences % 2 == 1 and not reply.lstrip().startswith("```")
        continues = closes_it or reply.startswith((")", ":"))
    elif not start.startswith("<<<"):
        continues = not reply.lstrip().startswith((start, "```", "<", "def "))
    else:
        continues = "=======" in reply and "SEARCH" not in reply.partition("=======")[0]
    return start + reply if continues else reply
