"""The evaluator's contract, through a real worker."""

import asyncio
from textwrap import dedent, indent

import pytest

from evolve.errors import UsageError
from evolve.evaluation import Job, Unavailable, WorkerPool
from evolve.evaluation.trials import Trials
from evolve.source import Source
from evolve.task import Task


@pytest.fixture
def judge(make_task):
    def judge(body, program="", fixtures="program", seed=5, **files):
        evaluator = f"def evaluate({fixtures}):\n{indent(dedent(body), '    ')}\n"
        task = Task.load(make_task(program, evaluator, **files), {"sandbox.kind": "native"})

        async def evaluate():
            async with WorkerPool(task, size=1) as pool:
                return await pool.evaluate(Job(task.seed, seed, trace=True))

        return asyncio.run(evaluate())

    return judge


def test_numbers_are_metrics_and_strings_are_feedback(judge):
    body = """
        import numpy, helper
        return {"score": numpy.float32(program.X), "seed": seed, "lines": len(source["program.py"]),
                "data": helper.Y, "spread": float("nan"), "feedback": "fine", "note": "more"}
    """
    result = judge(body, "X = 2", "program, seed, source", **{"helper.py": "Y = 3"})
    assert result.metrics == {"score": 2, "seed": 5, "lines": 5, "data": 3}
    assert result.feedback == "fine\nnote: more"


@pytest.mark.parametrize(
    ("body", "program", "feedback"),
    [
        ("assert False, 'too wide'", "", "too wide"),
        (
            "return program.f()",
            "def f():\n    return 1 / 0",
            "ZeroDivisionError: division by zero, at `return 1 / 0`",
        ),
        ("return program.g()", "", "has no attribute 'g'"),
        ("return program.f()", "def f(:", "SyntaxError"),
        ("return None", "", "must return a number or a dict"),
        ("return program.f()", "def f(): raise ConnectionError('mine')", "ConnectionError: mine"),
        ("return 1 + sum(map(program.f, [1]))", "def f(x): raise StopIteration", "RuntimeError"),
        (
            "return program.A() == 1",
            "class A:\n    def __eq__(s, o): return True",
            "cannot be compared",
        ),
        (
            "return float(program.A())",
            "class A:\n    def __float__(s): return 9.0",
            "cannot be compared",
        ),
        ("return sum(program.f())", "def f(): yield 1", "cannot be compared"),
        ("return program.f(len)", "def f(g): return g.__self__", "AttributeError"),
    ],
)
def test_a_failure_is_invalid_and_has_no_number(judge, body, program, feedback):
    result = judge(body, program)
    assert (result.status, result.metrics) == ("invalid", {})
    assert feedback in result.feedback


def test_calls_are_reentrant_and_arguments_are_copied(judge):
    program = """
        class Odd(KeyError): pass
        class Memory:
            def __init__(self): self.items = []
            def add(self, item): self.items.append(item); return len(self.items)
        def search(objective, points, *, memory):
            points.clear()
            return objective(3) + memory.add(0)
        def double(x): return 2 * x
        def fail(): raise Odd("key")
    """
    body = """
        points, memory = [1], program.Memory()
        memory.add("a")
        total = program.search(lambda x: program.double(x), points, memory=memory)
        try:
            program.fail()
        except KeyError as error:
            return {"score": total, "points": len(points), "kind": type(error).__name__}
    """
    result = judge(body, program)
    assert (result.metrics, result.feedback) == ({"score": 8, "points": 1}, "kind: KeyError")


def test_large_values_cross(judge):
    body = "import numpy; return program.f(numpy.ones(2_000_000)).sum()"
    assert judge(body, "def f(x): return x * 2").metrics == {"score": 4_000_000}


def test_the_candidates_randomness_follows_the_seed_and_is_not_the_judges(judge):
    body = "import random; return {'score': program.f(), 'own': random.Random(seed).random()}"
    program = "import random, numpy\ndef f(): return random.random() + numpy.random.rand()"
    a, b, c = (judge(body, program, "program, seed", seed).metrics for seed in (1, 1, 2))
    assert a == b
    assert c["score"] != a["score"] != a["own"]


def test_calls_are_described_by_shape_and_not_by_value(judge):
    body = """
        import numpy
        return sum(program.f(numpy.ones((n, 2)), [("secret", 1)] * n) for n in (0, 3))
    """
    assert judge(body, "def f(a, b): return 0.5").calls["f"] == {
        "count": 2,
        "args": [
            "float64 numpy array of shape (n, 2) (may be empty)",
            "list of n (str, int) (may be empty)",
        ],
        "kwargs": {},
        "returns": "float",
    }


def test_the_evaluators_own_connection_error_is_not_the_candidates_fault(judge):
    with pytest.raises(Unavailable, match="service is down"):
        judge("raise ConnectionError('service is down')")


def test_a_broken_evaluator_is_the_tasks_fault(judge):
    with pytest.raises(UsageError, match=r"unknown fixture `progam`.*program, seed, source"):
        judge("return 1", fixtures="progam")
    with pytest.raises(UsageError, match=r'(?s)does not import.*requirements = \["absent"\]'):
        judge("return 1\n", fixtures="): pass\nimport absent\ndef other(")


def test_a_trial_that_decides_like_a_known_one_is_ended_early():
    task = Task.load("bin_packing", {"sandbox.kind": "native"})
    statuses = []

    async def fitnesses(*formulas):
        async with WorkerPool(task, size=1) as pool:

            async def evaluate(job):
                statuses.append((result := await pool.evaluate(job)).status)
                return result

            trials = Trials(task.objectives, seed=1)
            sources = [Source({"p.py": f"def priority(item, bins): return {f}"}) for f in formulas]
            return [await trials.fitness(source, evaluate, guess=True) for source in sources]

    *_, best_fit, worst_fit, rescaled = asyncio.run(
        fitnesses("0 * bins", "-bins", "bins", "-3 * bins")
    )
    assert statuses == ["ok", "ok", "ok", "familiar"]
    assert rescaled == best_fit > worst_fit


def test_background_work_gives_way_at_once(make_task):
    task = Task.load(make_task(), {"sandbox.kind": "native"})
    slow = Source({"program.py": "import time\ndef value(): time.sleep(25)"})

    async def overtake():
        async with WorkerPool(task, size=1) as pool:
            background = asyncio.create_task(pool.evaluate(Job(slow, 0, background=True)))
            await asyncio.sleep(0.1)
            return await pool.evaluate(Job(task.seed, 0)), background.done()

    result, background_ended = asyncio.run(overtake())
    assert result.ok
    assert not background_ended
