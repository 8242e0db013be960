"""Rewrites of Python blocks that hold whole definitions, which are matched by name."""

import __future__

import ast
import re
from collections.abc import Sequence
from functools import lru_cache

from evolve.edits.python import (
    Names,
    Statement,
    defined_in,
    parses,
    read_in,
    statements,
    whole_blocks,
)
from evolve.edits.text import Rejection, join, shift, split
from evolve.source import Source
from evolve.symbols import is_bare_constant

Body = Sequence[Statement]
MAX_STATEMENTS = 2000  # at the top level of a reply; matching them takes quadratic time


def used_outside(seed: Source, evaluator: str) -> Names:
    """The blocks' names that the evaluator or the frozen text may use."""
    own = [each for body in _bodies(seed).values() for each in body]
    names = defined_in(each for each in own if not each.is_import)
    internal = frozenset().union(*(each.reads - each.defines for each in own))
    outside = [evaluator, *(seed.files[p] for p in seed.files if p != seed.entry)]
    mentioned = frozenset(re.findall(r"\w+", " ".join(outside))) | read_in(_frozen(seed))
    return (names - internal) | (names & mentioned)


def merge(parent: Source, codes: Sequence[str], needed: Names) -> dict[int, str]:
    """New bodies for the blocks whose definitions the codes rewrite."""
    blocks = _bodies(parent)
    old = [each for body in blocks.values() for each in body]
    home = {name: i for i in blocks for s in blocks[i] if not s.is_import for name in s.defines}
    new = meant(codes, old, needed, _frozen(parent))

    rewritten = sorted({home[name] for name in defined_in(new) & home.keys()})
    if not rewritten and (needed or len(blocks) > 1 or not new):
        raise Rejection("no_code", f"the reply does not define {' or '.join(sorted(needed))}")
    rewritten = rewritten or list(blocks)
    used = closure([*new, *old], needed | read_in(new) | read_in(filter(_is_action, old)), new)
    bodies = {}
    for index in rewritten:
        path = parent.blocks[index].path
        takes_new_names = index == next(i for i in rewritten if parent.blocks[i].path == path)
        part = [
            each
            for each in new
            if min((home[n] for n in each.defines if n in home), default=None)
            in ((index, None) if takes_new_names else (index,))
        ]
        bodies[index] = _render(
            _with_leftovers(part, blocks[index], used | read_in(_frozen(parent)))
        )
    return bodies


def meant(codes: Sequence[str], old: Body, needed: Names, frozen: Body = ()) -> Body:
    """The statements of a reply, less its echoes, earlier drafts and examples."""
    listings = [statements(_with_header(code, old, needed)) for code in codes]
    if sum(map(len, listings)) > MAX_STATEMENTS:
        raise Rejection("cut_off", f"the code has more than {MAX_STATEMENTS} top-level statements")
    new = _joined(listings)
    new = _without_echoes(new, frozen, needed | defined_in(s for s in old if not s.is_import))
    new = _latest(_with_names_restored(new, old, needed), old)
    return new if any(map(_is_action, old)) else _without_examples(new, needed)


def _bodies(source: Source) -> dict[int, Body]:
    return {index: statements(source.blocks[index].body) for index in whole_blocks(source)}


@lru_cache(maxsize=64)
def _frozen(source: Source) -> Body:
    """The top-level statements outside the whole blocks, in the files that have such blocks."""
    whole = [source.blocks[index] for index in whole_blocks(source)]
    found: list[Statement] = []
    for path in dict.fromkeys(block.path for block in whole):
        text = source.files[path]
        for block in reversed(whole):
            if block.path == path:
                text = text[: block.start] + text[block.end :]
        if parses(code := source.style(path).read(text)):
            found += statements(code)
    return found


def _joined(listings: Sequence[Body]) -> Body:
    """Once there are definitions, a listing with none is an example, unless they need it."""
    joined: list[Statement] = []
    for listing in listings:
        has_definitions = [any(each.is_definition for each in body) for body in (joined, listing)]
        is_needed = defined_in(listing) & (read_in(joined) - defined_in(joined))
        if has_definitions != [True, False] or is_needed:
            joined += listing
    return joined


def _with_header(code: str, old: Body, needed: Names) -> str:
    """Put the bare body of the one function that is needed back under its first line."""
    functions = [each for each in old if each.defines & needed]
    is_body = any(isinstance(each.node, ast.Return) for each in statements(code))
    if is_body and len(functions) == 1 and isinstance(node := functions[0].node, ast.FunctionDef):
        return f"def {node.name}({ast.unparse(node.args)}):\n" + join(shift(split(code), 4))
    return code


def _without_echoes(new: Body, frozen: Body, own: Names) -> Body:
    fixed = defined_in(each for each in frozen if not each.is_import) - own
    seen = {each.structure for each in frozen}
    return [each for each in new if each.structure not in seen and not each.defines & fixed]


def _with_names_restored(new: Body, old: Body, needed: Names) -> Body:
    """Give a renamed function or class its name back, where only one can be meant."""
    unchanged = {each.structure for each in old}
    changed = [each for each in new if each.is_definition and each.structure not in unchanged]
    if defined_in(changed) & defined_in(old):
        return new
    repeated = {each.structure for each in new}
    pairs = [
        (renamed, original)
        for renamed in changed
        for original in old
        if (original.defines & needed or original.structure not in repeated)
        and _signature(renamed.node) == _signature(original.node)
        and not renamed.defines & read_in(each for each in changed if each is not renamed)
        and not original.defines & renamed.reads
    ]
    alike = [(a, b) for a, b in pairs if min(a.defines).startswith(min(b.defines))]
    pairs = alike or pairs
    if len(pairs) != 1:
        return new
    ((wrong,), (right,)) = (each.defines for each in pairs[0])
    return statements(re.sub(rf"(?<![\w.]){wrong}\b", right, "".join(each.text for each in new)))


def _signature(node: ast.stmt) -> object:
    if isinstance(node, ast.FunctionDef):
        return len(node.args.args) - len(node.args.defaults)
    return type(node)


def _latest(new: Body, old: Body) -> Body:
    """One of each import and definition: the last that is not the parent's own."""
    unchanged = {each.structure for each in old}
    chosen: dict[object, Statement] = {}
    for each in new:
        key = each.defines if each.is_definition else each.structure if each.is_import else each
        if key not in chosen or each.structure not in unchanged:
            chosen[key] = each
    return list(chosen.values())


def _is_action(statement: Statement) -> bool:
    """Whether it is a script's step, which is there for its effect."""
    is_text = is_bare_constant(statement.node)
    return not (statement.defines or is_text) or "__name__" in statement.reads


def _without_examples(new: Body, needed: Names) -> Body:
    """Without the statements that show how to use the code, and what only those use."""
    used = closure(new, needed)
    results = defined_in(each for each in new if each.is_definition) | {"print", "__name__"}
    data = used & defined_in(each for each in new if not (each.is_definition or each.is_import))
    # Such as `def init(): TABLE[0] = 1`, which nothing but a call at the top level uses.
    fillers = defined_in(each for each in new if each.is_definition and each.reads & data) - used
    examples = []
    for each in new:
        is_quiet = not each.reads & {"print", "__name__"}
        fills = (each.reads & data and _stores(each)) or (each.reads & fillers and not each.defines)
        sets_up = each.defines & used or (is_quiet and fills and not each.reads & needed)
        if each.reads & results and not each.is_definition and not sets_up:
            examples.append(each)
            results |= each.defines
    only_shown = closure(new, read_in(examples)) - used
    rest = [each for each in new if each not in examples and not each.defines & only_shown]
    return [each for each in rest if each.is_definition or not each.reads & only_shown]


def _stores(statement: Statement) -> bool:
    """Whether it fills in something, as `TABLE[0] = f(0)` or `TABLE.append(f(0))` does."""
    return any(
        isinstance(node, ast.Attribute)
        or (isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store))
        for node in ast.walk(statement.node)
    )


def closure(body: Body, names: Names, overriding: Body = ()) -> Names:
    """The names, and all that their definitions read. An overridden definition does not count."""
    replaced = defined_in(overriding)
    body = [each for each in body if each in overriding or not each.defines & replaced]
    while more := read_in(each for each in body if each.defines & names) - names:
        names |= more
    return names


def _with_leftovers(new: Body, old: Body, used: Names) -> Body:
    """The new statements, and in their old places those that the reply left out but still uses."""
    used |= {"*", *__future__.all_feature_names}
    body = [each for each in new if not each.is_import or each.defines & used]
    has_actions = any(map(_is_action, new))
    place = next((at for at, each in enumerate(body) if not each.is_import), len(body))
    for each in old:
        successors = [at for at, s in enumerate(body) if s in new and s.defines & each.defines]
        if successors:
            place = max(place, successors[-1] + 1)
        elif each.defines & used or (_is_action(each) and not has_actions):
            body.insert(place, each)
            place += 1
    return sorted(body, key=lambda each: getattr(each.node, "module", "") != "__future__")


def _render(body: Body) -> str:
    text = ""
    for previous, each in zip([None, *body], body, strict=False):
        if previous is None:
            text = each.text.lstrip("\n")
        elif each.is_definition or previous.is_definition:
            text += "\n\n" + each.text.lstrip("\n")
        else:
            text += each.text
    return text
