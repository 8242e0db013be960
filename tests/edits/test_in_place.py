import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolve.edits import Reader, Rejection, interface
from evolve.edits.outline import outline
from evolve.targets import seed_from

MODULE = '''\
"""A module."""
from .units import SCALE

LIMIT = 3


@traced
def total(items: list[int]) -> int:
    """The sum."""
    return sum(items)  # slow


class Log:
    def __init__(self):
        self.rows = []

    @property
    def size(self):
        return len(self.rows)

    # Finds a row.
    def find(self, row):
        """Its index."""
        return self.rows.index(row)


def main():
    return total([LIMIT]) * SCALE'''


def seed(*names, text=MODULE):
    return seed_from({"m.py": text}, [("m.py", name) for name in names])


def child(parent, code, origin=None):
    return Reader(parent, interface(origin or parent, "")).child(f"```python\n{code}\n```")


@pytest.mark.parametrize("names", [["total"], [""], ["total", "Log.find", "main"]])
@pytest.mark.parametrize(
    "code",
    [
        "def total(items):\n    return len(items)",
        'def total(items):\n  """Other words."""\n  return len(items)\nprint(total([1]))',
        "def total_v2(items):\n    return len(items)",
        MODULE.replace("sum(items)  # slow", "len(items)"),
    ],
)
def test_a_function_keeps_its_decorators_annotations_and_docstring(names, code):
    new = child(seed(*names), code).files["m.py"]
    assert new == MODULE.replace("sum(items)  # slow", "len(items)")


@pytest.mark.parametrize("name", ["Log.find", "find", "Log", ""])
@pytest.mark.parametrize(
    "code",
    [
        "def find(self, row):\n    return 0",
        "    def find(self, row):\n        return 0",
        "class Log:\n    # ...\n    def find(self, row):\n        return 0",
    ],
)
def test_a_method_may_come_with_or_without_its_class(name, code):
    new = child(seed(name), code).files["m.py"]
    assert new == MODULE.replace("self.rows.index(row)", "0")


HELPED = """\
from bisect import bisect, insort
def middle(rows):
    return bisect(rows, 0)
def find(self, row):
    return middle(self.rows) + self._skip() + math.e
def _skip(self):
    return 1
"""


def test_what_a_method_needs_is_in_its_reach_and_goes_when_it_is_unused():
    parent = seed("Log.find")
    helped = child(parent, HELPED)
    scope = {"traced": lambda function: function}
    exec(helped.files["m.py"].replace("from .units import SCALE", ""), scope)
    assert scope["Log"]().find(1) == pytest.approx(3.718, abs=1e-3)
    assert helped.around(helped.blocks[0]) == parent.around(parent.blocks[0])
    back = child(helped, "def find(self, row):\n    return self.rows.index(row)", parent)
    assert back == parent


@pytest.mark.parametrize("name", ["total", ""])
def test_a_function_gets_its_helpers_and_loses_them_again(name):
    parent = seed(name)
    code = "import heapq, os\nK = 2\ndef top(x):\n    return heapq.nlargest(K, x)\n"
    helped = child(parent, code + "def total(items):\n    return top(items)")
    assert all(part in helped.text("m.py") for part in ("import heapq\n", "K = 2", "def top"))
    assert "os" not in helped.text("m.py")
    assert helped.text("m.py").startswith('"""A module."""\nfrom .units import SCALE\n')
    assert child(helped, "def total(items):\n    return sum(items)  # slow", parent) == parent


def test_line_ends_tabs_and_a_missing_last_line_end_are_kept():
    text = "\ufeff" + MODULE.replace("    ", "\t").replace("\n", "\r\n").replace("= 3\r", "= 3")
    for names in (["main"], [""]):
        new = child(seed(*names, text=text), "def main():\n    return total([LIMIT]) * 2")
        assert new.files["m.py"] == text.replace("* SCALE", "* 2")


def test_definitions_of_one_name_in_two_files_go_to_the_block_that_was_asked_for():
    files = dict.fromkeys(["a.py", "b.py"], "def run():\n    return 1\n")
    parent = seed_from(files, [(path, "run") for path in files])
    new = Reader(parent, interface(parent, ""), 1).child("def run():\n    return 2\n")
    assert [block.body[-2] for block in new.blocks] == ["1", "2"]


def test_a_change_to_frozen_code_is_left_out_and_the_model_is_told():
    reader = Reader(parent := seed("Log.find"), interface(parent, ""))
    frozen = MODULE.replace("LIMIT = 3", "LIMIT = 4").replace("rows = []", "rows = {}")
    with pytest.raises(Rejection, match=r"LIMIT, Log\.__init__"):
        reader.child(f"```python\n{frozen}\n```")
    reply = f"```python\n{frozen.replace('index(row)', 'count(row)')}\n```"
    assert reader.child(reply).files["m.py"] == MODULE.replace("index(row)", "count(row)")
    assert "LIMIT" in reader.objection(reply)
    assert not reader.objection(f"```python\n{MODULE}\n```")


def test_the_outline_of_a_method_shows_its_class():
    shown = outline(seed("Log.find", text=MODULE + "\n# padding" * 200), "m.py", "BLOCK")
    assert "self.rows = []" in shown
    assert "\n    BLOCK\n" in shown
    assert "index" not in shown


@given(st.lists(st.sampled_from((MODULE + "\n" + HELPED).splitlines()), max_size=8))
def test_no_reply_changes_a_byte_outside_the_blocks(lines):
    parent = seed("total", "Log.find")
    try:
        new = child(parent, "\n".join(lines))
    except Rejection:
        return
    assert new.replace({index: block.body for index, block in enumerate(parent.blocks)}) == parent
