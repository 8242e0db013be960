"""Finds the numbers in a program's blocks, and writes new ones in their place."""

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
    """Without pinned ones, and without indices, exponents and loop bounds that have no range."""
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
            elif re.search(r"[\w)\]] [-+] $", before[-4:]) and not re.match(r"\s*(%|//)", after):
                before, literal = before[:-2] + ("+ " if before[-2] == "-" else "- "), literal[1:]
        bodies[constant.block] = before + literal + after
    return source.replace(bodies)


def is_pinned(place: Place) -> bool:
    """Whether a comment on its line tells local search what it may do."""
    return bool(_note_at(place.source.blocks[place.block].body, place.start))


def _note_at(body: str, offset: int) -> re.Match[str] | None:
    return _NOTE.search(body, offset, body.find("\n", offset) + 1 or len(body))


def _in_python(source: Source) -> Iterator[tuple[Constant, bool]]:
    for place in places(source):
        node, parent = place.node, place.ancestors[-1]
        is_signed = isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.USub)
        if (is_number(node) and not is_signed) or _is_negative_number(node):
            value = ast.literal_eval(node)
            is_whole = isinstance(value, int)
            is_mask = place.text.lstrip("-")[:2].lower() in ("0x", "0b", "0o")
            is_delicate = is_whole and (
                is_mask or _is_exponent(place) or counts_or_indexes(place) or _steers_a_loop(place)
            )
            yield Constant(place.block, place.start, place.end, value, is_whole), is_delicate


def _is_negative_number(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub) and is_number(node.operand)
    )


def _is_exponent(place: Place) -> bool:
    """Another power makes another formula, and spoils the constants around it."""
    power = place.ancestors[-1]
    return (
        isinstance(power, ast.BinOp) and isinstance(power.op, ast.Pow) and power.right is place.node
    )


def _steers_a_loop(place: Place) -> bool:
    """Such as the numbers in `while i < 10` and `i += 1`."""
    statement = next(each for each in reversed(place.ancestors) if isinstance(each, ast.stmt))
    is_counter = isinstance(statement, ast.AugAssign) and statement.value is place.node
    return isinstance(statement, ast.While) or (is_counter and place.text == "1")


def _in_c_like(source: Source) -> Iterator[tuple[Constant, bool]]:
    for index, block in enumerate(source.blocks):
        brackets: list[bool] = []  # for each open one, whether it holds an index or a loop's head
        is_c_like = PurePath(block.path).suffix in C_LIKE
        for token in C_TOKEN.finditer(block.body if is_c_like else ""):
            before = block.body[block.body.rfind("\n", 0, token.start()) + 1 : token.start()]
            if token[0] in ("(", "["):
                opens = r"[\w\])]$" if token[0] == "[" else r"\b(for|while)\s*$"
                brackets.append(bool(re.search(opens, before)))
            elif token[0] in (")", "]") and brackets:
                brackets.pop()
            elif token["number"] and (constant := _c_constant(index, token, before)):
                in_head = re.match(r"\s*(for|while|case)\s[^({]*$", before)
                yield constant, constant.is_integer and bool(any(brackets) or in_head)


def _c_constant(block: int, token: re.Match[str], before: str) -> Constant | None:
    number = _C_NUMBER.fullmatch(token[0])
    if not number or (token[0][0] == "." and re.search(r"[\w.)\]]$", before)):
        return None  # such as 0x1F, a field as in `t.0`, or the end of a range
    digits, suffix = number.groups()
    is_negative = bool(re.search(r"([=(,\[{*/]|return)\s*-$", before))
    is_unsigned = "u" in suffix.lower()
    if is_negative and is_unsigned:
        return None  # `-1u` stands for every bit
    return Constant(
        block,
        token.start() - is_negative,
        token.end(),
        -float(digits) if is_negative else float(digits),
        is_integer=not re.search(r"[.eEfF]", token[0]),
        suffix=suffix,
        lower=0 if is_unsigned else -math.inf,
    )
