import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolve.edits import Reader, Rejection, fingerprint, interface
from evolve.edits.outline import outline
from evolve.edits.reply import with_start
from evolve.source import Source
from evolve.task import Task

START, END = "# EVOLVE-BLOCK-START\n", "# EVOLVE-BLOCK-END\n"
OLD = "def f(x):\n    y = x + 1  # add\n    return y\n"
NEW = "def f(x):\n    return x * 2\n"
HEAD, TAIL = f"import numpy as np\nLIMIT = 3\n{START}", f"{END}def main():\n    return f(LIMIT)\n"


def python(text):
    return Source({"program.py": text})


def read(reply, text=HEAD + OLD + TAIL, path="program.py", target=0):
    parent = Source({path: text})
    return Reader(parent, interface(parent, ""), target).child(reply).files[path]


def fence(code, language="python"):
    return f"```{language}\n{code}```\n"


def edit(search, replace):
    return f"<<<<<<< SEARCH\n{search}\n=======\n{replace}\n>>>>>>> REPLACE\n"


REWRITES = {
    "fenced": fence(NEW),
    "bare": NEW,
    "bare in prose": f"Here is a better one:\n\n{NEW}\nIt's faster.\n - a point\n",
    "no language": fence(NEW, ""),
    "crlf and tabs": fence(NEW).replace("    ", "\t").replace("\n", "\r\n"),
    "indented": "1. Code:\n   ```python\n   def f(x):\n       return x * 2\n   ```",
    "fence after prose": f"Sure: {fence(NEW)}",
    "fence on the last line": f"```python\n{NEW.rstrip()}```",
    "usage example": fence(f"{NEW}\ndata = [1, 2]\nresult = f(data[0])\nprint(result)\n"),
    "main guard": fence(f"{NEW}\nif __name__ == '__main__':\n    print(f(1))\n"),
    "example in a second fence": fence(NEW)
    + "Use it:\n"
    + fence("print(f(2))\n")
    + fence("4 ok\n", ""),
    "example that stores": fence(NEW)
    + fence("best = np.argmax(f(data))\n")
    + fence("Score: high\n", ""),
    "lead that names the current version": "The current version can be improved so:\n"
    + fence(NEW)
    + fence("f(1)\n"),
    "whole file": fence(HEAD + NEW + TAIL),
    "whole file, no markers": fence((HEAD + NEW + TAIL).replace(START, "").replace(END, "")),
    "whole file, frozen text changed": fence((HEAD + NEW + TAIL).replace("3", "4")),
    "one marker lost": fence(HEAD + NEW),
    "old, then new": fence(OLD) + "Improved:\n" + fence(NEW),
    "new, then old": fence(NEW) + "It was:\n" + fence(OLD),
    "old and new in one fence": fence(OLD + NEW),
    "renamed": fence(NEW.replace("def f", "def f_v2")),
    "old, then renamed": fence(OLD + NEW.replace("def f", "def better")),
    "body alone": fence("    return x * 2\n"),
    "unused import": fence(f"import os\n{NEW}"),
    "paired think": f"<think>{fence('def f(x): return 0' + chr(10))}</think>{fence(NEW)}",
    "closing think only": f"{fence('def f(x): return 0' + chr(10))}</think>\n{fence(NEW)}",
    "bracket think": f"[THINK]def f(x): return 0[/THINK]{NEW}",
    "edit": edit("    y = x + 1  # add\n    return y", "    return x * 2"),
    "edit in a fence": fence(
        edit("    y = x + 1  # add\n    return y", "    return x * 2"), "diff"
    ),
    "edit, no indent": edit("y = x + 1  # add\nreturn y", "return x * 2"),
    "edit, no comment or spaces": edit("  y=x+1\n\n  return y", "  return x * 2"),
    "edit, two-space indent": edit(
        "def f(x):\n  y = x + 1\n  return y", "def f(x):\n  return x * 2"
    ),
    "edit, crlf": edit("    y = x + 1\n    return y", "    return x * 2").replace("\n", "\r\n"),
    "edit, frozen context": edit(f"LIMIT = 3\n{START}{OLD}", f"LIMIT = 3\n{START}{NEW}"),
    "edit, said twice": edit(OLD, NEW) * 2,
    "edit, ended by its fence": fence(edit(OLD, NEW).replace(">>>>>>> REPLACE\n", "")),
    "edit, with a frozen import": edit(f"import numpy as np\n\n{OLD}", NEW),
    "two edits": edit("    y = x + 1  # add", "") + "and\n" + edit("return y", "return x * 2"),
}


@pytest.mark.parametrize("form", REWRITES)
def test_every_form_of_a_reply_gives_the_same_child(form):
    assert read(REWRITES[form]) == HEAD + NEW + TAIL


@pytest.mark.parametrize(
    ("reply", "fault", "reason"),
    [
        ("I cannot improve this.", "no_code", "no code"),
        ("", "no_code", "no code"),
        (fence("def a(x): return 1\ndef b(x): return 2\n"), "no_code", "does not define f"),
        (f"<think>{fence(NEW)}", "cut_off", "reasoning"),
        (f"```python\n{NEW}", "cut_off", "inside its code"),
        (fence("def f(x):\n    return (\n"), "syntax_error", "never closed"),
        (fence("def f(x):\n    return " + "-" * 5000 + "x\n"), "syntax_error", "nested"),
        (
            edit("return y", "return 0") + edit("z = 5", "z = 6"),
            "bad_edit",
            "not in the program: `z = 5`",
        ),
        (edit("LIMIT = 3", "LIMIT = 4"), "bad_edit", "outside the code that may change"),
        (edit("y", "z"), "bad_edit", "2 places"),
        (edit("return y", "return 0") + "<<<<<<< SEARCH\nx", "bad_edit", "needs one"),
    ],
    ids=lambda value: value[:20],
)
def test_a_reply_that_means_no_child_is_rejected_with_the_reason(reply, fault, reason):
    with pytest.raises(Rejection, match=reason) as rejection:
        read(reply)
    assert rejection.value.fault == fault


def test_new_helpers_and_imports_join_the_block_and_forgotten_imports_are_added():
    code = "import heapq\nK = 2\n\n\ndef g(x):\n    return heapq.nsmallest(K, x)\n\n\n"
    code += "def f(x):\n    return g([math.pi, sqrt(x)])\n"
    assert read(fence(code)) == f"{HEAD}import math\nfrom math import sqrt\n{code}{TAIL}"


def test_helpers_that_the_reply_leaves_out_stay_only_if_used():
    helpers = "def g(x):\n    return x\n\n\n", "def h(x):\n    return x\n\n\n"
    parent = "".join(helpers) + "def f(x):\n    return g(h(x))\n"
    new = "def f(x):\n    return 2 * g(x)\n"
    assert read(fence(new), parent) == helpers[0] + new


def test_code_that_fills_a_table_is_no_example():
    code = "T = {}\n\n\ndef init():\n    T[1] = 5\n\n\ninit()\n\n\ndef f(x):\n    return T[x]\n"
    assert read(fence(code)) == HEAD + code + TAIL


def test_a_renamed_helper_does_not_become_the_main_function():
    parent = "def g(x):\n    return x\n\n\ndef f(x):\n    return g(x)\n"
    assert read(fence("def g2(x):\n    return -x\n"), parent) == parent.replace("n x", "n -x")


def test_a_future_import_stays_first():
    future = "from __future__ import annotations\n"
    child = read(fence("def f(x):\n    return math.e\n"), future + OLD)
    assert child.startswith(f"{future}import math\n")


def test_a_reply_indented_by_two_fits_a_file_with_tabs():
    child = read(fence("def f(x):\n  if x:\n    return 1\n"), OLD.replace("    ", "\t"))
    assert child == "def f(x):\n\tif x:\n\t\treturn 1\n"


def test_definitions_find_their_blocks_by_name():
    text = f"{START}def a():\n    return 1\n{END}X = 1\n{START}def b():\n    return 2\n{END}"
    assert read(fence("def b():\n    return 5\n"), text) == text.replace("2", "5")


@pytest.mark.parametrize(
    "code",
    [
        "y = x * 2\n",
        "def f(x: int):\n    y = x * 2\n    return y\n",
        "def f(x):\n    y = x * 2\n    return y\n",
        f"{START}y = x * 2\n{END}",
    ],
)
def test_a_block_inside_a_function(code):
    text = f"def f(x):\n    {START}    y = x + 1\n    {END}    return y\n"
    assert read(fence(code), text) == text.replace("+ 1", "* 2")


def test_a_c_block_is_cut_out_of_an_echoed_file():
    text = (
        "int f(int x) {\n// EVOLVE-BLOCK-START\n  if (x) {\n    x++;\n  }\n// EVOLVE-BLOCK-END\n}\n"
    )
    echo = "int f(int x) {\n  if (x) {\n    x--;\n  }\n}\n"
    assert read(fence(echo, "c"), text, "program.c") == text.replace("++", "--")


def test_reading_stops_at_a_new_child_and_not_before():
    reader = Reader(python(OLD), frozenset({"f"}))
    needs_helper = "def f(x):\n    return helper(x)\n"
    prose = "Some words. " * 40
    unfinished = [
        *(fence(OLD) + prose, fence(NEW)[:-4], fence(needs_helper), edit("return y", "return 0")),
        *(f"<think>{fence(NEW)}", f"Maybe:\n{fence(NEW)}No.", f"{prose}\n{fence(NEW)}{prose}"),
    ]
    finished = [fence(NEW), f"Sure:\n{fence(NEW)}{prose}", edit("return y", "return 0") + prose]
    assert not any(map(reader.is_complete, unfinished))
    assert all(map(reader.is_complete, finished))
    assert reader.is_complete(fence(OLD), was_started=True)
    for broken in (needs_helper, "def f(x):\n    return (\n"):
        assert not reader.is_complete(fence(broken) + "It needs:", was_started=True)
        assert reader.is_complete(fence(broken) + prose[:100], was_started=True)
        assert not reader.is_complete(fence(broken) + fence(broken)[:-5], was_started=True)
        assert reader.is_complete(fence(broken) * 2, was_started=True)


@pytest.mark.parametrize(
    ("reply", "continues"),
    [
        (" x\n```", True),
        (" x\n```\nOr rather:\n```python\ndef f(", True),
        (" x\n```\n" + fence(NEW), True),
        (fence(NEW), False),
        ("Sure:\n" + fence(NEW), False),
        ("Sure:\n```python\ndef f(", False),
    ],
)
def test_a_reply_gets_its_start_unless_it_opens_its_own_listing(reply, continues):
    start = "```python\ndef f(x):\n    return"
    assert with_start(start, reply) == start * continues + reply


@given(
    st.lists(st.sampled_from([*"".join(REWRITES.values()).splitlines(keepends=True), "\0", "("]))
)
def test_any_reply_keeps_the_frozen_text_or_is_rejected(lines):
    try:
        child = read("".join(lines))
    except Rejection:
        return
    assert child.startswith(HEAD)
    assert child.endswith(TAIL)
    assert len(python(child).blocks) == 1


REAL = (Path(__file__).parents[1] / "data" / "replies.jsonl").read_text().splitlines()


@pytest.mark.parametrize("case", list(map(json.loads, REAL)), ids=lambda case: case["form"])
def test_real_replies(case):
    seed = Task.load(case["task"]).seed
    reader = Reader(seed.replace({0: case["parent"]}), interface(seed, ""))
    try:
        reading = reader.child(case["reply"]).blocks[0].body
    except Rejection as rejection:
        reading = rejection.fault
    assert reading == case["reading"]


def test_comments_spacing_and_local_names_do_not_make_a_program_new():
    same = 'def f(value):\n    """Doc."""\n\n    total=(value+1)\n    return total\n'
    assert fingerprint(python(same)) == fingerprint(python(OLD))
    others = [OLD.replace("1", "1.0"), OLD.replace("return y", "return x"), OLD.replace("f(", "g(")]
    assert len({fingerprint(python(each)) for each in (OLD, *others)}) == 4
    c = [Source({"p.c": text}) for text in ('f("a b"); // x', 'f( "a b" ) ;', 'f("a  b");')]
    assert fingerprint(c[0]) == fingerprint(c[1]) != fingerprint(c[2])


def test_the_outline_shows_only_what_the_block_touches():
    filler = "".join(f"def unrelated_{n}():\n    return {n}\n\n" for n in range(100))
    long_helper = 'def helper(a):\n    """Helps."""\n' + "    a += 1\n" * 40
    text = f"import os\n{filler}{long_helper}{START}def f(x):\n    return helper(x)\n{TAIL}"
    shown = outline(python(text), "program.py", "BLOCK")
    assert all(
        part in shown for part in ("import os", "def helper(a)", "Helps", "BLOCK", "f(LIMIT)")
    )
    assert "unrelated" not in shown
    assert "a += 1" not in shown
