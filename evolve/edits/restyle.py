"""Gives a rewritten function back what a model drops and a maintainer wants kept."""

import ast
from dataclasses import dataclass

from evolve.edits.text import shift
from evolve.symbols import FUNCTIONS, Symbol

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Listing:
    """A symbol, with all the lines of the text that it is in."""

    lines: list[str]
    symbol: Symbol

    def moved_to(self, indent: int) -> list[str]:
        return self.shifted(self.symbol.rows, indent - self.symbol.node.col_offset)

    def shifted(self, rows: range, by: int) -> list[str]:
        """Lines inside a string stay as they are, since their indent is data."""
        nodes = list(ast.walk(self.symbol.node))
        docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
        in_string = {
            row
            for node in nodes
            if isinstance(node, (ast.Constant, ast.JoinedStr)) and node not in docstrings
            for row in range(node.lineno, node.end_lineno or 0)
        }
        return [shift([self.lines[row]], 0 if row in in_string else by)[0] for row in rows]


def in_style_of(old: Listing, new: Listing) -> list[str]:
    """The new lines at the old indent, with the old decorators, annotations and docstring."""
    before, after = old.symbol.node, new.symbol.node
    if not (isinstance(before, FUNCTIONS) and isinstance(after, FUNCTIONS)):
        return new.moved_to(before.col_offset)
    ours, theirs = _parts(before, old), _parts(after, new)
    if not (ours and theirs):
        return new.moved_to(before.col_offset)
    outer = before.col_offset - after.col_offset
    inner = before.body[0].col_offset - after.body[0].col_offset
    decorators, signature, docstring, _ = (old.shifted(rows, 0) for rows in ours)
    if new.symbol.decorators:
        decorators = new.shifted(theirs[0], outer)
    if _parameters(before) != _parameters(after):
        signature = new.shifted(theirs[1], outer)
    docstring = docstring or new.shifted(theirs[2], inner)
    return [*decorators, *signature, *docstring, *new.shifted(theirs[3], inner)]


def body_start(function: Function, lines: list[str]) -> int:
    """The row after the signature and the docstring."""
    if ast.get_docstring(function) is not None:
        return function.body[0].end_lineno or 0
    return _signature_end(function, lines)


def _parts(function: Function, listing: Listing) -> list[range]:
    """The rows of the decorators, signature, docstring and body; none for a one-liner."""
    first, rows = function.body[0], listing.symbol.rows
    if listing.lines[first.lineno - 1].encode()[: first.col_offset].strip():
        return []
    signature_end = _signature_end(function, listing.lines)
    start = body_start(function, listing.lines)
    return [
        range(rows.start, function.lineno - 1),
        range(function.lineno - 1, signature_end),
        range(signature_end, start),
        range(start, rows.stop),
    ]


def _signature_end(function: Function, lines: list[str]) -> int:
    row = Symbol("", "", function.body[0]).rows.start
    while lines[row - 1].strip()[:1] in ("", "#"):
        row -= 1
    return row


def _parameters(function: Function) -> object:
    names = [each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)]
    defaults = (*function.args.defaults, *function.args.kw_defaults)
    return type(function), names, [each and ast.dump(each) for each in defaults]
