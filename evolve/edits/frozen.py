"""Finds what a reply changes in the frozen text, so that the model can be told."""

import ast
import re
from collections.abc import Iterator, Sequence

from evolve.edits.fingerprint import words_of
from evolve.edits.python import parse, parses
from evolve.edits.text import bare, dedented
from evolve.source import Source
from evolve.symbols import FUNCTIONS, is_bare_constant, symbols_in

_CONSTANT = re.compile(
    r"(?m)^(?:#[ \t]*define[ \t]+(\w+)[ \t]"
    r"|(?:\w+ ){0,3}(?:const|static|final) (?:\w+ ){0,3}?(\w+)(?:\[\w*\]|: [^=\n]+)? ?=).*"
)


def ignored_changes(parent: Source, codes: Sequence[str]) -> list[str]:
    """The frozen constants and functions of which the codes hold another version."""
    changed, free = [], set()
    for path in parent.files:
        blocks = [parent.rows(block) for block in parent.blocks if block.path == path]
        frozen: dict[str, list[ast.AST]] = {}
        for name, rows, node in _definitions(path, parent.text(path)):
            if any(rows.start < block.stop and block.start < rows.stop for block in blocks):
                free.add(name)
            elif blocks:
                frozen.setdefault(name, []).append(node)
        new = {
            name: node
            for code in (codes if frozen else ())
            for name, _, node in _definitions(path, dedented(code))
            if name in frozen
        }
        changed += [name for name in new if words_of(new[name]) not in map(words_of, frozen[name])]
    return [name for name in changed if name not in free]


def _definitions(path: str, code: str) -> Iterator[tuple[str, range, ast.AST]]:
    """Each constant's value, and each Python function that is more than a stub."""
    if not path.endswith(".py"):
        for match in _CONSTANT.finditer(code):
            row, line = code.count("\n", 0, match.start()), re.sub(r"/[/*].*", "", match[0])
            yield match[1] or match[2], range(row, row + 1), ast.Constant(bare(line))
    elif parses(code):
        for symbol in symbols_in(parse(code)):
            node = symbol.node
            if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
                yield symbol.qualified, symbol.rows, node.value
            elif isinstance(node, FUNCTIONS) and not all(map(_says_nothing, node.body)):
                yield symbol.qualified, symbol.rows, node


def _says_nothing(node: ast.stmt) -> bool:
    return is_bare_constant(node) or isinstance(node, ast.Pass)
