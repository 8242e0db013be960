"""Finds the numbers in a program's blocks, and writes new ones in their place."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from evolve.edits.fingerprint import C_LIKE, C_TOKEN
from evolve.operators.local.trees import Place, counts_or_indexes, is_number, places
from evolve.source import Source

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_NOTE = re.compile(rf"(?:#|//|/\*).*\btune:\s*(?:off\b|({_NUMBER})\s*\.\.\s*({_NUMBER}))", re.I)
_C_NUMBER = re.compile(r"((?:0|[1-9](?:_?\d)*)?(?:\.\d*)?(?:[eE][-+]?\d+)?)([fFlLuUn]*|_?[fiu]\d+)")


@dataclass(frozen=True)
class Constant:
    block: int
    start: int
    end: int
    value: float
    is_integer: bool
    suffix: str = ""
    lower: float = -math.inf
    upper: float = math.inf

    @property
    def step(self) -> float:
        """The size of a first move, at the constant's own scale."""
        span = self.upper - self.lower
        step = span / 4 if math.isfinite(span) else abs(self.value) / 2 or 1.0
        return max(step, 1.0) if self.is_integer else step

    def literal(self, value: float, digits: int) -> str:
        if self.is_integer:
            return f"{round(value)}{self.suffix}"
        rounded = min(max(float(f"{value:.{digits}g}"), self.lower), self.upper)
        return f"{rounded!r}{self.suffix}"


def constants_in(source: Source) -> list[Constant]:
    """Without those that are pinned, and without indices and loop bounds that have no range."""
    kept = []
    for constant, is_delicate in (*_in_python(source), *_in_c_like(source)):
        note = _note_at(source.blocks[constant.block].body, constant.start)
        if note and note[1]:
            lower, upper = sorted((float(note[1]), float(note[2])))
            if lower < upper and lower <= constant.value <= upper:
                kept.append(replace(constant, lower=lower, upper=upper))
        elif not (note or is_delicate) and abs(constant.value) < 1e100:
            kept.append(constant)
    return sorted(kept, key=lambda constant: (constant.block, constant.start))


def with_literals(source: Source, constants: Sequence[Constant], literals: Sequence[str]) -> Source:
    bodies: dict[int, str] = {}
    for constant, literal in reversed(list(zip(constants, literals, strict=True))):
        body = bodies.get(constant.block, source.blocks[constant.block].body)
        before, after = body[: constant.start], body[constant.end :]
        if literal.startswith("-"):
            # `-2 ** x` and `a--2` would mean something else, and `a + -2` reads badly.
            if re.match(r"\s*(\*\*|\.[A-Za-z])", after) or before.endswith(("-", "+")):
                literal = f"({literal})"
            elif re.search(r"[\w)\]] [-+] $", before) and not re.match(r"\s*(%|//)", after):
                before, literal = before[:-2] + ("+ " if before[-2] == "-" else "- "), literal[1:]
        bodies[constant.block] = before + literal + after
    return source.replace(bodies)


def is_pinned(place: Place) -> bool:
    """Whether a comment on its line tells local search what it may do."""
    return bool(_note_at(place.source.blocks[place.block].body, place.start))


def _note_at(body: str, offset: int) -> re.Match[str] | None:
    return _NOTE.search(body[offset:].partition("\n")[0])


def _in_python(source: Source) -> Iterator[tuple[Constant, bool]]:
    for place in places(source):
        node, parent = place.node, place.ancestors[-1]
        is_signed = isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.USub)
        is_negative = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)
        if (is_number(node) and not is_signed) or (is_negative and is_number(node.operand)):
            value = ast.literal_eval(node)
            is_whole = isinstance(value, int)
            is_mask = place.text.lstrip("-")[:2].lower() in ("0x", "0b", "0o")
            is_delicate = is_whole and (
                is_mask or counts_or_indexes(place) or _steers_a_loop(place)
            )
            yield Constant(place.block, place.start, place.end, value, is_whole), is_delicate


def _steers_a_loop(place: Place) -> bool:
    """Such as the numbers in `while i < 10` and `i += 1`."""
    statement = next(each for each in reversed(place.ancestors) if isinstance(each, ast.stmt))
    is_counter = isinstance(statement, ast.AugAssign) and statement.value is place.node
    return isinstance(statement, ast.While) or (is_counter and place.text == "1")


def _in_c_like(source: Source) -> Iterator[tuple[Constant, bool]]:
    for index, block in enumerate(source.blocks):
        if PurePath(block.path).suffix not in C_LIKE:
            continue
        brackets: list[bool] = []  # for each open one, whether it holds an index or a loop's head
        previous = ["", ""]
        for token in C_TOKEN.finditer(block.body):
            text = token[0]
            if text in "([":
                is_index = text == "[" and re.fullmatch(r"\w+|[\])]", previous[-1]) is not None
                brackets.append(is_index or previous[-1] in ("for", "while"))
            elif text in ")]" and brackets:
                brackets.pop()
            elif token["number"] and (number := _C_NUMBER.fullmatch(text)):
                if text[0] == "." and re.match(r"[\w.)\]]", block.body[token.start() - 1]):
                    continue  # a field, as in `t.0`, or the end of a range
                line = block.body[: token.start()].rpartition("\n")[2]
                is_whole = not re.search(r"[.eE]", number[1]) and "f" not in number[2].lower()
                in_head = bool(re.match(r"\s*(for|while|case)\s[^({]*$", line)) or line.endswith(
                    "."
                )
                constant = Constant(
                    index, token.start(), token.end(), float(number[1]), is_whole, number[2]
                )
                if (
                    previous[-1] == "-"
                    and line.endswith("-")
                    and previous[-2] in (*"=(,[{*/", "return")
                ):
                    constant = replace(constant, start=constant.start - 1, value=-constant.value)
                if "u" in number[2].lower():
                    constant = replace(constant, lower=0)
                yield constant, is_whole and (any(brackets) or in_head)
            if not token["comment"]:
                previous = [previous[-1], text]
