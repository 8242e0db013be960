"""How close `measure` comes to the time that an honest program reads on its own clock.

python benchmarks/measure.py [--evaluations 10] [--sandbox native]
"""

import argparse
import asyncio
import statistics
import tempfile
from pathlib import Path

from evolve.evaluation import Job, WorkerPool
from evolve.task import Task

PROGRAM = """
import time
own = []

def work(name, values):
    start = time.perf_counter()
    result = WORK[name](values)
    own.append(time.perf_counter() - start)
    return result

WORK = {
    "sort 20,000 floats": sorted,
    "index 4,000 rows": lambda rows: {name: round(x, 2) for name, x in rows},
    "sort an array of 500,000": lambda array: array[array.argsort()],
    "all pairs of 1,000": lambda values: sum(a > b for a in values for b in values),
}
"""
EVALUATOR = """
import random, statistics, time
import numpy

INPUTS = {
    "sort 20,000 floats": lambda: [random.random() for _ in range(20_000)],
    "index 4,000 rows": lambda: [(f"c{n}", random.random()) for n in range(4000)],
    "sort an array of 500,000": lambda: numpy.random.rand(500_000),
    "all pairs of 1,000": lambda: [random.random() for _ in range(1000)],
}

def evaluate(program, original, measure, parameters):
    name, walls = parameters["name"], []
    def call(*args):
        start = time.perf_counter()
        result = program.work(*args)
        walls.append(time.perf_counter() - start)
        return result
    timing = measure(call, lambda: (name, INPUTS[name]()), against=original.work)
    own, wall = statistics.median(program.own), statistics.median(walls)
    return {"score": timing.speedup, "own": own, "measured": timing.seconds, "wall": wall}
"""


async def report(task, evaluations):
    names = {}
    exec(PROGRAM, names)
    print("| Work | Own clock, ms | `measure` | A plain call | Speedup over itself |")
    async with WorkerPool(task) as pool:
        for name in names["WORK"]:
            given = {"parameters": {"name": name}}
            jobs = [Job(task.seed, seed, given=given) for seed in range(evaluations)]
            results = [(await pool.evaluate(job)).metrics for job in jobs]
            times = [
                f"{1000 * statistics.median(each[key] for each in results):.2f}"
                for key in ("own", "measured", "wall")
            ]
            low, *_, high = sorted(each["score"] for each in results)
            print(f"| {name} | {' | '.join(times)} | {low:.2f} to {high:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluations", type=int, default=10)
    parser.add_argument("--sandbox", default="native")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "program.py").write_text(PROGRAM)
        Path(folder, "evaluator.py").write_text(EVALUATOR)
        task = Task.load(folder, {"sandbox.kind": options.sandbox})
        asyncio.run(report(task, options.evaluations))
