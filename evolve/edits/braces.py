"""Splits code in a language with braces, such as C, Rust or JavaScript, into top-level items."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from evolve.edits.fingerprint import C_TOKEN

Kind = Literal["definition", "prototype", "import", "directive", "statement"]

_SCRIPTS = (".js", ".mjs", ".ts")
_LIFETIME = re.compile(r"'(?=[A-Za-z_]\w*(?!['\w]))")
_DIRECTIVE = re.compile(r"[ \t]*#[ \t]*[a-z]")
_DECLARES = r"(export|async|function|func|class|const|let|var|type|enum|interface|import)\b"
_NEXT_DECLARES = re.compile(rf"\s*(//.*\n\s*)*{_DECLARES}")

# These match an item's tokens, joined by spaces.
_NOISE = re.compile(r"# (! )?\[ .*? \] |__attribute__ \( \( .*? \) \) (\) )?|pub \( \w+ \) ")
_IMPORT = re.compile(r"(# include|(pub )?use|import|using namespace|package|extern crate|.use) ")
_TYPES = "class|struct|enum|union|trait|type|interface|mod"
_TYPE_ARGUMENTS = re.compile(r"< [^=;{()]*> ")
_NAMES = [
    re.compile(pattern)
    for pattern in (
        r"# define (\w+)",
        r"((?:unsafe )?impl\b[^{]*|func \( [^)]* \) \w+)",
        r"typedef .*?(?:\( \* (\w+) \) \( [^{}]*|(\w+) (?:\[ [^{}]*)?);$",
        r"(?:\w+ |\"C\" )*?(?:fn|func|function(?: \*)?|macro_rules !) (\w+)",
        rf"(?:\w+ )*?(?:{_TYPES}) (\w+) (?:[{{<(;:=]|extends)",
        r"(?:const|let|var) ([{[] [^=]*)=",
        r"[^=;{]*?((?:\w+ : : )*\w+) (?:[(=;[,]|: [^:])",
    )
]


@dataclass(frozen=True)
class Item:
    text: str
    """With the comments and blank lines above it."""
    tokens: tuple[str, ...]
    kind: Kind
    name: str = ""


@lru_cache(maxsize=256)
def items_in(code: str, suffix: str) -> tuple[Item, ...] | None:
    """None if its brackets do not match."""
    items, tokens, start, depth = [], [], 0, 0
    for line_tokens, end in _lines(code, suffix):
        tokens += line_tokens
        for token in line_tokens:
            depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
            if depth < 0:
                return None
        if tokens and not depth and _ends_here(tokens, code, end, suffix):
            items.append(_item(code[start:end], tuple(tokens), suffix))
            tokens, start = [], end
    if tokens:
        items.append(_item(code[start:].rstrip() + "\n", tuple(tokens), suffix))
    return None if depth else tuple(items)


def _lines(code: str, suffix: str) -> Iterator[tuple[list[str], int]]:
    """The tokens of each line that has any, and the offset of its end."""
    tokens: list[str] = []
    end = 0
    for token in C_TOKEN.finditer(_LIFETIME.sub("_", code) if suffix == ".rs" else code):
        if tokens and token.start() >= end:
            yield tokens, end
            tokens = []
        end = code.find("\n", token.end()) + 1 or len(code)
        tokens += [] if token["comment"] else [token[0]]
    if tokens:
        yield tokens, end


def _ends_here(tokens: list[str], code: str, end: int, suffix: str) -> bool:
    if _DIRECTIVE.match("".join(tokens[:2])):
        return tokens[-1] != "\\"
    if tokens[-1] in (";", "}"):
        return True
    is_whole = tokens[-1][-1] not in ",=>+-*/&|?:." and tokens[-1] not in ("export", "default")
    needs_no_semicolon = suffix in (*_SCRIPTS, ".go")
    return needs_no_semicolon and is_whole and bool(_NEXT_DECLARES.match(code, end))


def _item(text: str, tokens: tuple[str, ...], suffix: str) -> Item:
    words = _NOISE.sub("", " ".join(tokens))
    head = words[:2000]
    if _IMPORT.match(head):
        return Item(text, tokens, "import")
    if head.startswith("#") and not head.startswith("# define"):
        return Item(text, tokens, "directive")
    if suffix in _SCRIPTS and not re.match(_DECLARES, head):
        return Item(text, tokens, "statement")
    if " impl " not in f" {head[:20]}":  # there, they tell one from another
        head = words if words.startswith("typedef") else _TYPE_ARGUMENTS.sub("", head, count=1)
    match = next(filter(None, (pattern.match(head) for pattern in _NAMES)), None)
    if not match:
        return Item(text, tokens, "statement")
    only_declares = match.re is _NAMES[-1] and words.endswith(") ;") and "=" not in tokens
    name = match[match.lastindex or 0].strip()
    return Item(text, tokens, "prototype" if only_declares else "definition", name)
