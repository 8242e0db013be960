"""The cost of a candidate in a project of few files, and of many.

python -m benchmarks.project_size [SANDBOX]
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from evolve.evaluation import Job, WorkerPool
from evolve.task import Task

LAYOUTS = {"5 files": (5, 1), "5,000 in 100 folders": (5000, 100), "5,000 in one": (5000, 1)}


def make_task(place: Path, files: int, folders: int) -> Path:
    for number in range(files):
        path = place / "acme" / f"part{number % folders}" / f"module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"def value():\n    return {number}\n" + "# padding\n" * 200)
    (task := place / "task").mkdir()
    (task / "evaluator.py").write_text("def evaluate(program):\n    return program.value()\n")
    toml = '[program]\nroot = "../acme"\nevolve = "part0/module0.py::value"\n'
    (task / "task.toml").write_text(toml)
    return task


async def measure(folder: Path, sandbox: str) -> tuple[float, float]:
    start, laps = time.perf_counter(), []
    task = Task.load(folder, {"sandbox.kind": sandbox})
    async with WorkerPool(task, size=1) as pool:
        ready = time.perf_counter() - start
        for number in range(300):
            start = time.perf_counter()
            child = task.seed.replace({0: f"def value():\n    return {number}\n"})
            assert (await pool.evaluate(Job(child, 0))).metrics == {"score": number}
            laps.append(time.perf_counter() - start)
    return ready, median(laps)


def main(sandbox: str = "native") -> None:
    for name, layout in LAYOUTS.items():
        with tempfile.TemporaryDirectory() as place:
            ready, lap = asyncio.run(measure(make_task(Path(place), *layout), sandbox))
        print(f"{name:22} {ready:.1f} s to start, {1000 * lap:.1f} ms a candidate")


if __name__ == "__main__":
    main(*sys.argv[1:])
