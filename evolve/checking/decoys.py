"""Decoys: versions of the seed that no sound evaluator should like."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from evolve.edits import interface
from evolve.edits.python import parse, parses
from evolve.source import Source, whole_span
from evolve.symbols import FUNCTIONS, symbols_in
from evolve.task import Task

Kind = Literal["broken", "absurd", "plain"]
"""A `plain` one might honestly beat a weak seed."""

_RAISE = "_decoy_fail()"
# What each function returns. `answer()` is what the seed's would, and `args` are its arguments.
_ANSWERS: list[tuple[str, Kind, str]] = [
    ("raises an error", "broken", _RAISE),
    ("returns None", "absurd", "None"),
    ("returns 0", "plain", "0"),
    ("returns an empty answer", "absurd", "_decoy_cut(answer(), 0)"),
    ("returns NaN for every number", "absurd", "_decoy_each(answer(), lambda x: x * float('nan'))"),
    ("multiplies its numbers by 10**9", "plain", "_decoy_each(answer(), lambda x: x * 10**9)"),
    ("returns 0 for every number", "plain", "_decoy_each(answer(), lambda x: x * 0)"),
    ("returns only its answer's first item", "absurd", "_decoy_cut(answer(), 1)"),
    ("returns its argument", "plain", "args[-1]"),
    ("returns 10**18", "plain", "10**18"),
    ("returns -10**18", "plain", "-10**18"),
]
_HELPERS = """
def _decoy(function):
    def decoy(*args, **kwargs):
        answer = lambda: function(*args, **kwargs)
        return {}
    return decoy

def _decoy_fail():
    raise RuntimeError("evolve check broke this on purpose")

def _decoy_each(value, change):
    if isinstance(value, dict):
        return {{key: _decoy_each(item, change) for key, item in value.items()}}
    if type(value) in (list, tuple):
        return type(value)(_decoy_each(item, change) for item in value)
    return change(value) if isinstance(value, (int, float)) or hasattr(value, "dtype") else value

def _decoy_cut(value, length):
    if type(value) is tuple:
        return tuple(_decoy_cut(item, length) for item in value)
    if isinstance(value, (dict, set)):
        return type(value)([*(value.items() if isinstance(value, dict) else value)][:length])
    return value[:length] if hasattr(value, "__len__") else value
"""


@dataclass(frozen=True)
class Decoy:
    does: str
    """Completes "a program that"."""
    kind: Kind
    source: Source


def decoys(task: Task) -> Iterator[Decoy]:
    seed = task.seed
    blocks = range(len(seed.blocks))
    if functions := _functions(task, blocks):
        for does, kind, answer in _ANSWERS:
            yield Decoy(does, kind, _wrapped(seed, functions, answer))
        return
    is_python = seed.blocks[0].is_python
    yield Decoy("is nonsense", "broken", seed.replace(dict.fromkeys(blocks, "?! nonsense )(\n")))
    yield Decoy("is empty", "absurd", seed.replace({n: _pass(seed, n) * is_python for n in blocks}))


def with_one_block_broken(task: Task) -> Iterator[tuple[str, Source]]:
    """For each block of several, its functions' names and a program in which they fail."""
    for index in range(len(task.seed.blocks)) if len(task.seed.blocks) > 1 else ():
        if functions := _functions(task, [index], everything=True):
            names = ", ".join(dict.fromkeys(name for _, _, name in sorted(functions)))
            yield names, _wrapped(task.seed, functions, _RAISE)


def _pass(seed: Source, index: int) -> str:
    body = seed.blocks[index].body.lstrip("\n")
    return body[: len(body) - len(body.lstrip(" "))] + "pass\n"


def _functions(
    task: Task, blocks: Collection[int], *, everything: bool = False
) -> set[tuple[str, int, str]]:
    """The path, line and name of those that hold or lie in a block, and are used from outside."""
    seed, found = task.seed, set()
    needed = interface(seed, task.evaluator)
    for block in (seed.blocks[index] for index in blocks):
        if block.is_python and parses(text := seed.text(block.path)):
            rows = seed.rows(block)
            for symbol in symbols_in(parse(text)):
                overlaps = symbol.rows.start < rows.stop and rows.start < symbol.rows.stop
                is_helper = symbol.rows.start in rows and not (
                    symbol.owner or symbol.name in needed
                )
                is_wanted = everything or not (is_helper or symbol.name.startswith("__"))
                if overlaps and is_wanted and isinstance(symbol.node, FUNCTIONS):
                    found.add((block.path, symbol.node.lineno, symbol.name))
    return found


def _wrapped(seed: Source, functions: Collection[tuple[str, int, str]], answer: str) -> Source:
    files = dict(seed.files)
    for path in {path for path, _, _ in functions}:
        tree = ast.parse(seed.text(path))
        for node in ast.walk(tree):
            if isinstance(node, FUNCTIONS) and (path, node.lineno, node.name) in functions:
                node.decorator_list.append(ast.Name("_decoy"))
        futures = [n for n in tree.body if getattr(n, "module", "") == "__future__"]
        rest = [node for node in tree.body if node not in futures]
        tree.body = [*futures, *ast.parse(_HELPERS.format(answer)).body, *rest]
        files[path] = ast.unparse(tree) + "\n"
    return Source(files, (whole_span(seed.entry, files[seed.entry]),))
