"""Edits the syntax tree of a Python block through its text, so that the rest keeps its layout."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from evolve.edits.python import parse, parses
from evolve.source import Source

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True)
class Place:
    """A statement or expression that lies wholly in a block."""

    source: Source
    block: int
    start: int
    end: int
    """Offsets in the block's body."""
    node: ast.stmt | ast.expr
    ancestors: tuple[ast.AST, ...]
    """From the module down to the node's parent."""

    @property
    def text(self) -> str:
        return self.source.blocks[self.block].body[self.start : self.end]

    def rewritten(self, text: str, start: int | None = None, end: int | None = None) -> Source:
        body = self.source.blocks[self.block].body
        before, after = body[: self.start if start is None else start], body[end or self.end :]
        return self.source.replace({self.block: before + text + after})

    def replaced(self, new: ast.expr) -> Source:
        """With another expression here, in parentheses only where it needs them."""
        text, body = ast.unparse(new), self.source.blocks[self.block].body
        before, after = self._rest_of_statement()
        if wanted := _structure(f"{before}({text}){after}"):
            is_enclosed = body[self.start - 1 : self.start] + body[self.end : self.end + 1] == "()"
            if is_enclosed and _structure(before[:-1] + text + after[1:]) == wanted:
                return self.rewritten(text, self.start - 1, self.end + 1)
            if _structure(before + text + after) == wanted:
                return self.rewritten(text)
        return self.rewritten(f"({text})")

    def variables(self) -> list[str]:
        """The local names that are bound when this is reached, and the module's own constants."""
        here = _position(self.node)
        names: dict[str, None] = {}
        for scope, child in zip(self.ancestors, (*self.ancestors[1:], self.node), strict=True):
            if isinstance(scope, _SCOPES):
                arguments = (*scope.args.posonlyargs, *scope.args.args, *scope.args.kwonlyargs)
                names.update((each.arg, None) for each in arguments if each.arg != "self")
            elif isinstance(scope, _COMPREHENSIONS) and not isinstance(child, ast.comprehension):
                names.update(_stored(each.target for each in scope.generators))
            elif isinstance(scope, ast.For) and child is not scope.iter:
                names.update(_stored([scope.target]))
            for field in ("body", "orelse"):
                body = getattr(scope, field, None)
                if isinstance(body, list) and child in body and not isinstance(scope, ast.ClassDef):
                    done = (each for each in body if each is not child and _position(each) < here)
                    names.update(_stored(t for each in done for t in _assigned(each)))
        return [name for name in names if name != "_"]

    def _rest_of_statement(self) -> tuple[str, str]:
        """The top-level statement before and after this, which is far less than its file."""
        block, top = self.source.blocks[self.block], self.ancestors[1]
        assert isinstance(top, ast.stmt)
        above, below = self.source.around(block)
        rows_up, rows_down = self.node.lineno - top.lineno, _end(top)[0] - _end(self.node)[0]
        before = (above + block.body[: self.start]).rsplit("\n", rows_up + 1)[-rows_up - 1 :]
        after = (block.body[self.end :] + below).split("\n", rows_down + 1)[: rows_down + 1]
        return "\n".join(before), "\n".join(after)


@lru_cache(maxsize=8)
def places(source: Source) -> list[Place]:
    found = []
    for index, block in enumerate(source.blocks):
        if block.is_python and parses(text := source.text(block.path)):
            first_row = source.around(block)[0].count("\n") + 1
            lines = block.body.split("\n")
            starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
            rows = range(first_row, first_row + len(lines) - block.body.endswith("\n"))
            for node, ancestors in _walk(parse(text), (), rows):
                (start, end) = (
                    starts[row - first_row] + len(lines[row - first_row].encode()[:column].decode())
                    for row, column in (_position(node), _end(node))
                )
                found.append(Place(source, index, start, end, node, ancestors))
    return found


@lru_cache(maxsize=2**16)
def size(node: ast.AST) -> int:
    """The number of its expressions."""
    return sum(isinstance(each, ast.expr) for each in ast.walk(node))


def is_number(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def counts_or_indexes(place: Place) -> bool:
    """Whether it is part of an index, a loop's range, a shape or an option."""
    for parent, child in zip(place.ancestors, (*place.ancestors[1:], place.node), strict=True):
        if isinstance(parent, ast.Subscript) and child is parent.slice:
            if not isinstance(child, ast.Compare):  # a mask is arithmetic
                return True
        elif isinstance(parent, ast.keyword) and parent.arg in _OPTIONS:
            return True
        elif isinstance(parent, ast.Call):
            name = getattr(parent.func, "attr", getattr(parent.func, "id", ""))
            if name in _TAKES_COUNTS and child in parent.args:
                return True
    return False


_OPTIONS = {"axis", "dim", "shape", "size", "dtype", "ndmin", "start", "maxsize", "key", "seed"}
_TAKES_COUNTS = {
    *("range", "arange", "zeros", "ones", "empty", "eye", "reshape", "pop", "insert"),
    *("seed", "default_rng", "Random", "RandomState", "isinstance", "print"),
}


def _structure(code: str) -> str | None:
    return ast.dump(parse(code)) if parses(code) else None


def _walk(
    node: ast.AST, ancestors: tuple[ast.AST, ...], rows: range
) -> Iterator[tuple[ast.stmt | ast.expr, tuple[ast.AST, ...]]]:
    if isinstance(node, (ast.stmt, ast.expr)):
        if _end(node)[0] < rows.start or node.lineno >= rows.stop:
            return
        if node.lineno in rows and _end(node)[0] in rows:
            yield node, ancestors
    if isinstance(node, (ast.JoinedStr, ast.arg, ast.pattern)):
        return
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in (
                "returns",
                "annotation",
                "decorator_list",
            ):
                yield from _walk(child, (*ancestors, node), rows)


def _assigned(statement: ast.stmt) -> list[ast.expr]:
    if isinstance(statement, ast.AnnAssign):
        return [statement.target]
    return statement.targets if isinstance(statement, ast.Assign) else []


def _stored(targets: Iterator[ast.expr] | list[ast.expr]) -> Iterator[tuple[str, None]]:
    for target in targets:
        for node in ast.walk(target):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                yield node.id, None


def _position(node: ast.stmt | ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _end(node: ast.stmt | ast.expr) -> tuple[int, int]:
    return node.end_lineno or 0, node.end_col_offset or 0
