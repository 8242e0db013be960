"""SEARCH/REPLACE edits. All of a reply's edits apply, or none."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from evolve.edits.text import Rejection, bare, indent_of, join, margin, shift, split, squeeze, trim
from evolve.source import Source, marker_in

_SEARCH = re.compile(r"(?m)^[ \t]*<{4,} *SEARCH\b.*$")
_DIVIDER = re.compile(r"(?m)^[ \t]*={5,}[ \t]*$")
_REPLACE = re.compile(r"(?m)^[ \t]*>{4,} *(REPLACE\b.*)?$")

_END_OF_FENCE = re.compile(r"(?m)^```[ \t]*$")
_IMPORT = re.compile(r"(import|from \S+ import) ")

# Ways to compare lines, from the strictest. The first that finds the text decides.
_LIKENESSES: tuple[Callable[[str], str], ...] = (str.rstrip, squeeze, bare)


@dataclass(frozen=True)
class Edit:
    search: list[str]
    replace: list[str]


def has_edits(answer: str) -> bool:
    return bool(_SEARCH.search(answer))


def edits_in(answer: str) -> list[Edit]:
    edits = []
    for text in _SEARCH.split(answer)[1:]:
        end = _REPLACE.search(text) or _END_OF_FENCE.search(text)
        halves = _DIVIDER.split(text[: end.start()]) if end else []
        if len(halves) == 3 and not halves[2].strip():
            halves.pop()
        if len(halves) != 2:
            raise Rejection("bad_edit", "an edit needs one ======= line, then >>>>>>> REPLACE")
        if (edit := Edit(*map(_code_lines, halves))) not in edits:  # a model may say it twice
            edits.append(edit)
    return edits


def _code_lines(text: str) -> list[str]:
    lines = split(text)
    return trim([line for line in lines if not marker_in(line) and not line.startswith("```")])


def apply_edits(parent: Source, edits: list[Edit]) -> Source:
    bodies = [split(block.body) for block in parent.blocks]
    for edit in edits:
        if not edit.search:
            raise Rejection("bad_edit", "the SEARCH text is empty")
        if not _apply(edit, bodies) and not _apply(_without_context(edit), bodies):
            frozen = any(_places(edit.search, split(parent.text(p)), bare) for p in parent.files)
            problem = "is outside the code that may change" if frozen else "is not in the program"
            raise Rejection("bad_edit", f"the SEARCH text {problem}: `{edit.search[0].strip()}`")
    changed = (i for i, body in enumerate(bodies) if body != split(parent.blocks[i].body))
    return parent.replace({index: join(bodies[index]) for index in changed})


def _apply(edit: Edit, bodies: list[list[str]]) -> bool:
    """Make the edit if its text is in one place. Returns False if it is in none."""
    for likeness in _LIKENESSES:
        found = [(body, span) for body in bodies for span in _places(edit.search, body, likeness)]
        if found:
            body, (start, end) = _only(found, edit)
            body[start:end] = _reindent(edit, body[start:end])
            return True
    if len(edit.search) != 1:
        return False
    phrase = edit.search[0].strip()
    pattern = re.compile(rf"(?<![\w.]){re.escape(phrase)}(?![\w.])")
    within = [
        (body, (row, match.start()))
        for body in bodies
        for row, line in enumerate(body)
        for match in pattern.finditer(line)
    ]
    if not within:
        return False
    body, (row, column) = _only(within, edit)
    line = body[row]
    new = "\n".join(shift(edit.replace, indent_of(line) - margin(edit.replace))).strip()
    body[row : row + 1] = split(line[:column] + new + line[column + len(phrase) :])
    return True


_Place = tuple[list[str], tuple[int, int]]


def _only(places: list[_Place], edit: Edit) -> _Place:
    if len(places) > 1:
        reason = f"the SEARCH text is in {len(places)} places: `{edit.search[0].strip()}`"
        raise Rejection("bad_edit", reason)
    return places[0]


def _places(
    search: list[str], lines: list[str], likeness: Callable[[str], str]
) -> list[tuple[int, int]]:
    wanted = [key for key in map(likeness, search) if key]
    rows = [(row, key) for row, key in enumerate(map(likeness, lines)) if key]
    keys = [key for _, key in rows]
    return [
        (rows[at][0], rows[at + len(wanted) - 1][0] + 1)
        for at, key in enumerate(keys)
        if wanted and key == wanted[0] and keys[at : at + len(wanted)] == wanted
    ]


def _reindent(edit: Edit, found: list[str]) -> list[str]:
    """The replacement, indented as the text that it replaces is."""
    theirs, ours = (
        [indent_of(line) for line in each if bare(line)] for each in (edit.search, found)
    )
    if not (theirs and ours and edit.replace):
        return edit.replace
    if len(theirs) == len(ours) and len(set(theirs)) > 1 and len(set(ours)) > 1:
        scale = (max(ours) - min(ours)) / (max(theirs) - min(theirs))
        if scale in (0.5, 2) and all(
            o - min(ours) == (t - min(theirs)) * scale for t, o in zip(theirs, ours, strict=True)
        ):
            return [
                " " * int(min(ours) + (indent_of(line) - min(theirs)) * scale) + line.lstrip(" ")
                for line in edit.replace
            ]
    start = indent_of(next((line for line in edit.replace if bare(line)), edit.replace[0]))
    if theirs[0] == ours[0] and margin(edit.replace) >= min(ours[0], 1):
        return edit.replace  # the model knows the indent, so a different one is meant
    return shift(edit.replace, ours[0] - start)


def _without_context(edit: Edit) -> Edit:
    """Without leading imports and the unchanged lines at either end, which may be frozen."""
    search, replace = list(edit.search), list(edit.replace)
    for end in (0, -1):
        while len(search) > 1 and replace and search[end] == replace[end]:
            del search[end], replace[end]
    while len(search) > 1 and (_IMPORT.match(search[0]) or not search[0].strip()):
        del search[0]
    return Edit(trim(search), trim(replace))
