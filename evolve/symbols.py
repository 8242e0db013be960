"""The names that a Python module and its classes define, and where."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
IMPORTS = (ast.Import, ast.ImportFrom)
_BRANCHES = (ast.If, ast.Try, ast.ExceptHandler)


@dataclass(frozen=True)
class Symbol:
    owner: str
    """The dotted name of its class, if it is in one."""
    name: str
    node: ast.stmt

    @property
    def qualified(self) -> str:
        return f"{self.owner}.{self.name}".removeprefix(".")

    @property
    def rows(self) -> range:
        """Its lines, decorators included, counted from 0."""
        first = min([self.node.lineno, *(each.lineno for each in self.decorators)])
        return range(first - 1, self.node.end_lineno or first)

    @property
    def decorators(self) -> list[ast.expr]:
        return getattr(self.node, "decorator_list", [])

    @property
    def role(self) -> str:
        """What tells it from others of its name: an overload, or a property's accessor."""
        words = (ast.unparse(each).rpartition(".")[2] for each in self.decorators)
        return next((word for word in words if word in ("overload", "setter", "deleter")), "")

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, IMPORTS)


def symbols_in(scope: ast.AST, owner: str = "") -> Iterator[Symbol]:
    """Functions, classes, their members, and the assignments and imports of a single name."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, _BRANCHES):
            yield from symbols_in(node, owner)
        elif isinstance(node, ast.stmt) and (name := _name_of(node)):
            yield (symbol := Symbol(owner, name, node))
            if isinstance(node, ast.ClassDef):
                yield from symbols_in(node, symbol.qualified)


def is_bare_constant(node: object) -> bool:
    """Whether it is a statement with no effect, such as a docstring or `...`."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _name_of(node: ast.stmt) -> str:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
        case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]):
            return (alias.asname or alias.name).partition(".")[0]
    return ""
