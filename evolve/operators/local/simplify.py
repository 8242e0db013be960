"""Removes what does not earn its place."""

import ast
import math
import operator
import textwrap
from collections.abc import Callable, Iterator

from evolve.edits.python import parses, undefined_names
from evolve.operators.local import Assignment
from evolve.operators.local.constants import is_pinned
from evolve.operators.local.trees import Place, is_number, places, size
from evolve.source import Source
from evolve.symbols import is_bare_constant

_SIGNS: dict[type, int] = {ast.Add: 1, ast.Sub: -1}
_MOST_TRIALS = 120
_DIGITS = 12  # so that 0.1 + 0.2 is 0.3


class Simplify:
    def applies(self, parent: Source) -> bool:
        return bool(places(parent))

    async def vary(self, assignment: Assignment) -> Source | None:
        """Cuts that change nothing go first and alone, since under noise a gain may be luck."""
        return await _cut(assignment, math.isclose) or await _cut(assignment, operator.ge)


async def _cut(assignment: Assignment, accepts: Callable[[float, float], bool]) -> Source | None:
    """Make each cut, the largest first, whose score is no worse and is accepted."""
    lab, best = assignment.lab, assignment.parent
    fitness = await lab.fitness(best)
    refused: set[tuple[str, int]] = set()
    cuts = reductions(best)
    for _ in range(min(3 * assignment.trials, _MOST_TRIALS)):
        cut, child = next((each for each in cuts if each[0] not in refused), (None, None))
        if cut is None or child is None:
            break
        if (value := await lab.fitness(child, guess=True)) >= fitness and accepts(value, fitness):
            best, fitness, cuts = child, value, reductions(child)
        else:
            refused.add(cut)
    return None if best is assignment.parent else best


def reductions(source: Source) -> Iterator[tuple[tuple[str, int], Source]]:
    """Shorter programs, each with a name for the cut that makes it."""
    for place in sorted(places(source), key=lambda each: -size(each.node)):
        path = source.blocks[place.block].path
        for number, child in enumerate([] if is_pinned(place) else _cuts(place)):
            if child.size < source.size and _is_sound(child.text(path), source.text(path)):
                yield (place.text, number), child


def operands(node: ast.expr) -> list[ast.expr]:
    """The parts that could stand in an expression's place."""
    if isinstance(node, ast.Call):
        return [each for each in node.args if not isinstance(each, ast.Starred)]
    if isinstance(node, (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.IfExp)):
        return [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
    return []


def _cuts(place: Place) -> Iterator[Source]:
    node = place.node
    if isinstance(node, ast.expr):
        if folded := _folded(node):
            yield place.replaced(ast.parse(folded, mode="eval").body)
        yield from map(place.replaced, operands(node))
        return
    body = place.source.blocks[place.block].body
    start, end = body.rfind("\n", 0, place.start) + 1, body.find("\n", place.end) + 1 or len(body)
    # Nothing shows whether a top-level name is used elsewhere, or an assertion needed.
    is_public = isinstance(place.ancestors[-1], (ast.Module, ast.ClassDef))
    if (
        body[start : place.start].strip()
        or is_bare_constant(node)
        or isinstance(node, (ast.Assert, ast.Raise))
    ):
        return
    # In a project, another file may import the name from here.
    is_own_import = isinstance(node, (ast.Import, ast.ImportFrom)) and not place.source.spans
    if not is_public or is_own_import:
        yield place.rewritten("", start, end)
    for branch in (node.body, node.orelse) if isinstance(node, ast.If) else ():
        if branch:
            code = "".join(ast.unparse(each) + "\n" for each in branch)
            yield place.rewritten(textwrap.indent(code, body[start : place.start]), start, end)


def _folded(node: ast.expr) -> str | None:
    """With its last two numbers as one, as in `2 * 3` or `x - 0.5 - 1`."""
    if not (isinstance(node, ast.BinOp) and is_number(node.right)):
        return None
    left, b = node.left, ast.literal_eval(node.right)
    if is_number(left):
        a = ast.literal_eval(left)
        values: dict[type, float] = {ast.Add: a + b, ast.Sub: a - b, ast.Mult: a * b}
        return repr(values[type(node.op)]) if type(node.op) in values else None
    if not (isinstance(left, ast.BinOp) and is_number(left.right)):
        return None
    rest, a = ast.unparse(left.left), ast.literal_eval(left.right)
    if isinstance(left.op, ast.Mult) and isinstance(node.op, ast.Mult):
        return f"({rest}) * {round(a * b, _DIGITS)}"
    if type(left.op) in _SIGNS and type(node.op) in _SIGNS:
        total = round(_SIGNS[type(left.op)] * a + _SIGNS[type(node.op)] * b, _DIGITS)
        return f"({rest}) {'-' if total < 0 else '+'} {abs(total)}"
    return None


def _is_sound(child: str, parent: str) -> bool:
    try:
        return parses(child) and undefined_names(child) <= undefined_names(parent)
    except SyntaxError:
        return False
