"""Mutates and recombines the expressions of Python blocks. It knows nothing of any task."""

import ast
import builtins
import copy
from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random

from evolve.edits.imports import add_missing_imports
from evolve.operators.local import Assignment
from evolve.operators.local.constants import is_pinned
from evolve.operators.local.simplify import operands
from evolve.operators.local.trees import Place, counts_or_indexes, is_number, places, size
from evolve.source import Source

_LARGEST_STATEMENT = 48  # expressions; past that a statement may change, and may not grow
_LARGEST_PART = 16
_DRAWS = 8
_MANY_SITES = 500  # among which two changes seldom bear on each other
_MOST_STEPS = 40  # of one climb, whose result is then checked on other seeds
_MODULES = {"np", "numpy", "math"}
_LIBRARIES = {*_MODULES, *dir(builtins)}
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div)

# A is the expression in hand, X another one, C a constant, and K a comparison.
_SMALL_STEPS = "A + C | A - C | A * C | A + C * X | A - C * X"
_LEAPS = """
    A + X | A - X | A * X | A / X | X | -A | A ** 2 | A % C | abs(A - C) | C / (A + C) | A / (X + C)
"""
_CASES = "A * K | A + C * K | A - C * K"
_WITH_NUMPY = (
    "np.maximum(A, X) | np.minimum(A, X) | np.sqrt(abs(A))"
    " | np.log1p(abs(A)) | np.exp(-abs(A) / C)",
    "np.where(K, A, X) | np.where(K, A, C)",
)
_WITHOUT_NUMPY = ("max(A, X) | min(A, X) | abs(A) ** 0.5", "A if K else X | A if K else C")


class Splice:
    def applies(self, parent: Source) -> bool:
        return bool(sites(parent))

    async def vary(self, assignment: Assignment) -> Source | None:
        """Climb: each child that is better becomes the parent of the next."""
        lab, rng, best = assignment.lab, assignment.rng, assignment.parent
        fitness = await lab.fitness(best)
        donors = rng.sample(assignment.donors, min(4, len(assignment.donors)))
        parts = [part for donor in donors for part in parts_of(donor)]
        changes = (1, 1, 1, 2, 2, 3) if len(sites(best)) < _MANY_SITES else (1,)
        for _ in range(min(assignment.trials, _MOST_STEPS)):
            child = best
            for _ in range(rng.choice(changes)):
                child = mutate(child, parts, rng)
            if (value := await lab.fitness(child, guess=True)) > fitness:
                best, fitness = child, value
        return None if best is assignment.parent else best


@lru_cache(maxsize=32)
def sites(source: Source) -> list[Place]:
    """The expressions that may well be numbers."""
    return [place for place in places(source) if _is_site(place)]


@lru_cache(maxsize=32)
def parts_of(source: Source) -> list[ast.expr]:
    """A program's expressions, with the local names in them spelt out where that is short."""
    known: dict[str, ast.expr] = {}
    parts = []
    for place in places(source):
        node = place.node
        if isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
            if size(value := _substitute(node.value, known.get)) <= _LARGEST_PART:
                known[target.id] = value
        elif isinstance(node, ast.expr) and _is_site(place) and size(node) > 1:
            parts.append(_substitute(node, known.get))
    return [part for part in parts if size(part) <= _LARGEST_PART and not _binds_names(part)]


def mutate(source: Source, parts: Sequence[ast.expr], rng: Random) -> Source:
    """A child that differs in one expression; the source itself if none can be made."""
    candidates = sites(source)
    if not candidates:
        return source
    (place,) = rng.choices(candidates, [min(size(each.node), 3) for each in candidates])
    assert isinstance(place.node, ast.expr)
    new = _Mutation(place, candidates, parts, rng).of(place.node)
    statement = next(each for each in reversed(place.ancestors) if isinstance(each, ast.stmt))
    whole = statement if not hasattr(statement, "body") else place.node
    growth = size(new) - size(place.node)
    if growth > 0 and size(whole) + growth > _LARGEST_STATEMENT:
        new = rng.choice(operands(place.node) or [place.node])
    child = place.replaced(new)
    try:
        return add_missing_imports(child) if _names(new) & _MODULES else child
    except SyntaxError:
        return source


class _Mutation:
    def __init__(
        self, place: Place, own: Sequence[Place], parts: Sequence[ast.expr], rng: Random
    ) -> None:
        self._rng, self._parts = rng, parts
        in_scope, in_use = place.variables(), {getattr(each.node, "id", None) for each in own}
        self._variables = [name for name in in_scope if name in in_use] or in_scope
        visible = {*in_scope, *_LIBRARIES}
        self._own = [
            each.node
            for each in own
            if isinstance(each.node, ast.expr)
            and 1 < size(each.node) <= _LARGEST_PART
            and _names(each.node) <= visible
        ]
        text = place.source.text(place.source.blocks[place.block].path)
        leaps, cases = _WITH_NUMPY if "import numpy as np" in text else _WITHOUT_NUMPY
        self._families = [_SMALL_STEPS, f"{_LEAPS} | {leaps}", f"{_CASES} | {cases}"]

    def of(self, node: ast.expr) -> ast.expr:
        """Never with new arithmetic on numbers alone, which one number would do for."""
        drawn = (self._draw(node) for _ in range(_DRAWS))
        return next((new for new in drawn if _idle_parts(new) <= _idle_parts(node)), node)

    def _draw(self, node: ast.expr) -> ast.expr:
        rng, roll = self._rng, self._rng.random()
        if isinstance(node, ast.Constant) and roll < 0.7:
            return self._nudged(node)
        if isinstance(node, ast.BinOp) and roll < 0.1:
            return ast.BinOp(node.left, rng.choice(_ARITHMETIC)(), node.right)
        if isinstance(node, ast.Compare) and roll < 0.3:
            return self._comparison(node.left)
        if roll < 0.2 and (inner := operands(node)):
            return rng.choice(inner)
        holes: dict[str, Callable[[], ast.expr]] = {
            "A": lambda: node,
            "X": self._expression,
            "C": self._constant,
            "K": lambda: self._comparison(node if rng.random() < 0.5 else self._expression()),
        }
        form = ast.parse(
            rng.choice(rng.choice(self._families).split("|")).strip(), mode="eval"
        ).body
        return _substitute(form, lambda name: holes[name]() if name in holes else None)

    def _expression(self) -> ast.expr:
        roll = self._rng.random()
        if roll < 0.15 or not self._variables:
            return self._constant()
        if roll < 0.35 and self._parts:
            return self._brought_into_scope(self._rng.choice(self._parts))
        if roll < 0.75 and self._own:
            return self._rng.choice(self._own)
        return ast.Name(self._rng.choice(self._variables))

    def _comparison(self, left: ast.expr) -> ast.expr:
        if isinstance(left, (ast.Constant, ast.Compare)) and self._variables:
            left = ast.Name(self._rng.choice(self._variables))
        right = self._constant() if self._rng.random() < 0.85 else self._expression()
        return ast.Compare(left, [self._rng.choice((ast.Lt, ast.Gt))()], [right])

    def _constant(self) -> ast.expr:
        """Of any common magnitude, in two digits."""
        value = float(f"{10 ** self._rng.triangular(-2, 2.3, 1):.2g}")
        return ast.Constant(round(value) if value >= 3 else value)

    def _nudged(self, node: ast.Constant) -> ast.expr:
        assert isinstance(node.value, (int, float))
        scaled = min(abs(node.value), 1e300) * self._rng.lognormvariate(
            0, self._rng.choice((0.1, 0.5))
        )
        if isinstance(node.value, float):
            return ast.Constant(float(f"{scaled or 0.1:.3g}"))
        same = round(scaled) == node.value
        return ast.Constant(abs(node.value + self._rng.choice((-1, 1))) if same else round(scaled))

    def _brought_into_scope(self, part: ast.expr) -> ast.expr:
        strangers = sorted(_names(part) - _LIBRARIES - set(self._variables))
        return _substitute(
            part, {n: ast.Name(self._rng.choice(self._variables)) for n in strangers}.get
        )


def _is_site(place: Place) -> bool:
    node, parent = place.node, place.ancestors[-1]
    kinds = (ast.BinOp, ast.UnaryOp, ast.Name, ast.Call, ast.Compare, ast.Subscript, ast.IfExp)
    if (
        not (is_number(node) or isinstance(node, kinds))
        or counts_or_indexes(place)
        or is_pinned(place)
    ):
        return False
    if isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del)):
        return False
    is_container = node is getattr(parent, "iter", None) or node is getattr(parent, "func", None)
    name = getattr(node, "id", None)
    is_library = name in _LIBRARIES and name not in place.variables()
    return not (
        is_container or is_library or isinstance(parent, (ast.Attribute, ast.Subscript, ast.Expr))
    )


def _substitute(node: ast.expr, value_of: Callable[[str], ast.expr | None]) -> ast.expr:
    class Substitution(ast.NodeTransformer):
        def visit_Name(self, name: ast.Name) -> ast.expr:
            return value_of(name.id) or name

    result: ast.expr = Substitution().visit(copy.deepcopy(node))
    return result


@lru_cache(maxsize=2**16)
def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _idle_parts(node: ast.AST) -> int:
    sums = (each for each in ast.walk(node) if isinstance(each, (ast.BinOp, ast.Compare)))
    return sum(not _names(each) for each in sums)


def _binds_names(node: ast.AST) -> bool:
    return any(
        isinstance(e, (ast.comprehension, ast.Lambda, ast.NamedExpr)) for e in ast.walk(node)
    )
