"""Each command on small and large inputs, with a scripted model, in seconds.

python -m benchmarks.width programs runs arrays
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path
from subprocess import check_call

from benchmarks.dashboard import fill, timed
from benchmarks.harness import MODEL_ALONE, PROGRAM, TRIVIAL, evolve, start_model, write_task

NATIVE = ("--sandbox", "native")
ECHO = """
import time
import numpy as np

def evaluate(program):
    numbers, echo = {}, program.echo
    start = time.perf_counter()
    assert len(echo(numbers)) == len(numbers)
    return time.perf_counter() - start
"""
NEAR = "def evaluate(program):\n    return -abs(program.value() - 100)\n"
API = "import evolve; run = evolve.open_run(); run.status(); run.elites(); run.best"


def programs(folder, lines, is_marked):
    """Functions of five lines, of which the last or all may change."""
    step = "def step{0}(x):\n    y = x * 0.{0}1 + {0}\n    return max(y, 0.5) - x / 3\n\n\n"
    steps = "".join(map(step.format, range(lines // 5 - 1)))
    value = "def value():\n    return step0(4.5) + 50\n"
    marked = f"# EVOLVE-BLOCK-START\n{value}# EVOLVE-BLOCK-END\n"
    write_task(folder, steps + (marked if is_marked else value), NEAR)
    model = ("--url", start_model(), "--set", "model.context=200000", *NATIVE)
    commands = {
        "score": ("score", *NATIVE),
        "check": ("check", *model),
        "tune, 100 evaluations": ("tune", "--evaluations", 100, *NATIVE),
        "local search, 100 evaluations": (
            *("start", "--no-model", "--set", "budget.evaluations=100", *NATIVE),
        ),
        "start, 20 samples": ("start", "--samples", 20, *MODEL_ALONE, *model),
        "show": ("show", "best"),
        "diff": ("diff", "seed", "best"),
        "report": ("report",),
    }
    return _times(folder, commands)


def runs(folder, count):
    write_task(folder, PROGRAM, TRIVIAL)
    fill(folder / ".evolve/evolve.db", folder, count)
    one_more = ("--samples", count, "--url", start_model(), *MODEL_ALONE, *NATIVE)
    commands = {
        **{name: (name,) for name in ("runs", "status", "elites", "lessons", "history")},
        **{name: (name, "best") for name in ("show", "lineage")},
        "diff": ("diff", "seed", "best"),
        "export": ("export", "best", "out"),
        "resume, 1 sample": ("resume", *one_more),
        "steer ban": ("steer", "ban", count),
    }
    api = partial(check_call, [sys.executable, "-c", API], cwd=folder)
    return _times(folder, commands) | {"the API's `status`, `elites`, `best`": timed(api, times=1)}


def arrays(folder, count):
    kinds = {"numpy array": f"np.arange({count}.0)", "list": f"np.arange({count}.0).tolist()"}
    times = {}
    for kind, numbers in kinds.items():
        write_task(folder, "def echo(numbers):\n    return numbers\n", ECHO.format(numbers))
        times[f"{kind}, there and back"] = evolve(folder, "score", *NATIVE)["metrics"]["score"]
    return times


def _times(folder, commands):
    return {name: timed(partial(evolve, folder, *w), times=1) for name, w in commands.items()}


CASES = {
    "programs": {
        "10 lines": partial(programs, lines=10, is_marked=False),
        "5,000, one function evolves": partial(programs, lines=5000, is_marked=True),
        "5,000, all evolve": partial(programs, lines=5000, is_marked=False),
    },
    "runs": {f"{count:,} programs": partial(runs, count=count) for count in (10, 100_000)},
    "arrays": {f"{count:,} numbers": partial(arrays, count=count) for count in (10, 10**7)},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    for case in map(CASES.get, parser.parse_args().cases):
        columns = []
        for measure in case.values():
            with tempfile.TemporaryDirectory() as name:
                columns.append(measure(Path(name)))
        print("| |", *(f"{title} |" for title in case))
        print("|---" * (1 + len(case)) + "|")
        for row in columns[0]:
            print(f"| {row} |", *(f"{column[row]:.2g} |" for column in columns), flush=True)
