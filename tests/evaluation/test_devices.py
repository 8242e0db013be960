"""One evaluation at a time on a GPU, and on the cores of a timed one. The GPUs are pretended."""

import asyncio
import os
import sys
from itertools import combinations

import pytest

from evolve.errors import UsageError
from evolve.evaluation import Job, WorkerPool, devices
from evolve.task import Task
from tests.evaluating import evaluate_all

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the native sandbox needs Linux")

PROGRAM = """
    import os, time
    def visit(place):
        start = time.monotonic()
        time.sleep(0.05)
        return {"score": start, "end": time.monotonic(), "feedback": str(eval(place))}
"""


@pytest.fixture(autouse=True)
def _three_gpus(tmp_path, monkeypatch):
    gpus = "".join(
        f"<gpu><uuid>GPU-{name}</uuid><minor_number>{900 + n}</minor_number></gpu>"
        for n, name in enumerate("abc")
    )
    (tool := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '<log>{gpus}</log>'")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def two_runs(make_task, fixtures, place, **settings):
    """The pools' size, and the results of both, which never share a place."""
    evaluator = f"def evaluate({fixtures}): return program.visit({place!r})"
    task = Task.load(make_task(PROGRAM, evaluator), {"sandbox.kind": "native", **settings})

    async def evaluate():
        async with WorkerPool(task, size=3) as one, WorkerPool(task, size=3) as other:
            jobs = [pool.evaluate(Job(task.seed, n)) for n in range(6) for pool in (one, other)]
            return one.size, await asyncio.gather(*jobs)

    size, results = asyncio.run(evaluate())
    for a, b in combinations(results, 2):
        overlap = a.metrics["score"] < b.metrics["end"] and b.metrics["score"] < a.metrics["end"]
        assert not (overlap and a.feedback == b.feedback)
    return size, {result.feedback for result in results}


def test_each_gpu_has_one_evaluation_at_a_time_across_runs(make_task):
    place = "os.environ['CUDA_VISIBLE_DEVICES']"
    size, used = two_runs(make_task, "program", place, **{"sandbox.gpus": [2, 0]})
    assert (size, used) == (2, {"GPU-a", "GPU-c"})


def test_timed_evaluations_have_cores_of_their_own(make_task):
    size, used = two_runs(make_task, "program, measure", "os.sched_getaffinity(0)")
    assert size == min(3, len(devices._physical_cores()))
    assert all(eval(a).isdisjoint(eval(b)) for a, b in combinations(used, 2))


def test_with_a_gpu_a_program_can_do_what_cuda_needs_and_no_more(make_task):
    place = """(
        open(f"/proc/self/task/{os.getpid()}/comm", "w").write("cuda"),
        __import__("ctypes").CDLL(None).memfd_create(b"cuda", 0) > 0,
        os.access("/proc/sys/kernel/core_pattern", os.W_OK),
    )"""
    evaluator = f"def evaluate(program): return program.visit({place!r})"
    task = Task.load(make_task(PROGRAM, evaluator), {"sandbox.kind": "native", "sandbox.gpus": 1})
    assert evaluate_all(task)[0].feedback == "(4, True, False)"
    with pytest.raises(UsageError, match="this machine has 3"):
        evaluate_all(task.updated({"sandbox.gpus": [3]}))
