"""Turns `[program] evolve`, a list of files and of definitions in them, into a seed program."""

import ast
import warnings
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate

from evolve.errors import UsageError, suggest
from evolve.source import Source, Span, Style, lines_of, marked_spans, whole_span
from evolve.symbols import Symbol, symbols_in


def seed_from(files: Mapping[str, str], targets: Iterable[tuple[str, str]]) -> Source:
    """A target is a path and a dotted name. With no name it is the file, or its marked blocks."""
    found = {span for path, name in targets for span in _spans(path, files[path], name)}
    order = list(files)
    spans: list[Span] = []
    for path, start, end in sorted(found, key=lambda s: (order.index(s[0]), s[1], -s[2])):
        if spans and spans[-1][0] == path and start < spans[-1][2]:  # a class and its own method
            spans[-1] = (path, spans[-1][1], max(end, spans[-1][2]))
        else:
            spans.append((path, start, end))
    return Source(files, tuple(spans))


def definitions_named(name: str, path: str, text: str) -> list[Symbol]:
    """There are several of a property, and of what is defined in two branches of an `if`."""
    known = [each for each in _symbols(path, text) if not each.is_import]
    found = [each for each in known if each.qualified == name]
    found = found or [each for each in known if each.name == name]
    if len(owners := sorted({each.qualified for each in found})) > 1:
        raise UsageError(f"{path} has {' and '.join(owners[:3])}. Name one of them in full.")
    if not found:
        advice = suggest(name, {each.qualified for each in known}) if known else "It defines none."
        raise UsageError(f"{path} has no function or class {name}. {advice}")
    return [each for each in found if each.role != "overload"] or found


def _spans(path: str, text: str, name: str) -> Iterator[Span]:
    whole = whole_span(path, text)
    if not name:
        yield from list(marked_spans(path, text)) or [whole]
        return
    offsets = [whole[1], *accumulate(map(len, lines_of(text)))]
    for symbol in definitions_named(name, path, text):
        yield path, offsets[symbol.rows.start], offsets[symbol.rows.stop]


def _symbols(path: str, text: str) -> Iterator[Symbol]:
    if not path.endswith(".py"):
        raise UsageError(
            f"Only a Python file has definitions to name. Name all of {path}, "
            "and put EVOLVE-BLOCK markers in it if only a part may change."
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            return symbols_in(ast.parse(Style.of(text).read(text)))
    except (SyntaxError, ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid for this Python: {error}. Mend it.") from None
