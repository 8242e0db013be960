"""A program's files, as frozen text with blocks that may change."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from functools import cached_property, lru_cache

from evolve.errors import UsageError

BOM = "\ufeff"
_WORDS = r"EVOLVE[-_ ]BLOCK[-_ ](START|END)\b"
# Most comments open with punctuation. Those of batch files, m4, Fortran, Basic and Vim do not.
_ODD_COMMENT = r"""\s*(?:@?REM|dnl|C|'|")\s+(?=[-\w ]+\s*$)"""
_MARKER = re.compile(rf"(?:[^\w\"'`]*|{_ODD_COMMENT}){_WORDS}", re.IGNORECASE)
_MISPLACED_MARKER = re.compile(rf"(#|//|/\*)\s*{_WORDS}\W*$")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")


def lines_of(text: str) -> list[str]:
    """Lines with their ends. `str.splitlines` would also break at form feeds and the like."""
    return _LINE.findall(text)


def marker_in(line: str) -> str | None:
    """START or END, if the line is a marker."""
    match = _MARKER.match(line)
    return match[1].upper() if match else None


def _without_marker(line: str) -> str:
    while not marker_in(line) and (misplaced := _MISPLACED_MARKER.search(line)):
        line = line[: misplaced.start()].rstrip() + "\n"
    return "" if marker_in(line) else line


def tabs_to_spaces(text: str) -> str:
    return re.sub(r"(?m)^\t+", lambda tabs: "    " * len(tabs[0]), text)


def _spaces_to_tabs(text: str) -> str:
    if re.search(r"(?m)^( *)\S.*:\n\1  \S", text):  # a model indented by two
        margin = min(map(len, re.findall(r"(?m)^ *(?=\S)", text)))
        text = re.sub(rf"(?m)^ {{{margin}}}( +)", lambda indent: indent[0] + indent[1], text)
    return re.sub(r"(?m)^(    )+", lambda spaces: "\t" * (len(spaces[0]) // 4), text)


@dataclass(frozen=True)
class Style:
    """How a file is saved. Everything but the file itself sees `\\n` and spaces."""

    line_end: str
    tabs: bool

    @staticmethod
    @lru_cache(maxsize=64)
    def of(text: str) -> Style:
        line_end = _LINE_END.search(text)
        has_tabs = len(re.findall(r"(?m)^\t", text)) > len(re.findall(r"(?m)^  +[^ *]", text))
        return Style(line_end[0] if line_end else "\n", has_tabs)

    def read(self, text: str) -> str:
        text = _LINE_END.sub("\n", text.removeprefix(BOM))
        return tabs_to_spaces(text) if self.tabs else text

    def write(self, text: str) -> str:
        return (_spaces_to_tabs(text) if self.tabs else text).replace("\n", self.line_end)

    def rewrite(self, old: str, text: str) -> str:
        """As `write`, but lines that are in `old` keep their own ends and indents."""
        lines, kept = lines_of(self.write(text)), lines_of(old)
        if (regular := self.write(self.read(old))) != old:
            matcher = SequenceMatcher(None, lines_of(regular), lines, autojunk=False)
            for there, here, count in matcher.get_matching_blocks():
                lines[here : here + count] = kept[there : there + count]
        return "".join(lines)


@dataclass(frozen=True)
class Block:
    """A part of a file that may change: the characters from `start` to `end`."""

    path: str
    start: int
    end: int
    body: str

    @property
    def is_python(self) -> bool:
        return self.path.endswith(".py")


Span = tuple[str, int, int]
"""A path, and the offsets at which a block starts and ends."""


@dataclass(frozen=True)
class Source:
    files: Mapping[str, str]
    spans: tuple[Span, ...] = ()
    """The blocks of a project in place, which has no markers."""

    def __hash__(self) -> int:
        return hash(tuple(self.files.values()))

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """The marked blocks. With no markers anywhere, each file is one block."""
        spans = (
            self.spans
            or [span for path, text in self.files.items() for span in marked_spans(path, text)]
            or [whole_span(path, text) for path, text in self.files.items()]
        )
        return tuple(
            Block(path, start, end, self.style(path).read(self.files[path][start:end]))
            for path, start, end in spans
        )

    @property
    def entry(self) -> str:
        """The file that the evaluator gets as `program`: the first one that evolves."""
        return self.blocks[0].path

    @cached_property
    def size(self) -> int:
        """The characters that may change, spacing aside."""
        return sum(len("".join(block.body.split())) for block in self.blocks)

    def style(self, path: str) -> Style:
        return Style.of(self.files[path])

    def text(self, path: str) -> str:
        """A whole file, in the plain style of the blocks' bodies."""
        return self.style(path).read(self.files[path])

    def around(self, block: Block) -> tuple[str, str]:
        """The block's file before and after it."""
        text, style = self.files[block.path], self.style(block.path)
        return style.read(text[: block.start]), style.read(text[block.end :])

    def rows(self, block: Block) -> range:
        """The block's lines in its file, counted from 0."""
        first = len(_LINE_END.findall(self.files[block.path], 0, block.start))
        return range(first, first + len(lines_of(block.body)))

    def replace(self, bodies: Mapping[int, str]) -> Source:
        """A child in which the blocks with these indices have new bodies. No other byte changes."""
        files, spans = dict(self.files), self.spans
        for index in sorted(bodies, reverse=True):
            block = self.blocks[index]
            body = "".join(map(_without_marker, lines_of(_LINE_END.sub("\n", bodies[index]))))
            if body != block.body:
                body += "\n" if body and not body.endswith("\n") else ""
                text, style = files[block.path], self.style(block.path)
                new = style.rewrite(text[block.start : block.end], body)
                if spans and block.body and not block.body.endswith("\n"):
                    new = new.removesuffix(style.line_end)
                files[block.path] = text[: block.start] + new + text[block.end :]
                spans = spans and _resized(spans, index, len(new))
        return Source(files, spans)

    def diff(self, newer: Source, context: int = 3) -> str:
        """A unified diff that `git apply` takes."""
        lines: list[str] = []
        for path in dict.fromkeys([*self.files, *newer.files]):
            old, new = (re.findall(r".*\n|.+", each.files.get(path, "")) for each in (self, newer))
            tab = "\t" if " " in path else ""
            lines += unified_diff(old, new, f"a/{path}{tab}", f"b/{path}{tab}", n=context)
        no_line_end = "\n\\ No newline at end of file\n"
        return "".join(line if line.endswith("\n") else line + no_line_end for line in lines)


def _resized(spans: tuple[Span, ...], index: int, length: int) -> tuple[Span, ...]:
    path, start, end = spans[index]
    growth = start + length - end
    later = [(p, a + growth, b + growth) if p == path else (p, a, b) for p, a, b in spans]
    return (*spans[:index], (path, start, start + length), *later[index + 1 :])


def whole_span(path: str, text: str) -> Span:
    return path, int(text.startswith(BOM)), len(text)


def marked_spans(path: str, text: str) -> Iterator[Span]:
    """A block inside another is part of it."""
    start, opened_on, end, depth = 0, 0, 0, 0
    for number, line in enumerate(lines_of(text), start=1):
        end += len(line)
        if "evolve" not in line.lower():
            continue
        marker = marker_in(line)
        if not marker and _MISPLACED_MARKER.search(line):
            raise UsageError(f"{path}, line {number}: put the marker on a line of its own.")
        if marker == "START":
            if not depth:
                start, opened_on = end, number
            depth += 1
        elif marker == "END":
            if not depth:
                raise UsageError(
                    f"{path}, line {number}: this EVOLVE-BLOCK-END closes no block. "
                    "Add an EVOLVE-BLOCK-START above it."
                )
            if not (depth := depth - 1):
                yield path, start, end - len(line)
    if depth:
        raise UsageError(
            f"{path}, line {opened_on}: this EVOLVE-BLOCK-START is never closed. "
            "Add an EVOLVE-BLOCK-END below it."
        )
