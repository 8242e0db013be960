from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolve.guidance.lessons import Lessons

TEXT = "When in doubt, sort first."


def pool(most=4):
    lessons = Lessons(most, words=10)
    for number in (1, 2, 3):
        lessons.add(f"This is lesson number {number}.", [number])
    return lessons


def texts(lessons):
    return {each["id"]: (each["version"], each["groups"]) for each in lessons.pool}


def test_ids_are_stable_and_versions_and_sources_follow_each_operation():
    lessons = pool()
    reply = f"Here:\n1. **MERGE L3, L1**: {TEXT}\n- delete L2.\nADD L9: A new thing to know.\n"
    changes = lessons.revise(reply, [7])
    assert [(each["operation"], each["removed"]) for each in changes] == [
        ("merge", ["L3"]),
        ("delete", ["L2"]),
        ("add", []),
    ]
    lessons.revise("MODIFY L4: Another thing to know.", [8])
    assert texts(lessons) == {"L1": (2, [1, 3, 7]), "L4": (2, [7, 8])}
    assert lessons.pool[0]["text"] == TEXT
    assert changes[2]["lesson"]["text"] == "A new thing to know."


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I would add more lessons, and delete L1 later.",
        "Delete L1 if you like",
        "DELETE L7",
        "DELETE",
        f"MODIFY L7: {TEXT}",
        f"MODIFY L1 L2: {TEXT}",
        f"MERGE L1: {TEXT}",
        f"MERGE L1 L7: {TEXT}",
        "MODIFY L1:",
        "ADD: <lesson>",
        "ADD: this is LESSON number 2.",
        "ADD: " + "word " * 11,
        "ADD: a b c " + "d" * 500,
    ],
)
def test_a_reply_with_no_valid_operation_changes_nothing(reply):
    lessons = pool()
    before = deepcopy(lessons.state())
    assert lessons.revise(reply, [9]) is None
    assert lessons.state() == before


def test_keeping_is_a_valid_answer():
    assert pool().revise("KEEP", [9]) == []


WORDS = ["ADD:", "MODIFY", "MERGE", "DELETE", "L1", "L2", "L4", ":", "\n", "a b c d", "e f g h i"]


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=30), max_size=6))
def test_no_replies_take_the_pool_past_its_limits(replies):
    lessons = pool()
    for words in replies:
        lessons.revise(" ".join(words), [9])
    assert len(texts(lessons)) == len(lessons.pool) <= 4
    assert all(4 <= len(each["text"].split()) <= 10 for each in lessons.pool)
