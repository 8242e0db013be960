"""The tool's own cost, with an instant scripted model and a trivial evaluator.

python -m benchmarks.overhead --sandbox native
"""

import argparse
import runpy
import statistics
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from benchmarks.harness import (
    MODEL_ALONE,
    PROGRAM,
    TRIVIAL,
    evolve,
    sleeping,
    start_model,
    write_task,
)
from evolve.task import find_task
from tests.scripted import Says, ScriptedServer, counting

CALLING = """
import time

def evaluate(program):
    add = program.add
    start = time.perf_counter()
    for number in range(20_000):
        add(number, 0.5)
    return (time.perf_counter() - start) / 20_000 * 1e6
"""


def search(folder, sandbox, url, samples, *arguments):
    flags = ["--url", url, "--samples", samples, "--sandbox", sandbox, *MODEL_ALONE]
    status = evolve(folder, "start", *flags, *arguments)
    assert status["outcomes"] == {"ok": samples}, status["outcomes"]
    return status["seconds"]


def call_cost(folder, sandbox, _):
    write_task(folder, "def add(a, b):\n    return a + b\n", CALLING)
    times = [evolve(folder, "score", "--sandbox", sandbox)["metrics"]["score"] for _ in range(3)]
    return f"{statistics.median(times):.0f} µs for a call with two numbers"


def item_cost(folder, sandbox, _):
    task = find_task("bin_packing")
    held_out = runpy.run_path(task / "evaluator.py")["held_out"]
    start = time.perf_counter()
    held_out(SimpleNamespace(**runpy.run_path(task / "program.py")))
    direct = time.perf_counter() - start
    flags = ("--held-out", "--sandbox", sandbox)
    runs = [evolve(folder, "score", "bin_packing", *flags) for _ in range(3)]
    added = statistics.median(run["seconds"] for run in runs) - direct
    return f"{added / 25_000 * 1e6:.0f} µs added to each item of bin_packing"


def scaling(folder, sandbox, url):
    write_task(folder, PROGRAM, sleeping(0.25))
    one, eight = (search(folder, sandbox, url, 160, "--workers", n) for n in (1, 8))
    return f"8 workers are {one / eight:.1f} times as fast as 1, on 160 evaluations of 0.25 s"


def busy_slots(folder, sandbox, _):
    """From the first request to the last, so that starting and ending do not count."""
    write_task(folder, PROGRAM, TRIVIAL)
    shares = []
    for slots in (1, 8, 64):
        starts = []

        def after_a_second(number, _, starts=starts):
            starts.append(time.monotonic())
            time.sleep(1)
            return Says(counting(number), piece=100)

        with ScriptedServer(after_a_second) as server:
            search(folder, sandbox, server.url, 12 * slots, "--slots", slots)
        busy = sum(min(1, starts[-1] - start) for start in starts)
        shares.append(f"{busy / slots / (starts[-1] - starts[0]):.1%} of {slots}")
    return f"slots are busy {', '.join(shares)}, when replies take 1 s"


if __name__ == "__main__":
    measures = {each.__name__: each for each in (call_cost, item_cost, scaling, busy_slots)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sandbox", default="native")
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    options = parser.parse_args()
    url = start_model()
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{options.sandbox}: {measures[name](Path(folder), options.sandbox, url)}")
