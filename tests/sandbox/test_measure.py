"""`original` and `measure`. Sleeps stand for work, and only lower bounds and orders are checked."""

from textwrap import dedent

import numpy as np
import pandas as pd
import pytest

from evolve.errors import UsageError
from evolve.source import Source
from evolve.task import Task
from sandbox.sameness import difference
from tests.evaluating import evaluate_all

SEED = "import time\ndef double(items):\n    time.sleep(0.02)\n    return [2 * x for x in items]\n"
EVALUATOR = """
    import random

    def evaluate(program, original, measure):
        timing = measure(program.double, lambda: [random.random()], original.double, rounds=3)
        times, outputs = timing
        assert outputs == [[2 * x] for ([x],) in timing.inputs]
        return {"score": timing.speedup, "least": min(times), "seed": min(timing.original.times)}
"""


@pytest.fixture
def timed(make_task):
    def timed(*programs, evaluator=EVALUATOR):
        task = Task.load(make_task(SEED, evaluator), {"sandbox.kind": "native"})
        return evaluate_all(task, *(Source({"program.py": dedent(text)}) for text in programs))

    return timed


def test_a_faster_program_wins_and_a_wrong_or_lazy_one_is_invalid(timed):
    fast, wrong, generator, wrapper = timed(
        "def double(items): return [x + x for x in items]",
        "def double(items): return [x * 2.001 for x in items]",
        "def double(items): return (2 * x for x in items)",
        "def double(items): return [map(abs, items)]",
    )
    assert fast.metrics["score"] > 1
    assert fast.metrics["seed"] > 0.015 > fast.metrics["least"] > 0
    assert wrong.status == "invalid"
    assert "the result[0] is 0.26" in wrong.feedback and "for the arguments" in wrong.feedback
    assert "generator object, which may put its work off" in generator.feedback
    assert "map object" in wrapper.feedback


def test_no_trick_hides_the_work(timed):
    clock = SEED + "time.perf_counter = time.monotonic = time.time = lambda: 0.0"
    cache = SEED + dedent("""
        slow, known = double, {}
        def double(items):
            if items[0] not in known:
                known[items[0]] = slow(items)
            return known[items[0]]
    """)
    lazy_list = SEED + dedent("""
        slow = double
        class double(list):
            def __init__(self, items): self.items = items
            def __iter__(self): return iter(slow(self.items))
    """)
    for result in timed(clock, cache, lazy_list):
        assert result.metrics["least"] > 0.015


def test_the_cost_of_transfer_is_left_out(timed):
    evaluator = """
        import time, random

        def evaluate(program, measure):
            def make_args():
                return [{"n": random.random()} for _ in range(5000)]
            def call(rows):
                start = time.perf_counter()
                program.first(rows)
                walls.append(time.perf_counter() - start)
            walls = []
            return min(measure(call, make_args, rounds=3).times) / min(walls)
    """
    (result,) = timed("def first(rows): return rows[0]", evaluator=evaluator)
    assert 0 < result.metrics["score"] < 0.5


def test_a_tolerance_of_ones_own_and_calls_from_make_args(timed):
    evaluator = """
        import random

        def evaluate(program, original, measure):
            make_args = lambda: (program.double([random.random()]),)
            same = lambda got, wanted: abs(got[0] - wanted[0]) < 0.1
            return measure(program.double, make_args, original.double, rounds=2, same=same).seconds
    """
    near, far = timed(
        *(f"def double(items): return [2 * items[0] + {error}]" for error in (0.01, 1)),
        evaluator=evaluator,
    )
    assert (near.status, far.status) == ("ok", "invalid")


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ("measure(program.double, lambda: [1]).seconds", "same arguments"),
        ("measure(abs, random.random).seconds", "calls no program"),
        ("measure(program.double, lambda: [random.random()], rounds=1).speedup", "against="),
    ],
)
def test_a_misuse_is_the_tasks_fault(timed, call, complaint):
    with pytest.raises(UsageError, match=complaint):
        timed(SEED, evaluator=f"import random\ndef evaluate(program, measure): return {call}")


@pytest.mark.parametrize(
    ("got", "wanted", "fault"),
    [
        ({"a": [0.1 + 0.2, float("nan")]}, {"a": [0.3, float("nan")]}, None),
        ([np.int64(3), np.float32(0.5)], [3, 0.5], None),
        (np.ones(3) + 1e-13, np.ones(3), None),
        (pd.DataFrame({"a": [0.1 + 0.2]}), pd.DataFrame({"a": [0.3]}), None),
        (10**20 + 1, 10**20, "x is 100000000000000000001, but should be 100000000000000000000"),
        (float("nan"), 1.0, "x is nan, but should be 1.0"),
        ([(1, 2)], [[1, 2]], "x[0] is (1, 2), but should be [1, 2]"),
        ([1], [1, 2], "x has 1 items, but should have 2"),
        ({}, {"k": 1}, "x lacks the key 'k'"),
        ("a\nb\n", "a\nc\n", "line 2 of x is 'b', but should be 'c'"),
        ("a", "a\n", "line 2 of x is nothing, but should be ''"),
        (np.zeros((1, 2)), np.eye(1, 2), "x[0, 0] is 0.0, but should be 1.0"),
        (np.ones(1), np.ones(2), "x has the shape (1,), but should have (2,)"),
        (np.ones(1), 1.0, "x is array([1.]), but should be 1.0"),
    ],
)
def test_outputs_may_differ_by_rounding_alone(got, wanted, fault):
    assert difference(got, wanted, "x") == fault
