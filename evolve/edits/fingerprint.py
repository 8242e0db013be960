"""Tells whether two programs differ by more than comments, spacing and local names."""

import ast
import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePath

from evolve.edits.python import parse, parses
from evolve.edits.text import margin, split
from evolve.source import Source
from evolve.symbols import is_bare_constant

C_LIKE = {
    *(".c", ".h", ".cc", ".cpp", ".hpp", ".cu", ".rs", ".go", ".java", ".kt", ".cs"),
    *(".js", ".mjs", ".ts", ".swift", ".scala", ".zig"),
}
C_TOKEN = re.compile(
    r"(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))|`[^`]*`"
    r"""|(?<!\\)(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])*')"""
    r"|(?P<number>(?:\d|\.\d)(?:[eE][-+]\d|\w|\.(?![.A-Za-z_]{2}))*)|\w+|\+\+|--|&&|\S",
    re.DOTALL,
)


@lru_cache(maxsize=256)
def fingerprint(source: Source) -> str:
    """Equal for two programs of one task if they are the same program."""
    words: list[str] = []
    for path in dict.fromkeys(block.path for block in source.blocks):
        bodies = [block.body for block in source.blocks if block.path == path]
        if path.endswith(".py") and not all(not margin(split(b)) and parses(b) for b in bodies):
            bodies = [source.text(path)]  # a fragment means something only in its file
        for body in bodies:
            words += ["\0", *_words(path, body)]
    return hashlib.sha256(repr(words).encode()).hexdigest()[:32]


def _words(path: str, code: str) -> list[str]:
    if path.endswith(".py") and parses(code):
        return words_of(parse(code))
    if PurePath(path).suffix in C_LIKE:
        return [token[0] for token in C_TOKEN.finditer(code) if not token["comment"]]
    return code.split()


def words_of(node: ast.AST) -> list[str]:
    """Python code without its comments, spacing and local names."""
    return list(_python_words(node, {}))


def _python_words(node: object, aliases: dict[str, str]) -> Iterator[str]:
    if isinstance(node, list):
        yield "["
        for item in node:
            if not is_bare_constant(item):
                yield from _python_words(item, aliases)
        yield "]"
    elif isinstance(node, (ast.Name, ast.arg)):
        name = node.id if isinstance(node, ast.Name) else node.arg
        yield aliases.get(name, name)
    elif isinstance(node, ast.AST):
        if isinstance(node, (ast.FunctionDef, ast.Lambda)) and not aliases:
            aliases = {name: f"${number}" for number, name in enumerate(_local_names(node))}
        yield type(node).__name__
        for field, value in ast.iter_fields(node):
            if field != "returns":
                yield from _python_words(value, aliases)
    else:
        yield hex(node) if type(node) is int else repr(node)


def _local_names(function: ast.AST) -> list[str]:
    bound, shared = {}, set()
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            bound[node.arg] = node.lineno, node.col_offset
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            place = node.lineno, node.col_offset
            bound[node.id] = min(place, bound.get(node.id, place))
        elif isinstance(node, ast.Global):
            shared.update(node.names)
    return sorted(bound.keys() - shared, key=bound.__getitem__)
