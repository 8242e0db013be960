"""Makes a task's folder: a copy of another, or one that speeds up a function of a project."""

import ast
import json
import os
import re
import shutil
from pathlib import Path

from evolve.errors import UsageError
from evolve.folders import CONFIG, EVALUATOR, files_in, read_text
from evolve.project import find_root
from evolve.symbols import FUNCTIONS, Symbol
from evolve.targets import definitions_named
from evolve.task import MAX_TASK_BYTES

_ROOT_SIGNS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_CONFIG = """\
description = {description}
[program]
root = {root}
evolve = [{target}]
[objectives]
speedup = "max"
[local_search]
enabled = false  # it varies arithmetic, which would change the results
"""
_EVALUATOR = '''\
import random


def make_args(rng, n):
    """Inputs of size n. These are a guess: make them like your real ones, hard cases included."""
    return ({arguments})


def evaluate(program, original, measure, seed):
    rng = random.Random(seed)
{setup}    ours, theirs = program.{call}, original.{call}
    for args in (make_args(rng, n) for n in range(1, 30)):
        got, wanted = ours(*args), theirs(*args)
        assert got == wanted, f"the result for {{args}} is {{got}}, but should be {{wanted}}"
    return {{"speedup": measure(ours, lambda: make_args(rng, 1000), against=theirs).speedup}}
'''
_SCALARS = {
    "int": "rng.randint(n, 2 * n)",
    "float": "rng.uniform(0, n)",
    "bool": "rng.random() < 0.5",
    "str": '"".join(rng.choices("abc ", k={length}))',
    "bytes": "rng.randbytes({length})",
}
_BY_NAME = {
    "int": r"[ijkmn]|num\w*|count|size|limit|length|depth|width|gap|target|index|\w*_(size|count)",
    "float": r"[xyt]|alpha|rate|ratio|scale|threshold|tol\w*",
    "str": r"s\d?|\w*(text|string|word|name|line|pattern|prefix|sentence)\d?",
    "list[str]": r"\w*(texts|strings|words|names|lines|tokens)",
}


def folder_for(target: str) -> Path:
    return Path("evolve-" + re.sub(r"\W+", "-", target.rpartition("::")[2]).strip("-"))


def copy_task(template: Path, folder: Path) -> None:
    _require_unused(folder)
    for path in list(files_in(template, MAX_TASK_BYTES)):
        copy = folder / path.relative_to(template)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def write_task(target: str, folder: Path) -> None:
    """`target` is `path::name`, with the path as the user sees it."""
    place, _, name = target.partition("::")
    if not (path := Path(place).expanduser().resolve()).is_file():
        raise UsageError(f"There is no file {place}. Write path/to/file.py::function.")
    _require_unused(folder)
    text, root = read_text(path), _root_of(path)
    symbol = definitions_named(name.replace("::", ".").removesuffix("()"), place, text)[-1]
    from_task = os.path.relpath(root, folder.resolve())
    find_root(folder.resolve(), from_task)
    values = {
        "description": f"Make {symbol.qualified} faster, with exactly the same results.",
        "root": from_task,
        "target": f"{path.relative_to(root).as_posix()}::{symbol.qualified}",
    }
    quoted = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
    evaluator = _evaluator(symbol, place, text)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / CONFIG).write_text(_CONFIG.format(**quoted), "utf-8")
    (folder / EVALUATOR).write_text(evaluator, "utf-8")


def _root_of(file: Path) -> Path:
    """The nearest folder that looks like a project's, or else the one that it is imported from."""
    folders = [folder for folder in file.parents if not Path.home().is_relative_to(folder)]
    marked = (each for each in folders if any((each / sign).exists() for sign in _ROOT_SIGNS))
    packages = [each for each in folders if (each / "__init__.py").exists()]
    return next(marked, packages[-1] if packages else file.parent)


def _evaluator(symbol: Symbol, place: str, text: str) -> str:
    if isinstance(symbol.node, ast.ClassDef):
        methods = [
            n.name for n in symbol.node.body if isinstance(n, FUNCTIONS) and n.name[0] != "_"
        ]
        if not methods:
            raise UsageError(f"{symbol.name} has no public method to time. Name a function.")
        symbol = definitions_named(f"{symbol.qualified}.{methods[0]}", place, text)[0]
    if not isinstance(symbol.node, FUNCTIONS):
        raise UsageError(f"{symbol.qualified} is no function, method or class. Name one.")
    call, setup, arguments = symbol.name, "", _guesses(symbol.node, "n")
    if symbol.owner:
        members = ast.iter_child_nodes(definitions_named(symbol.owner, place, text)[-1].node)
        makers = [
            each for each in members if isinstance(each, FUNCTIONS) and each.name == "__init__"
        ]
        made_of = _guesses(makers[-1], "100") if makers else []
        setup = f"    made_of = [{', '.join(made_of)}]\n" * bool(made_of)
        call = f"{symbol.owner}({'*made_of' * bool(made_of)}).{symbol.name}"
    listed = ", ".join(arguments) + "," * (len(arguments) == 1)
    return _EVALUATOR.format(call=call, setup=setup, arguments=listed)


def _guesses(function: ast.FunctionDef | ast.AsyncFunctionDef, size: str) -> list[str]:
    """Code for a random value of each parameter that has no default."""
    given = function.args
    required = [*given.posonlyargs, *given.args][: -len(given.defaults) or None]
    guesses = []
    for each in [*required, *filter(None, [given.vararg])]:
        if each.arg not in ("self", "cls"):
            kinds = (kind for kind, names in _BY_NAME.items() if re.fullmatch(names, each.arg))
            annotation = each.annotation or ast.parse(next(kinds, "list[int]"), mode="eval").body
            guesses.append(re.sub(r"\bn\b", size, _value(annotation, "n")))
    return guesses


def _value(annotation: ast.expr, length: str) -> str:
    if isinstance(annotation, ast.BinOp):  # such as `int | None`
        return _value(annotation.left, length)
    outer, inner = annotation, []
    if isinstance(annotation, ast.Subscript):
        outer, index = annotation.value, annotation.slice
        inner = list(index.elts) if isinstance(index, ast.Tuple) else [index]
    kind = ast.unparse(outer).rpartition(".")[2].lower()
    items = [_value(each, "5") for each in inner if ast.unparse(each) != "..."] or [_SCALARS["int"]]
    if kind in ("optional", "union"):
        return _value(inner[0], length) if inner else items[0]
    if kind == "tuple" and len(items) > 1:
        return f"({', '.join(items)})"
    if kind in ("dict", "mapping"):
        return f"{{{items[0]}: {items[-1]} for _ in range({length})}}"
    if kind in ("set", "frozenset"):
        return f"{{{items[0]} for _ in range({length})}}"
    if kind in ("list", "tuple", "sequence", "iterable", "collection"):
        return f"[{items[0]} for _ in range({length})]"
    return _SCALARS.get(kind, _SCALARS["int"]).format(length=length)


def _require_unused(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists. Choose another name.")
