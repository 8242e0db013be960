"""Replies in C, Rust and JavaScript, and in plain text."""

from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolve.edits import Reader, Rejection
from evolve.edits.braces import items_in
from evolve.source import Source

START, END = "// EVOLVE-BLOCK-START\n", "// EVOLVE-BLOCK-END\n"


class Language(NamedTuple):
    path: str
    head: str
    helper: str
    old: str
    tail: str
    new: str
    alone: str
    """A new version that needs no helper."""
    library: str
    example: str


LANGUAGES = {
    "c": Language(
        "program.c",
        "#include <stdio.h>\ntypedef struct { int x; } Point;\nint total(int n);\n",
        "static int twice(int n) {\n    return 2 * n; /* } */\n}\n\n",
        "int total(int n)\n{\n    return twice(n) + '{';\n}\n",
        'int main(void) {\n    printf("%d}\\n", total(3));\n}\n',
        "int total(int n) {\n    return twice(n) + 1;\n}\n",
        "int total(int n) {\n    return n;\n}\n",
        "#include <string.h>\n",
        "int main() {\n    return total(1);\n}\n",
    ),
    "rust": Language(
        "program.rs",
        "use std::io;\n#[derive(Debug)]\nstruct Point { x: i32 }\n",
        "#[inline]\nfn twice<'a>(n: &'a i32) -> i32 {\n    2 * n\n}\n\n",
        "pub fn total(n: i32) -> i32 {\n    twice(&n) + '{' as i32\n}\n",
        'fn main() {\n    println!("{}", total(3));\n}\n',
        "pub fn total(n: i32) -> i32 {\n    twice(&n) + 1\n}\n",
        "pub fn total(n: i32) -> i32 {\n    n\n}\n",
        "use std::collections::{HashMap, HashSet};\n",
        "fn main() {\n    total(1);\n}\n",
    ),
    "javascript": Language(
        "program.js",
        "const fs = require('fs')\n",
        "const twice = (n) => 2 * n\n\n",
        "function total(n) {\n  return twice(n) + `}`.length\n}\n",
        "console.log(total(3));\n",
        "function total(n) {\n  return twice(n) + 1;\n}\n",
        "function total(n) {\n  return n;\n}\n",
        "import os from 'os';\n",
        "const sample = 4;\nconsole.log(total(sample));\n",
    ),
}


def fence(code, language=""):
    return f"```{language}\n{code}```\n"


def block_from(reply, text, path):
    child = Reader(Source({path: text})).child(reply)
    before, _, rest = text.partition(START)
    assert not rest or child.files[path].startswith(before)
    assert not rest or child.files[path].endswith(END + rest.partition(END)[2])
    return child.blocks[0].body


def rewrites(c):
    whole = c.head + START + c.helper + c.new + END + c.tail
    return {
        "the block": fence(c.helper + c.new),
        "the function alone": fence(c.new),
        "bare, in prose": f"Here is a faster one:\n\n{c.new}\nIt is faster.\n",
        "whole file": fence(whole),
        "whole file, no markers": fence(whole.replace(START, "").replace(END, "")),
        "whole file, frozen text changed": fence(whole.replace("(3)", "(4)")),
        "with an example": fence(c.new + c.example),
        "example and commands apart": fence(c.new) + fence(c.example) + fence("make run\n", "sh"),
        "old, then new": fence(c.old) + "Better:\n" + fence(c.new),
        "new, then old": fence(c.new) + "It was:\n" + fence(c.old),
        "helper in a fence of its own": fence(c.helper) + "And then:\n" + fence(c.new),
        "renamed": fence(c.new.replace("total", "total_fast")),
    }


@pytest.mark.parametrize("form", rewrites(LANGUAGES["c"]))
@pytest.mark.parametrize("c", LANGUAGES.values(), ids=LANGUAGES)
def test_each_form_of_rewrite_gives_the_same_child(c, form):
    text = c.head + START + c.helper + c.old + END + c.tail
    assert block_from(rewrites(c)[form], text, c.path) == c.helper + c.new


@pytest.mark.parametrize("c", LANGUAGES.values(), ids=LANGUAGES)
def test_new_imports_are_kept_and_unused_helpers_are_not(c):
    text = c.head + START + c.helper + c.old + END + c.tail
    reply = fence(c.library + c.head + c.alone + c.tail)
    assert block_from(reply, text, c.path).split() == (c.library + c.alone).split()


@pytest.mark.parametrize("c", LANGUAGES.values(), ids=LANGUAGES)
def test_a_file_without_markers_keeps_what_the_reply_leaves_out(c):
    text = c.head + c.helper + c.old + c.tail
    child = block_from(fence(c.new), text, c.path)
    assert all(part.strip() in child for part in (c.helper, c.new, c.tail))
    assert child.index(c.helper.strip()) < child.index(c.new) < child.index(c.tail)


@pytest.mark.parametrize("c", LANGUAGES.values(), ids=LANGUAGES)
def test_definitions_find_their_blocks_and_edits_apply(c):
    parent = Source({c.path: START + c.helper + END + c.head + START + c.old + END + c.tail})
    assert [block.body for block in Reader(parent).child(fence(c.new)).blocks] == [c.helper, c.new]
    edit = "<<<<<<< SEARCH\n{}\n=======\n{}\n>>>>>>> REPLACE\n"
    line = next(line for line in c.helper.splitlines() if "2 * n" in line)
    child = Reader(parent).child(edit.format(line.strip(), line.strip().replace("2 *", "n +")))
    assert child.blocks[0].body == c.helper.replace("2 *", "n +")


def test_a_reply_that_defines_nothing_of_the_block_is_rejected():
    c = LANGUAGES["c"]
    with pytest.raises(Rejection, match="does not define total"):
        block_from(fence(c.example), c.head + START + c.old + END + c.tail, c.path)


@pytest.mark.parametrize(
    ("suffix", "code", "name"),
    [
        (".c", "#define MAX(a, b) \\\n  ((a) > (b))", "MAX"),
        (".c", "static const int TABLE[4] = {1, 2, 3, 4};", "TABLE"),
        (".c", "struct node *make(void) { return 0; }", "make"),
        (".c", "struct node { int x; };", "node"),
        (".c", "typedef struct node { int (*f)(int); } Node;", "Node"),
        (".c", "typedef int (*compare)(int, int);", "compare"),
        (".c", '__attribute__((target("avx2"))) void add(int *a) {}', "add"),
        (".cpp", "template <class T>\nstd::map<T, int> count(T a) { return {}; }", "count"),
        (".rs", "pub(crate) const LIMIT: usize = 3;", "LIMIT"),
        (".rs", "impl Ord for Point { }", "impl Ord for Point"),
        (".rs", "pub struct Pair<T>(T, T);", "Pair"),
        (".js", "export default async function* walk() {}", "walk"),
        (".js", "class Heap extends Array {}", "Heap"),
    ],
)
def test_the_name_of_a_definition(suffix, code, name):
    (item,) = items_in(code + "\n", suffix)
    assert (item.kind, item.name) == ("definition", name)


@given(st.data(), st.sampled_from(list(LANGUAGES.values())))
def test_any_reply_keeps_the_frozen_text_or_is_rejected(data, c):
    lines = st.sampled_from("".join(rewrites(c).values()).splitlines(keepends=True))
    try:
        text = c.head + START + c.helper + c.old + END + c.tail
        block_from(fence("".join(data.draw(st.lists(lines)))), text, c.path)
    except Rejection as rejection:
        assert str(rejection)


@pytest.mark.parametrize(
    "comment",
    [
        *("/* {} */", "<!-- {} -->", "-- {}", "% {}", ";; {}", "(* {} *)", "{{- {} -}}", "! {}"),
        *("REM {}", "' {}", '" {}', "C     {}", "dnl {}", "{{# {} #}}", "{}"),
    ],
)
def test_markers_in_any_comment_style(comment):
    start, end = (comment.format(f"EVOLVE-BLOCK-{word}") for word in ("START", "END"))
    (block,) = Source({"program.x": f"above\r\n{start}\r\ninside\r\n{end}\r\nbelow\r\n"}).blocks
    assert block.body == "inside\n"


TEXT = "Answer in one word.\n\n  - Be brief: say yes or no.\n"
WITH_FENCE = 'Answer like this:\n```json\n{"a": 1}\n```\nAdd nothing.\n'


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        (fence(TEXT, "text"), TEXT),
        (TEXT, TEXT),
        (f"Here is the improved prompt:\n\n{TEXT}", TEXT),
        (f"Idea: ask for less.\n\n{TEXT}", TEXT),
        (f"Idea: ask for less.\n{fence(TEXT)}It should help.", TEXT),
        (fence(WITH_FENCE, "text"), WITH_FENCE),
        (f"````text\n{WITH_FENCE}````", WITH_FENCE),
    ],
)
def test_plain_text(reply, text):
    assert block_from(reply, "Answer the question.\n", "program.txt") == text
