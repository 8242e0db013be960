import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolve.errors import UsageError
from evolve.source import Source

MARKED = "head\n{0}one\n{1}\nmiddle\n{0}two\n{1}".format(
    "# EVOLVE-BLOCK-START\n", "# EVOLVE-BLOCK-END"
)


@pytest.mark.parametrize(
    "comment", ["# {}", "// {}", "/* {} */", "<!-- {} -->", "-- {}", "  #{} note"]
)
def test_markers_work_in_any_comment_style(comment):
    start, end = (comment.format(f"EVOLVE-BLOCK-{word}") for word in ("START", "END"))
    assert [b.body for b in Source({"p": f"a\n{start}\nb\n{end}\nc\n"}).blocks] == ["b\n"]


def test_with_no_markers_all_may_change_and_with_some_only_the_blocks():
    assert [b.body for b in Source({"a": "1\n", "b": "2\n"}).blocks] == ["1\n", "2\n"]
    assert [b.path for b in Source({"a": "1\n", "b": MARKED}).blocks] == ["b", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\n# EVOLVE-BLOCK-START\n", "line 2.*never closed"),
        ("# EVOLVE-BLOCK-END\n", "line 1.*closes no block"),
        (
            "# EVOLVE-BLOCK-START\n# EVOLVE-BLOCK-START\n# EVOLVE-BLOCK-END\n",
            "line 1.*never closed",
        ),
        ("x = 1  # EVOLVE-BLOCK-START\n", "line of its own"),
    ],
)
def test_unbalanced_markers_name_their_line(text, message):
    with pytest.raises(UsageError, match=message):
        _ = Source({"program.py": text}).blocks


def test_a_child_is_saved_as_its_file_is():
    text = "\ufeff# EVOLVE-BLOCK-START\r\ndef f():\r\n\treturn 1\r\n# EVOLVE-BLOCK-END\r\né\n"
    source = Source({"p.py": text})
    assert source.blocks[0].body == "def f():\n    return 1\n"
    assert source.replace({0: "def f():\n    return 2\n"}).files["p.py"] == text.replace("1", "2")


@given(
    st.lists(st.sampled_from(["x", "\n", "\r", " ", "#", "EVOLVE-BLOCK-END", "EVOLVE-BLOCK-START"]))
)
def test_no_body_can_change_frozen_text(pieces):
    child = Source({"p": MARKED}).replace({0: "".join(pieces)})
    assert len(child.blocks) == 2
    before, after = child.around(child.blocks[0])
    assert before + "one\n" + after == MARKED


def test_git_applies_a_diff(tmp_path):
    old = Source({"my file.py": MARKED.replace("\n", "\r\n")})
    new = old.replace({1: "three\n"})
    (tmp_path / "my file.py").write_bytes(old.files["my file.py"].encode())
    subprocess.run(["git", "apply"], input=old.diff(new).encode(), check=True)
    assert (tmp_path / "my file.py").read_bytes() == new.files["my file.py"].encode()
