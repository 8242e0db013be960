"""Splits code into coloured pieces. The page puts them in as text, so no markup is ever made."""

from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from pygments import lexers
from pygments.lexer import Lexer
from pygments.token import Token
from pygments.util import ClassNotFound

from evolve.source import Source, lines_of

Line = list[tuple[str, str]]
"""Each piece's kind and text."""

_MOST_COLOURED_CHARS = 200_000
_KINDS = {
    Token.Comment.Preproc: "keyword",
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.String: "string",
    Token.Number: "number",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
    Token.Name.Builtin: "builtin",
}


def listings(source: Source) -> list[dict[str, Any]]:
    """The files that evolve, each with its lines and the rows of its blocks."""
    files = []
    for path, blocks in groupby(source.blocks, lambda block: block.path):
        text = source.files[path]
        rows = [[len(lines_of(text[:at])) for at in (each.start, each.end)] for each in blocks]
        files.append({"path": path, "lines": _lines(path, source.text(path)), "blocks": rows})
    return files


def _lines(path: str, text: str) -> list[Line]:
    lines: list[Line] = [[]]
    tokens = _lexer(path if len(text) <= _MOST_COLOURED_CHARS else "long.txt").get_tokens(text)
    for kind, pieces in groupby(tokens, lambda token: _kind(token[0])):
        first, *others = "".join(piece for _, piece in pieces).split("\n")
        lines[-1].append((kind, first))
        lines += [[(kind, other)] for other in others]
    lines = [[piece for piece in line if piece[1]] for line in lines]
    return lines if lines[-1] else lines[:-1]


@lru_cache(maxsize=256)
def _lexer(path: str) -> Lexer:
    """Finding one reads every installed package's entry points."""
    try:
        return lexers.get_lexer_for_filename(path, stripnl=False)
    except ClassNotFound:
        return lexers.get_lexer_by_name("text", stripnl=False)


@cache
def _kind(token: Any) -> str:
    return next((kind for family, kind in _KINDS.items() if token in family), "")
