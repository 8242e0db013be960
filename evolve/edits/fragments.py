"""Rewrites of blocks in any language, which are found by the markers or the frozen text around."""

import re
from collections.abc import Sequence

from evolve.edits.text import bare, join, margin, shift, split, trim
from evolve.source import Source, marker_in

_SHORTEST_ANCHOR = 6  # characters; a lone brace could be anywhere


def marked_bodies(code: str) -> list[list[str]]:
    bodies: list[list[str]] = []
    start = None
    lines = split(code)
    for row, line in enumerate(lines):
        if marker_in(line) == "START":
            start = row + 1
        elif marker_in(line) and start is not None:
            bodies.append(lines[start:row])
            start = None
    return bodies


def place(parent: Source, codes: Sequence[str], target: int) -> dict[int, str]:
    """New bodies by block. Code that does not say where it belongs is for the block `target`."""
    count = len(parent.blocks)
    marked = [body for code in codes for body in marked_bodies(code)]
    if marked and len(marked) % count == 0:
        found = dict(enumerate(marked[-count:]))
    elif len(codes) == count > 1 and not marked:
        found = {index: split(code) for index, code in enumerate(codes)}
    else:
        code = _likeliest(codes, parent.blocks[target].body)
        lines = [line for line in split(code) if not marker_in(line)]
        cuts = {index: _between(lines, *_neighbours(parent, index)) for index in range(count)}
        found = {index: cut for index, cut in cuts.items() if cut is not None}
        found = found or {target: marked[-1] if marked else lines}
    return {index: _fit(lines, parent.blocks[index].body) for index, lines in found.items()}


def _likeliest(codes: Sequence[str], body: str) -> str:
    """Of several listings, the last that is like the block and is not the block."""
    words = set(re.findall(r"\w+", body))
    changed = [code for code in codes if code.split() != body.split()] or codes
    shared = [len(words & set(re.findall(r"\w+", code))) for code in changed]
    return [code for code, n in zip(changed, shared, strict=True) if n >= 0.7 * max(shared)][-1]


def _neighbours(source: Source, index: int) -> tuple[list[str], list[str]]:
    """The frozen lines above and below a block, up to the next block, from the block outwards."""
    before, after = source.around(source.blocks[index])

    def outwards(lines: list[str]) -> list[str]:
        lines = lines[bool(lines and marker_in(lines[0])) :]
        end = next((row for row, line in enumerate(lines) if marker_in(line)), None)
        return [key for line in lines[:end] if (key := _key(line))]

    return outwards(split(before)[::-1]), outwards(split(after))


def _between(lines: list[str], above: list[str], below: list[str]) -> list[str] | None:
    """What lies between echoes of the frozen lines, or None if there is no echo."""
    echo_above, start = _echo(lines[::-1], above)
    if echo_above >= _SHORTEST_ANCHOR:
        lines = lines[len(lines) - start :]
    echo_below, end = _echo(lines, below)
    if echo_above >= _SHORTEST_ANCHOR or echo_below >= _SHORTEST_ANCHOR:
        return lines[:end] if echo_below else lines
    return None


def _echo(lines: list[str], frozen: list[str]) -> tuple[int, int]:
    """The length in characters, and the first row, of the longest run that starts as `frozen`."""
    rows = [(row, key) for row, line in enumerate(lines) if (key := _key(line))]
    best = (0, len(lines))
    for at, (row, key) in enumerate(rows):
        if frozen and key == frozen[0]:
            length = 0
            for (_, ours), theirs in zip(rows[at:], frozen, strict=False):
                if ours != theirs:
                    break
                length += len(ours)
            best = max(best, (length, row))
    return best


def _fit(lines: list[str], old_body: str) -> str:
    lines = trim(lines)
    return join(
        shift(lines, margin(split(old_body)) - margin(lines)) if old_body.strip() else lines
    )


def _key(line: str) -> str:
    """A function's first line goes by its name, since a model may add type hints to it."""
    header = re.match(r"\s*(def \w+\().*:\s*$", line)
    return f"function {header[1]}" if header else bare(line)
