"""Rewrites of blocks that hold whole definitions in a language with braces, matched by name."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import PurePath

from evolve.edits.braces import Item, items_in
from evolve.edits.fingerprint import C_LIKE
from evolve.edits.text import Rejection, dedented, join, split, trim
from evolve.source import Source, marker_in

Items = Sequence[Item]


def merge(parent: Source, codes: Sequence[str], target: int) -> dict[int, str] | None:
    """New bodies by block. None if the target or the reply is not made of whole definitions."""
    path = parent.blocks[target].path
    suffix, blocks = PurePath(path).suffix, _whole_blocks(parent)
    if target not in blocks:
        return None
    listings = [items_in(_without_markers(dedented(code)), suffix) for code in codes]
    readable = [listing for listing in listings if listing is not None]
    if len(readable) < len(listings):
        return None
    old = [item for items in blocks.values() for item in items]
    frozen = _frozen(parent, path)
    new = _meant(readable, old, frozen)
    if not _names(new) & _names(old):
        new = _renamed(new, old, frozen)

    # Of two definitions with one name, the target's is meant.
    home = {name: i for i in sorted(blocks, key=target.__eq__) for name in _names(blocks[i])}
    rewritten = sorted({home[name] for name in _names(new) & home.keys()})
    bodies = {}
    for index in rewritten:
        part = [item for item in new if home.get(item.name, rewritten[0]) == index]
        others = [item for i in blocks if i != index for item in blocks[i]]
        bodies[index] = _render(_with_leftovers(part, blocks[index], [*frozen, *others]))
    return bodies


@lru_cache(maxsize=16)
def _whole_blocks(source: Source) -> dict[int, Items]:
    found: dict[int, Items] = {}
    for index, block in enumerate(source.blocks):
        suffix = PurePath(block.path).suffix
        is_outermost = suffix in C_LIKE and items_in(source.around(block)[0], suffix) is not None
        if is_outermost and _names(items := items_in(block.body, suffix) or ()):
            found[index] = items
    return found


def _frozen(source: Source, path: str) -> Items:
    text = source.files[path]
    blocks = [source.blocks[index] for index in _whole_blocks(source)]
    for block in reversed([block for block in blocks if block.path == path]):
        text = text[: block.start] + text[block.end :]
    return items_in(source.style(path).read(text), PurePath(path).suffix) or ()


def _without_markers(code: str) -> str:
    return join([line for line in split(code) if not marker_in(line) and line.strip() != "..."])


def _meant(listings: Sequence[Items], old: Items, frozen: Items) -> Items:
    """The reply's items, less its echoes, earlier drafts and examples."""
    before = {item.tokens for item in old}
    items = [item for listing in listings for item in listing]
    changed = _names(item for item in items if item.tokens not in before)
    echoes = {item.tokens for item in frozen if item.kind != "directive"} - before
    unwanted = (_names(frozen) | {"main"}) - _names(old)
    is_script = any(item.kind == "statement" for item in old)
    new: list[Item] = []
    for listing in listings:
        kept = [
            item
            for item in listing
            if item.tokens not in echoes
            and not (item.kind == "definition" and item.name in unwanted)
            and not (item.kind == "definition" and item.name in changed and item.tokens in before)
            and (is_script or item.kind != "statement")
        ]
        if _names(kept) or not new:
            new = [item for item in new if item.name not in _names(kept)] + kept
    return new if is_script else _without_examples(new, old)


def _without_examples(new: Items, old: Items) -> Items:
    """Without the variables at the end that only fed statements which are gone."""
    used = _names(_reached(new, _names(old)))
    end = len(new)
    while used and new[end - 1].tokens[0] in ("const", "let", "var"):
        if new[end - 1].name in used:
            break
        end -= 1
    return new[:end]


def _renamed(new: Items, old: Items, frozen: Items) -> Items:
    """Give the reply's one outermost definition the name that the program calls."""
    wanted = (_names(old) & _words(frozen)) or _outermost(old)
    found = _outermost(new)
    if len(wanted) != 1 or len(found) != 1:
        raise Rejection("no_code", f"the reply does not define {' or '.join(sorted(wanted))}")
    (name,), (other,) = wanted, found
    return [
        Item(
            re.sub(rf"\b{re.escape(other)}\b", name, item.text),
            tuple(name if token == other else token for token in item.tokens),
            item.kind,
            name if item.name == other else item.name,
        )
        for item in new
    ]


def _with_leftovers(new: Items, old: Items, outside: Items) -> Items:
    """Add what the reply leaves out and the program still needs."""
    given = {item.tokens for item in new}
    rest = [item for item in old if item.tokens not in given and item.name not in _names(new)]
    if any(item.kind == "statement" for item in new):
        rest = [item for item in rest if item.kind != "statement"]
    nameless = [item for item in rest if not item.name]
    called = _reached(rest, _words(new))
    needed = [*called, *_reached(rest, _outermost(old) | _words([*outside, *nameless]))]
    first = next(row for row, item in enumerate(old) if item.name in _names(new))
    above: list[Item] = []
    below: list[Item] = []
    for row, item in enumerate(old):
        # An `impl` block goes with the type that it names.
        extends = " " in item.name and set(item.name.split()) & _names(needed)
        if item in rest and (item in needed or item in nameless or extends):
            (above if row < first or item in called else below).append(item)
    imports = [item for item in new if item.kind == "import"]
    if not above or any(item.kind == "directive" for item in new):
        return [*above, *new, *below]
    return [*imports, *above, *(item for item in new if item not in imports), *below]


def _reached(items: Items, names: set[str]) -> list[Item]:
    """The items with these names, and those that they use in turn."""
    while not (more := _words(item for item in items if item.name in names)) <= names:
        names = names | more
    return [item for item in items if item.name in names]


def _outermost(items: Items) -> set[str]:
    """The names that no other item uses."""
    return {
        name
        for name in _names(items)
        if " " not in name and name not in _words(item for item in items if item.name != name)
    }


def _names(items: Iterable[Item]) -> set[str]:
    return {item.name for item in items if item.kind == "definition"}


def _words(items: Iterable[Item]) -> set[str]:
    return {token for item in items for token in item.tokens}


def _render(items: Items) -> str:
    texts = [item.text for item in items]
    spaced = [
        text if text.startswith("\n") or text.count("\n") + above.count("\n") <= 2 else f"\n{text}"
        for above, text in zip(["", *texts], texts, strict=False)
    ]
    return join(trim(split("".join(spaced))))
