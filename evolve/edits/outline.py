"""What a model needs to see of the frozen text."""

import ast
import re

from evolve.edits.python import Statement, parses, statements
from evolve.edits.text import join, split, trim
from evolve.source import Source, marker_in

_SHORT_FILE = 1200  # characters
_SHORT_STATEMENT = 15  # lines
_NEAR = 12  # lines


def outline(source: Source, path: str, placeholder: str) -> str:
    """The file, with `placeholder.format(number)` for each block, and `...` for each gap."""
    text = source.text(path)
    lines = split(text)
    blocks = {
        number: _with_markers(source.rows(block), lines)
        for number, block in enumerate(source.blocks, start=1)
        if block.path == path
    }
    starts = {rows.start: number for number, rows in blocks.items()}
    inside = {row for rows in blocks.values() for row in rows}
    shown = set(range(len(lines)))
    if sum(len(lines[row]) for row in shown - inside) > _SHORT_FILE:
        is_python = path.endswith(".py") and parses(text)
        shown = _related_rows(source, text, inside) if is_python else _near_rows(lines, inside)

    kept: list[str] = []
    for row, line in enumerate(lines):
        if row in starts:
            kept.append(line[: len(line) - len(line.lstrip())] + placeholder.format(starts[row]))
        elif row in shown and row not in inside:
            kept.append(line)
        elif row not in inside and line.strip() and kept[-1:] != ["..."]:
            kept.append("...")
    if starts and not any(lines[row].strip() for row in shown - inside if 0 <= row < len(lines)):
        return ""
    return re.sub(r"\n{3,}", "\n\n", join(trim(kept)))


def _with_markers(rows: range, lines: list[str]) -> range:
    is_marked = rows.start and marker_in(lines[rows.start - 1]) == "START"
    return range(rows.start - 1, rows.stop + 1) if is_marked else rows


def _near_rows(lines: list[str], inside: set[int]) -> set[int]:
    imports = {row for row, line in enumerate(lines) if re.match(r"#include|import |use ", line)}
    return imports | _around(inside)


def _around(rows: set[int]) -> set[int]:
    return {row + step for row in rows for step in range(-_NEAR, _NEAR + 1)}


def _related_rows(source: Source, text: str, inside: set[int]) -> set[int]:
    """Imports, what encloses a block, what the blocks use, and what uses them."""
    code = re.sub(r'(?s)""".*?"""', "", " ".join(block.body for block in source.blocks))
    mentioned = set(re.findall(r"\w+", code))
    own = {name for each in statements(text) if _rows(each)[0] in inside for name in each.defines}
    shown: set[int] = set()
    for each in statements(text):
        rows = _rows(each)
        if inside.issuperset(rows):
            continue
        if each.is_import or each.defines & mentioned or each.reads & own or inside & set(rows):
            if len(rows) <= _SHORT_STATEMENT:
                shown.update(rows)
            else:
                shown.update(_heads(each.node), _around(inside & set(rows)), rows[:1])
    return shown


def _rows(statement: Statement) -> range:
    node = statement.node
    return range(node.lineno - 1, node.end_lineno or node.lineno)


def _heads(node: ast.stmt) -> list[int]:
    """A definition's signature and one-line docstring, and its methods' too."""
    if not isinstance(node, (ast.FunctionDef, ast.ClassDef)):
        return []
    if node.name == "__init__" and (node.end_lineno or 0) - node.lineno < _SHORT_STATEMENT:
        return [*range(node.lineno - 1, node.end_lineno or 0)]  # it names the attributes
    is_one_line = node.body[0].lineno == node.body[0].end_lineno
    end = node.body[0].lineno - (ast.get_docstring(node) is None or not is_one_line)
    methods = node.body if isinstance(node, ast.ClassDef) else []
    return [*range(node.lineno - 1, end), *(row for method in methods for row in _heads(method))]
