"""Describes the calls that the judge makes: types and sizes, and never a value."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import islice
from typing import Any

from .wire import Remote

_CALLS_KEPT = 200
_ITEMS_SEEN = 20


class CallShapes:
    def __init__(self) -> None:
        self._calls: dict[str, list[dict[Any, Any]]] = defaultdict(list)
        self._counts: Counter[str] = Counter()

    def add(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> None:
        self._counts[name] += 1
        if len(self._calls[name]) < _CALLS_KEPT:
            values: dict[Any, Any] = {**dict(enumerate(args)), **kwargs, None: result}
            self._calls[name].append({key: _outline(value) for key, value in values.items()})

    def describe(self) -> dict[str, dict[str, Any]]:
        """For each function: how often it was called, with what, and what it returned."""
        functions = {}
        for name, calls in self._calls.items():
            said = {key: _say([call[key] for call in calls if key in call]) for key in calls[0]}
            functions[name] = {
                "count": self._counts[name],
                "args": [text for key, text in said.items() if isinstance(key, int)],
                "kwargs": {key: text for key, text in said.items() if isinstance(key, str)},
                "returns": said[None],
            }
        return functions


# An outline is a value's type name, its sizes, and the outlines of some of its items.
Outline = tuple[str, tuple[int, ...], list[Any]]


def _outline(value: Any, depth: int = 0) -> Outline:
    if isinstance(value, Remote):
        return value._type_name, (), []
    kind = type(value).__name__
    if kind == "ndarray":
        return f"{value.dtype} numpy array", value.shape, []
    if depth > 2 or not isinstance(value, (list, tuple, set, frozenset, dict)):
        return "function" if callable(value) else kind, (), []
    items = islice(value.items() if isinstance(value, dict) else value, _ITEMS_SEEN)
    return kind, (len(value),), [_outline(item, depth + 1) for item in items]


def _say(outlines: list[Outline]) -> str:
    kinds = dict.fromkeys((kind, len(sizes)) for kind, sizes, _ in outlines)
    groups = [[each for each in outlines if (each[0], len(each[1])) == kind] for kind in kinds]
    return " or ".join(map(_say_alike, groups[:3]))


def _say_alike(outlines: list[Outline]) -> str:
    kind = outlines[0][0]
    axes = [set(axis) for axis in zip(*(sizes for _, sizes, _ in outlines), strict=True)]
    sizes = [str(min(axis)) if len(axis) == 1 else "n" for axis in axes]
    empty = " (may be empty)" if any(0 in axis for axis in axes) else ""
    if kind.endswith("numpy array"):
        return f"{kind} of shape ({', '.join(sizes)}{',' * (len(sizes) == 1)}){empty}"
    rows = [items for _, _, items in outlines]
    if not any(rows):
        return kind + empty
    if kind == "tuple" and sizes != ["n"] and len(rows[0]) <= 6:
        return f"({', '.join(_say(list(column)) for column in zip(*rows, strict=True))})"
    return f"{kind} of {sizes[0]} {_say([item for row in rows for item in row])}{empty}"
