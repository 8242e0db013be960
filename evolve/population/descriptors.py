"""What places a program on a map: the evaluator's metrics, and measures of its structure."""

import re
from collections.abc import Callable, Mapping, Sequence

from evolve.errors import UsageError, suggest
from evolve.program import SEED_ID, Program

_COMMENT = re.compile(r"(?m)(?:^|\s)(?:#|//) .*")


def _count(pattern: str) -> Callable[[str], float]:
    compiled = re.compile(pattern)
    return lambda code: len(compiled.findall(code))


def _nesting(code: str) -> float:
    return len(set(re.findall(r"(?m)^ *(?=\S)", code)))


# By the text, so that they hold for any language.
STRUCTURE: Mapping[str, Callable[[str], float]] = {
    "length": lambda code: len("".join(code.split())),
    "lines": _count(r"\S.*"),
    "nesting": _nesting,
    "branches": _count(r"\b(?:if|elif|case|where)\b"),
    "loops": _count(r"\b(?:for|while|loop)\b"),
    "calls": _count(r"\w\("),
    "constants": _count(r"(?<![\w.])\.?\d"),
}


def describe(program: Program, names: Sequence[str]) -> dict[str, float]:
    """A metric goes before a measure of the same name. One that a child lacks is left out."""
    code = _COMMENT.sub("", "".join(block.body for block in program.source.blocks))
    values = {}
    for name in names:
        if name in program.metrics:
            values[name] = program.metrics[name]
        elif name in STRUCTURE:
            values[name] = STRUCTURE[name](code)
        elif program.id == SEED_ID:
            raise UsageError(
                f"population.descriptors names {name}, which is neither a metric nor built in. "
                + suggest(name, [*program.metrics, *STRUCTURE])
            )
    return values
