"""Scores the test folders in the rivals' formats under the rival itself, and under evolve.

    python -m benchmarks.rival_folders OPENEVOLVE_PYTHON SHINKA_PYTHON

Each argument is an interpreter that has that rival installed.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import evolve
from tests.rivals.folders import OPENEVOLVE, SHINKA, write

UNDER_OPENEVOLVE = """
import asyncio, glob, os
from openevolve.config import load_config
from openevolve.evaluator import Evaluator
from openevolve.utils.metrics_utils import get_fitness_score

(config,), (seed,) = glob.glob("config*.yaml"), glob.glob("init*")
config = load_config(config)
evaluator = Evaluator(config.evaluator, "evaluator.py", suffix=os.path.splitext(seed)[1])
metrics = asyncio.run(evaluator.evaluate_program(open(seed).read()))
print(get_fitness_score(metrics, config.database.feature_dimensions))
"""
UNDER_SHINKA = """
import glob, os, yaml
from shinka.launch import JobScheduler, LocalJobConfig

job = LocalJobConfig(**yaml.safe_load(open("shinka.yaml"))["job_config"])
results, _ = JobScheduler("local", job).run(glob.glob("initial.*")[0], os.path.abspath("out"))
print(results["metrics"]["combined_score"] if results["correct"]["correct"] else "incorrect")
"""


def main() -> None:
    rivals = zip(sys.argv[1:], (OPENEVOLVE, SHINKA), (UNDER_OPENEVOLVE, UNDER_SHINKA), strict=True)
    for python, cases, script in rivals:
        for name, (files, _) in cases.items():
            with tempfile.TemporaryDirectory() as place:
                folder = write(Path(place, "task"), files)
                result = evolve.score(evolve.Task.load(folder, {"sandbox.kind": "native"}))
                environment = {"PATH": f"{Path(python).parent}:/usr/bin:/bin"}
                theirs = subprocess.run(
                    [python, "-c", script],
                    cwd=folder,
                    env=environment,
                    capture_output=True,
                    text=True,
                )
            last = (theirs.stdout if theirs.returncode == 0 else theirs.stderr).splitlines()[-1]
            ours = result.metrics.get("combined_score", result.status)
            print(f"{name:50} rival {last:10} evolve {ours}")


if __name__ == "__main__":
    main()
