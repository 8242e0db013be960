"""What the other edits need to know about Python code."""

import ast
import builtins
import symtable
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from evolve.edits.text import join, margin, split
from evolve.source import Source
from evolve.symbols import FUNCTIONS, IMPORTS

DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_ALWAYS_DEFINED = {*dir(builtins), "__file__"}

Names = frozenset[str]


@lru_cache(maxsize=64)
def parse(code: str) -> ast.Module:
    """The syntax tree, which callers share and must not change."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except ValueError, RecursionError, MemoryError:
        raise SyntaxError("the code is nested too deeply, or is not text") from None


def parses(code: str) -> bool:
    try:
        parse(code)
    except SyntaxError:
        return False
    return True


@lru_cache(maxsize=64)
def whole_blocks(source: Source) -> list[int]:
    """The indices of the blocks that are made of top-level Python statements."""
    return [
        index
        for index, block in enumerate(source.blocks)
        if block.is_python and not margin(split(block.body)) and parses(block.body)
    ]


@dataclass(frozen=True, eq=False)
class Statement:
    """A top-level statement, with the comments and blank lines above it."""

    node: ast.stmt
    text: str

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, DEFINITIONS)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, IMPORTS)

    @cached_property
    def structure(self) -> str:
        return ast.dump(self.node)

    @cached_property
    def defines(self) -> Names:
        return _bound_by(self.node)

    @cached_property
    def reads(self) -> Names:
        """The global names that it reads."""
        nodes = list(ast.walk(self.node))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        if self.is_definition:
            read -= {name.id for name in names if isinstance(name.ctx, ast.Store)}
            read -= {node.arg for node in nodes if isinstance(node, ast.arg)}
        return frozenset(read.union(*(n.names for n in nodes if isinstance(n, ast.Global))))


@lru_cache(maxsize=64)
def statements(code: str) -> tuple[Statement, ...]:
    lines, done = split(code), 0
    found: list[Statement] = []
    for node in parse(code).body:
        end = node.end_lineno or node.lineno
        text = join(lines[done:end])
        if node.lineno == done:  # `a = 1; b = 2` is kept or dropped as one
            first = found.pop()
            both = ast.If(ast.Constant(True), [first.node, node], [])
            node, text = ast.copy_location(both, first.node), first.text + text
        found.append(Statement(node, text))
        done = end
    return tuple(found)


def parameter_names(source: Source, function: str) -> list[str]:
    code = source.text(source.entry)
    for node in parse(code).body if parses(code) else []:
        if isinstance(node, ast.FunctionDef) and node.name == function:
            return [parameter.arg for parameter in (*node.args.posonlyargs, *node.args.args)]
    return []


@lru_cache(maxsize=64)
def first_line_of_only_function(source: Source, block: int) -> str:
    """If all that is asked for is one function, and perhaps imports."""
    if (len(source.blocks) == 1 or source.spans) and block in whole_blocks(source):
        nodes = [n for n in parse(source.blocks[block].body).body if not isinstance(n, IMPORTS)]
        if len(nodes) == 1 and isinstance(node := nodes[0], ast.FunctionDef):
            return "" if node.decorator_list else ast.unparse(node).partition("\n")[0]
    return ""


def defined_in(body: Iterable[Statement]) -> Names:
    return frozenset().union(*(each.defines for each in body))


def read_in(body: Iterable[Statement]) -> Names:
    return frozenset().union(*(each.reads for each in body))


def _bound_by(node: ast.AST) -> Names:
    if isinstance(node, DEFINITIONS):
        return frozenset([node.name])
    if isinstance(node, IMPORTS):
        return frozenset((alias.asname or alias.name).split(".")[0] for alias in node.names)
    if isinstance(node, ast.Name):
        return frozenset([node.id] if isinstance(node.ctx, ast.Store) else [])
    if isinstance(node, (ast.comprehension, ast.Lambda)):
        return frozenset()
    return frozenset().union(*map(_bound_by, ast.iter_child_nodes(node)))


@lru_cache(maxsize=64)
def undefined_names(code: str) -> Names:
    """The global names that a module reads and never binds."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = symtable.symtable(code, "program", "exec")
    except ValueError, RecursionError, MemoryError:
        raise SyntaxError("the code is nested too deeply, or is not text") from None
    # Looking up a name scans all of its scope's definitions, so those are settled here.
    read, bound = set(), {*_ALWAYS_DEFINED, *(each.get_name() for each in module.get_children())}
    scopes = [module]
    for scope in scopes:
        scopes += scope.get_children()
        for symbol in map(scope.lookup, set(scope.get_identifiers()) - bound):
            if scope is module or symbol.is_global():
                if symbol.is_assigned() or symbol.is_imported():
                    bound.add(symbol.get_name())
                elif symbol.is_referenced():
                    read.add(symbol.get_name())
    return frozenset(read - bound)
