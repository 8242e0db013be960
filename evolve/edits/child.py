"""Takes the one child that a reply can mean, or none."""

import re
from dataclasses import dataclass, field
from pathlib import PurePath

from evolve.edits import brace_definitions, definitions, fragments, in_place, prose
from evolve.edits.fingerprint import C_LIKE, fingerprint
from evolve.edits.frozen import ignored_changes
from evolve.edits.imports import add_missing_imports
from evolve.edits.python import Names, parse, parses, undefined_names, whole_blocks
from evolve.edits.reply import answer_in, fences_in
from evolve.edits.search_replace import apply_edits, edits_in, has_edits
from evolve.edits.text import Rejection, dedented, join, split
from evolve.sample import MAX_REPLY_CHARS
from evolve.source import Block, Source

_LONGEST_BRIDGE = 400  # characters of prose between two listings or edits that belong together
_LONGEST_AFTERWORD = 80  # the same in a reply that was started on its listing
_LONGEST_LEAD = 200  # characters before the code; more may be reasoning
_INTRODUCES_OLD_CODE = re.compile(
    r"(?i)^\W*((here is|here's) )?(the |your )?"
    r"(original|old|current|previous|before)( \w+){0,2}\W*$"
)
_INTRODUCES_EXAMPLE = re.compile(r"(?i)^\W*(\w+ ){0,3}(usage|output|use it|example)\W*$")
_STARTS_PYTHON = re.compile(
    r"(def|async|class|import|if|elif|for|while|with|return|raise)\b"
    r"|from \S+ import|@\w|#|[)\]}\"']"
    r"|(else|try|except|finally)\b.*:|[\w.]+(, ?\w+)*(\[.*\]|: \S+)? ?[-+*/]?=|[\w.]+\("
)


def interface(seed: Source, evaluator: str) -> Names:
    """The names that every child must keep. In a project, any of its files may use any of them."""
    in_project = frozenset(site.symbol.name for site in in_place.sites(seed))
    return in_project or definitions.used_outside(seed, evaluator)


def goes_by_name(seed: Source) -> bool:
    """Whether a reply's definitions say which block they are for."""
    found = [site for site in in_place.sites(seed) if not site.symbol.is_import]
    if not found:
        return len(whole_blocks(seed)) == len(seed.blocks)
    homes = {(site.symbol.name, site.block) for site in found if not site.symbol.owner}
    is_clear = len(homes) == len(dict(homes))
    return is_clear and len({site.block for site in found}) == len(seed.blocks)


@dataclass(frozen=True)
class Reader:
    """Reads replies to a request for a child of `parent`."""

    parent: Source
    needed: Names = frozenset()
    """The Python names that a child must keep."""
    target: int = 0
    """The block that code belongs to if it does not say."""
    _children: dict[str, Source] = field(default_factory=dict)

    def child(self, reply: str) -> Source:
        """Raises a `Rejection` that says why there is none."""
        if reply not in self._children:  # a reply is often complete at its very end
            self._children[reply] = self._read(reply)
        return self._children[reply]

    def child_from_file(self, text: str) -> Source:
        return self.child(f"``````\n{text}\n``````")

    def _read(self, reply: str) -> Source:
        if len(reply) > MAX_REPLY_CHARS:
            raise Rejection("cut_off", f"the reply is longer than {MAX_REPLY_CHARS} characters")
        answer = answer_in(reply)
        if answer is None:
            raise Rejection("cut_off", "the reply ends inside its reasoning")
        try:
            if has_edits(answer):
                child = in_place.pruned(apply_edits(self.parent, edits_in(answer)), self.needed)
            else:
                child = self._rewrite(answer)
            if self._knows_syntax():
                child = add_missing_imports(child)
            is_new = fingerprint(child) != fingerprint(self.parent)
        except SyntaxError as error:
            place = f", at `{error.text.strip()}`" if error.text else ""
            raise Rejection("syntax_error", f"SyntaxError: {error.msg}{place}") from None
        except RecursionError:
            raise Rejection("syntax_error", "the code is nested too deeply") from None
        if not is_new and (objection := self.objection(answer)):
            raise Rejection("bad_edit", objection)
        return child

    def objection(self, reply: str) -> str:
        """What the model is told if its reply, which has a child, also changes frozen code."""
        codes = [fence.code for fence in fences_in(answer_in(reply) or "")] or [reply]
        if names := ignored_changes(self.parent, codes):
            return f"fixed code cannot change, so the change to {', '.join(names[:3])} was left out"
        return ""

    def is_complete(self, partial_reply: str, *, was_started: bool = False) -> bool:
        """Whether the start of a reply holds all the code that it is going to.

        A reply that `was_started` for the model opens with its answer. Any other may open with
        the old version, or with reasoning that only a later tag shows to be such.
        """
        answer = answer_in(partial_reply) or ""
        lead, *_, rest = re.split(r"```|<<<<<<< SEARCH|>>>>>>> REPLACE", answer) * 2
        has_moved_on = len(rest) > _LONGEST_BRIDGE
        listings, is_in_one = divmod(answer.count("```"), 2)
        goes_on = len(rest) > _LONGEST_AFTERWORD or listings > len(self.parent.blocks)
        if was_started and not lead and listings and not is_in_one and goes_on:
            return True  # also if the code is broken, which a small model would go on about
        if lead.strip() and not was_started and (len(lead) > _LONGEST_LEAD or not has_moved_on):
            return False
        try:
            child = self.child(partial_reply) if rest != answer else None
        except Rejection:
            return False
        if not child or (fingerprint(child) == fingerprint(self.parent) and not was_started):
            return False
        return has_moved_on or (
            not has_edits(answer) and self._lacks_nothing(child, answer, was_started)
        )

    def _lacks_nothing(self, child: Source, answer: str, was_started: bool) -> bool:
        if was_started and any(site.block == self.target for site in in_place.sites(child)):
            text = child.text(child.blocks[self.target].path)
            return "import *" in text or not undefined_names(text)
        if len(child.blocks) > 1:  # the next listing may be for the next block
            return all(
                a.body != b.body for a, b in zip(child.blocks, self.parent.blocks, strict=True)
            )
        if not self._knows_syntax() or not child.blocks[0].is_python:
            # There is no telling a whole block from its first part, but it was asked for one fence.
            return was_started and not child.blocks[0].is_python and answer.startswith("```")
        is_whole = all(re.search(rf"\b{name}\b", answer) for name in self.needed)
        return is_whole and not undefined_names(child.text(child.entry))

    def _knows_syntax(self) -> bool:
        """False if the parent is written for a newer Python than this one, or is itself broken."""
        paths = {block.path for block in self.parent.blocks if block.is_python}
        return all(parses(self.parent.text(path)) for path in paths)

    def _rewrite(self, answer: str) -> Source:
        parent = self.parent
        codes = _listings(answer, parent.blocks[self.target])
        if any(site.block == self.target for site in in_place.sites(parent)):
            return in_place.merge(parent, _python_among(codes), self.needed, self.target)
        if bodies := brace_definitions.merge(parent, codes, self.target):
            return parent.replace(bodies)
        whole = whole_blocks(parent)
        if self.target not in whole or (
            len(whole) < len(parent.blocks) and any(map(fragments.marked_bodies, codes))
        ):
            return parent.replace(fragments.place(parent, codes, self.target))
        return parent.replace(definitions.merge(parent, _python_among(codes), self.needed))


def _python_among(codes: list[str]) -> list[str]:
    codes = list(map(dedented, codes))
    broken = [code for code in codes if not parses(code)]
    for code in broken:
        if len(broken) == len(codes) or re.search(r"(?m)^(def|class) ", code):
            parse(code)  # raises; what is neither is sample output
    return [code for code in codes if code not in broken]


def _listings(answer: str, block: Block) -> list[str]:
    """The code in an answer, fenced or bare."""
    suffix = PurePath(block.path).suffix
    fences = fences_in(answer, nested=prose.is_prose(block.path))
    if fences and not fences[-1].closed and fences[-1].code.strip():
        raise Rejection("cut_off", "the reply ends inside its code")
    if fences := [fence for fence in fences if fence.code.strip()]:
        takes_any = suffix == ".sh" or prose.is_prose(block.path)
        fences = [fence for fence in fences if fence.is_code or takes_any] or fences
        rest = [fence for fence in fences if not _INTRODUCES_OLD_CODE.match(fence.lead)]
        fences = [fence for fence in fences if not _INTRODUCES_EXAMPLE.match(fence.lead)] or fences
        fences = [fence for fence in fences if fence in rest] or fences
        return [fence.code for fence in fences]
    lines = split(answer)
    if block.is_python:
        lines = _python_lines(lines)
    elif suffix in C_LIKE:
        rows = [row for row, line in enumerate(lines) if re.search(r"[;{}]\s*(//.*)?$|^#\w", line)]
        lines = lines[rows[0] : rows[-1] + 1] if rows else []
    else:
        lines = split(prose.unfenced(answer)) if prose.is_prose(block.path) else []
    if not "".join(lines).strip():
        raise Rejection("no_code", "the reply holds no code")
    return [join(lines)]


def _python_lines(lines: list[str]) -> list[str]:
    """Without the paragraphs of prose."""
    kept: list[str] = []
    in_code = in_string = False
    for line in lines:
        if not in_string and line.strip() and not (in_code and line.startswith(" ")):
            in_code = bool(_STARTS_PYTHON.match(line.lstrip())) and not line.startswith("```")
        if in_code:
            kept.append(line)
            in_string ^= line.count('"""') % 2 == 1
    return kept if any(line.strip() and not line.startswith("#") for line in kept) else []
