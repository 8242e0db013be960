"""Programs that are plain text, such as prompts."""

import re
from pathlib import PurePath

from evolve.edits.text import join, split, trim

_SUFFIXES = {"", ".txt", ".md", ".rst", ".prompt", ".j2", ".jinja"}
_IDEA = re.compile(r"(?is)\W*idea:.*?(\n\s*\n|\Z)")
_INTRODUCTION = re.compile(
    r"(?i)\W*+((sure|certainly|okay)\b.*"
    r"|.*\b(new|better|improved|revised) (version|prompt|text)\b.*):\W*"
)


def is_prose(path: str) -> bool:
    return PurePath(path).suffix in _SUFFIXES


def unfenced(answer: str) -> str:
    """An answer with no fence, less the words that lead up to the text."""
    idea = _IDEA.match(answer)
    lines = trim(split(answer[idea.end() if idea else 0 :]))
    return join(trim(lines[1:]) if lines and _INTRODUCTION.fullmatch(lines[0]) else lines)
