"""Our own parsers, on input that nobody meant. FUZZ_EXAMPLES=20000 makes a longer search."""

import os
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolve.cli.terminal import inert
from evolve.edits import Rejection
from evolve.edits.child import Reader
from evolve.edits.definitions import MAX_STATEMENTS
from evolve.errors import UsageError
from evolve.sample import MAX_REPLY_CHARS
from evolve.source import Source
from sandbox.wire import HEADER, MAX_MESSAGE_BYTES, RETURN, Wire, WireClosed
from tests.sandbox.test_codec import encode, values

fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 40)))

START, END = "# EVOLVE-BLOCK-START\n", "# EVOLVE-BLOCK-END\n"
PARENTS = {
    "whole.py": ("import math\n" + START, "def f(x):\n    return x\n", END + "y = f(1)\n"),
    "part.py": (f"def f(x):\n    {START}", "    y = x\n", f"    {END}    return y\n"),
    "main.c": (f"//{START[1:]}", "int f(int x) {\n  return x;\n}\n", f"//{END[1:]}int z;\n"),
    "prompt.txt": (START, "Answer briefly.\n", END + "{question}\n"),
}
PIECES = [
    *("```\n", "```python\n", "```c\n", "~~~", "`", "<think>", "</think>", "Here is the old:\n"),
    *("<<<<<<< SEARCH\n", "=======\n", ">>>>>>> REPLACE\n", START, END, "// EVOLVE-BLOCK-END"),
    *("def f(x):\n", "def g():\n", "class C:\n", "    return x\n", "    y = x\n", "return 1\n"),
    *("int f(int x) {\n", "  return x;\n", "}\n", "Answer briefly.\n", "import math\n", "@f\n"),
    *("x = 1; y = 2\n", "np.e\n", "global x\n", "/*", "*/", '"""', "\\", "\\\n", "9" * 5000),
    *"\n\r\t\f (){}'\"#:;\0\x1b\u2028\ufeff",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=3, max_size=30).map(
    "".join
)


def parent(name):
    return Source({name: "".join(PARENTS[name])})


@pytest.mark.parametrize("name", PARENTS)
@fuzz
@given(texts, st.sampled_from(["{}", "```\n{}\n```", "<<<<<<< SEARCH\nx\n=======\n{}\n>>>>>>>"]))
def test_a_reply_gives_a_child_with_the_same_frozen_text_or_a_rejection(name, text, form):
    reader, (head, _, tail) = Reader(parent(name)), PARENTS[name]
    reader.is_complete(form.format(text))
    with suppress(Rejection):
        child = reader.child(form.format(text))
        (block,) = child.blocks
        assert (child.files[name][: block.start], child.files[name][block.end :]) == (head, tail)


@fuzz
@given(texts)
def test_markers_give_blocks_in_order_or_a_line_to_mend(text):
    source = Source({"program.py": text})
    try:
        bounds = [end for block in source.blocks for end in (block.start, block.end)]
    except UsageError as error:
        assert str(error).startswith("program.py, line ")
    else:
        assert bounds == sorted(bounds)
        assert source.replace({n: block.body for n, block in enumerate(source.blocks)}) == source


@pytest.mark.parametrize(
    ("name", "piece"),
    [("prompt.txt", "\n"), ("prompt.txt", " "), ("main.c", "/* ")],
)
def test_a_long_run_of_one_piece_is_read_in_one_pass(name, piece):
    """Read anew from each place, it would outlast the test's time limit."""
    text = piece * 2**18 + "x"
    with suppress(Rejection):
        child = Reader(parent(name)).child(text if name == "prompt.txt" else f"```\n{text}\n```")
        assert child != parent(name)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("x" * (MAX_REPLY_CHARS + 1), "longer than"),
        ("x = 1\n" * (MAX_STATEMENTS + 1), "top-level statements"),
        ("def f(x):\n    return " + "(" * 10**4 + ")" * 10**4, "nested"),
        ("def f(x):\n    return " + "-" * 10**4 + "x", "nested"),
        ("def f(x):\n    return " + "x+" * 2000 + "x", "nested"),
    ],
    ids=range(5),
)
def test_a_reply_past_a_limit_is_refused_with_the_cause(reply, cause):
    with pytest.raises(Rejection, match=cause):
        Reader(parent("whole.py")).child(reply)


def receive(data):
    """What a wire makes of these bytes, or `WireClosed`."""
    incoming, feed = os.pipe()
    os.write(feed, data[:4096])
    os.close(feed)
    with open(incoming, "rb"), open(os.devnull, "wb") as outgoing:
        try:
            return Wire(incoming, outgoing.fileno()).serve()[1]
        except WireClosed:
            return WireClosed


@fuzz
@given(values, st.integers(0, 4), st.integers(0, 200), st.integers(0, 9), st.binary(max_size=9))
def test_a_spliced_message_gives_data_or_closes_the_wire(value, kind, at, cut, noise):
    body = encode(value)
    body = body[:at] + noise + body[at + cut :]
    received = receive(HEADER.pack(len(body), kind, -1) + body)
    assert type(received).__module__ in ("builtins", "fractions", "numpy", "sandbox.wire")


def test_a_message_past_a_limit_closes_the_wire():
    assert receive(HEADER.pack(9, RETURN, -1) + encode(7)) == 7
    assert receive(HEADER.pack(MAX_MESSAGE_BYTES + 1, RETURN, -1)) is WireClosed
    assert receive(HEADER.pack(3000, RETURN, -1) + b"c" * 3000) is WireClosed


@fuzz
@given(st.lists(st.characters(max_codepoint=0xA0)).map("".join))
def test_no_control_character_reaches_the_terminal(text):
    assert all(each in "\n\t\xa0" or each.isprintable() for each in inert(text))
