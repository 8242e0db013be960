"""Rewrites of a project's Python. Each definition takes its old place, and nothing else moves."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from evolve.edits import definitions
from evolve.edits.python import (
    Names,
    Statement,
    defined_in,
    parse,
    parses,
    statements,
    undefined_names,
)
from evolve.edits.restyle import Listing, body_start, in_style_of
from evolve.edits.text import Rejection, join, split, trim
from evolve.source import Source
from evolve.symbols import FUNCTIONS, IMPORTS, Symbol, symbols_in


@dataclass(frozen=True)
class Site:
    """A symbol that lies wholly in a block."""

    block: int
    symbol: Symbol


Change = tuple[int, range, list[str]]  # a block, rows of its file, and the lines to put there


@lru_cache(maxsize=64)
def sites(source: Source) -> list[Site]:
    """None but in a program whose blocks are given as spans."""
    found = []
    for index, block in enumerate(source.blocks if source.spans else ()):
        if block.is_python and parses(text := source.text(block.path)):
            rows = source.rows(block)
            inside = (
                s for s in symbols_in(parse(text)) if s.rows[0] in rows and s.rows[-1] in rows
            )
            found += [Site(index, symbol) for symbol in inside]
    return found


def sole_name(seed: Source, block: int) -> str:
    """That of the definition that a block consists of, if it is one."""
    names = {site.symbol.qualified for site in _outermost(sites(seed)) if site.block == block}
    return names.pop() if len(names) == 1 else ""


def merge(parent: Source, codes: Sequence[str], needed: Names, target: int) -> Source:
    """The child that the codes mean. A name that several blocks define is the block `target`'s."""
    known = sorted(sites(parent), key=lambda site: site.block != target)
    old = [Statement(s.symbol.node, "") for s in known if not s.symbol.is_import]
    # The class of a method is needed too, or what only it uses would pass for an example.
    owners = {site.symbol.owner.partition(".")[0] for site in known} - {""}
    code = "".join(each.text for each in definitions.meant(codes, old, needed | owners))
    changes = list(_replacements(parent, known, code))
    if not changes:
        names = [site.symbol.name for site in known if site.symbol.name in needed]
        raise Rejection("no_code", f"the reply does not define {' or '.join(names[:5])}")
    return pruned(supply(_changed(parent, changes), code), needed)


def supply(source: Source, code: str) -> Source:
    """Add those imports, helpers and constants of the code that the blocks use and lack."""
    offered = list(_singly(statements(code)))
    changes: list[Change] = []
    given: dict[str, Names] = {}
    for site in _outermost(sites(source)):
        path = source.blocks[site.block].path
        bound = given.setdefault(path, defined_in(statements(source.text(path))))
        if wanted := _wanted_by(site.symbol.node, offered, bound):
            changes += _insertions(source, site, wanted)
            given[path] |= frozenset() if site.symbol.owner else defined_in(wanted)
    return _changed(source, changes)


def _replacements(parent: Source, known: Sequence[Site], code: str) -> Iterator[Change]:
    reply, done = split(code), range(0)
    members: list[Symbol] = []
    rewritten: list[Site] = []
    for new in symbols_in(parse(code)):
        if new.is_import or new.rows[0] in done:
            continue
        if not (site := _site_of(new, known)):
            members += [new] if new.owner or _takes_self(new) else []
        elif not _is_same_class(new.node, site.symbol.node) and site not in rewritten:
            old = Listing(split(parent.text(parent.blocks[site.block].path)), site.symbol)
            yield site.block, site.symbol.rows, in_style_of(old, Listing(reply, new))
            rewritten.append(site)
            done = new.rows
    for new in members:
        if beside := _neighbour(parent, new, [*rewritten, *reversed(known)]):
            end = beside.symbol.rows.stop
            lines = Listing(reply, new).moved_to(beside.symbol.node.col_offset)
            yield beside.block, range(end, end), ["", *lines]


def _site_of(new: Symbol, known: Sequence[Site]) -> Site | None:
    """A method may come without its class."""
    alike = [s for s in known if (s.symbol.name, s.symbol.role) == (new.name, new.role)]
    alike = [site for site in alike if not site.symbol.is_import and new.role != "overload"]
    exact = [site for site in alike if site.symbol.owner == new.owner]
    is_function = isinstance(new.node, FUNCTIONS)
    loose = [site for site in alike if site.symbol.owner and is_function and not new.owner]
    return next(iter(loose + exact if _takes_self(new) else exact + loose), None)


def _neighbour(parent: Source, member: Symbol, known: Sequence[Site]) -> Site | None:
    """Where a class's new member goes. There is no place for a version of a frozen one."""
    for site in known:
        owner = site.symbol.owner
        if owner and member.owner in ("", owner):
            others = symbols_in(parse(parent.text(parent.blocks[site.block].path)))
            return None if any((s.owner, s.name) == (owner, member.name) for s in others) else site
    return None


def _takes_self(symbol: Symbol) -> bool:
    arguments = symbol.node.args.args if isinstance(symbol.node, FUNCTIONS) else []
    return bool(arguments) and arguments[0].arg in ("self", "cls")


def _is_same_class(new: ast.stmt, old: ast.stmt) -> bool:
    """Then its members are matched one by one, and those that the reply leaves out stay."""
    if not (isinstance(new, ast.ClassDef) and isinstance(old, ast.ClassDef)):
        return False
    ours, theirs = (
        {*map(ast.dump, (*c.bases, *c.keywords, *c.decorator_list))} for c in (old, new)
    )
    return theirs <= ours


def _outermost(found: Sequence[Site]) -> Iterator[Site]:
    classes = {(site.block, site.symbol.qualified) for site in found}
    return (site for site in found if (site.block, site.symbol.owner) not in classes)


def _singly(body: Iterable[Statement]) -> Iterator[Statement]:
    """With one name to an import."""
    for each in body:
        if not isinstance(node := each.node, IMPORTS):
            yield each
            continue
        head = ast.unparse(node).partition("import ")[0]
        for alias in node.names:
            yield from statements(f"{head}import {ast.unparse(alias)}\n")


def _wanted_by(node: ast.stmt, offered: Sequence[Statement], bound: Names) -> list[Statement]:
    shadowed = Statement(node, "").reads.intersection(dir(builtins))
    lacking = (undefined_names(ast.unparse(node)) | shadowed) - bound
    new = [each for each in offered if not each.defines & bound]
    used = definitions.closure(new, lacking) & defined_in(new)
    return [each for each in new if (each.defines or each.reads) & used]


def _insertions(source: Source, site: Site, wanted: Sequence[Statement]) -> Iterator[Change]:
    """A block in a class has no room for a module's names, so there they go into the method."""
    node, row = site.symbol.node, site.symbol.rows.start
    indent, gap = node.col_offset, ["", ""]
    if site.symbol.owner and isinstance(node, FUNCTIONS):
        lines = split(source.text(source.blocks[site.block].path))
        row, indent, gap = body_start(node, lines), node.body[0].col_offset, [""]
    imports = [" " * indent + each.text.strip() for each in wanted if each.is_import]
    above = [
        each.symbol.rows.stop
        for each in sites(source)
        if each.block == site.block and each.symbol.is_import and not each.symbol.node.col_offset
    ]
    if above and max(above) <= row:
        yield site.block, range(max(above), max(above)), imports
    elif imports:
        yield site.block, range(row, row), imports + gap
    for each in wanted:
        if not each.is_import:
            lines = [line and " " * indent + line for line in trim(split(each.text))]
            yield site.block, range(row, row), lines + gap


def pruned(source: Source, needed: Names) -> Source:
    """Without what an earlier child added and this one no longer uses."""
    for site in sites(source) if needed else ():
        name, rows = site.symbol.name, site.symbol.rows
        if name in needed or name.startswith("__"):
            continue
        block = source.blocks[site.block]
        lines = split(source.text(block.path))
        others = (text for path, text in source.files.items() if path != block.path)
        rest = "\n".join([*lines[: rows.start], *lines[rows.stop :], *others])
        is_in_new_class = site.symbol.owner.rpartition(".")[2] not in needed and (
            site not in _outermost(sites(source))
        )
        if not is_in_new_class and not re.search(rf"\b{re.escape(name)}\b", rest):
            gone = _with_its_gap(rows, lines, source.rows(block))
            return pruned(_changed(source, [(site.block, gone, [])]), needed)
    return source


def _with_its_gap(rows: range, lines: list[str], block: range) -> range:
    start, stop = rows.start, rows.stop
    is_first = start == block.start or not lines[start - 1].strip()
    while is_first and stop < block.stop and not lines[stop].strip():
        stop += 1
    while stop == block.stop and start > block.start and not lines[start - 1].strip():
        start -= 1
    return range(start, stop)


def _changed(source: Source, changes: Sequence[Change]) -> Source:
    bodies = {index: split(source.blocks[index].body) for index, _, _ in changes}
    for index, rows, lines in sorted(changes, key=lambda c: (c[1].start, c[1].stop))[::-1]:
        first = source.rows(source.blocks[index]).start
        bodies[index][rows.start - first : rows.stop - first] = lines
    return source.replace({index: join(lines) for index, lines in bodies.items()})
