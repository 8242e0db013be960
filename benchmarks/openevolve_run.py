"""Run OpenEvolve on one of our tasks, and keep every program that it evaluates.

    python benchmarks/openevolve_run.py PYTHON TASK URL MODEL --mode rewrite --output FILE

PYTHON is the interpreter of an environment that holds `openevolve`. OpenEvolve runs candidates
with no sandbox. `productivity.py` reads the output.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import tempfile
import time
import tomllib
from pathlib import Path

ADAPTER = """
import inspect, json, runpy, types

def evaluate(path):
    judge = runpy.run_path({evaluator!r})["evaluate"]
    record = {{"source": open(path).read(), "metrics": None}}
    try:
        program = types.SimpleNamespace(**runpy.run_path(path))
        extra = {{"seed": 0}} if "seed" in inspect.signature(judge).parameters else {{}}
        value = judge(program, **extra)[{objective!r}]
        record["metrics"] = {{{objective!r}: value}}
        # OpenEvolve scores a failure 0, so a valid program must score above that.
        return {{"combined_score": value if {maximise} else 1 / (1 + value)}}
    except Exception as error:
        return {{"combined_score": 0.0, "error": str(error)}}
    finally:
        with open({log!r}, "a") as log:
            print(json.dumps(record), file=log)
"""


def write_inputs(folder, options):
    task = tomllib.loads((options.task / "task.toml").read_text())
    objective, direction = next(iter(task["objectives"].items()))
    adapter = ADAPTER.format(
        evaluator=str(options.task.resolve() / "evaluator.py"),
        objective=objective,
        maximise=direction == "max",
        log=str(folder / "programs.jsonl"),
    )
    config = {
        "diff_based_evolution": options.mode == "diff",
        "llm": {
            "api_base": options.url,
            "api_key": "none",
            "models": [{"name": options.model, "weight": 1.0}],
            "timeout": 600,
        },
        "prompt": {"system_message": task["description"] + options.system_suffix},
        "evaluator": {"cascade_evaluation": False, "timeout": task["limits"]["seconds"]},
    }
    (folder / "evaluator.py").write_text(adapter)
    (folder / "config.yaml").write_text(json.dumps(config))
    (folder / "program.py").write_text((options.task / "program.py").read_text())


def run(folder, options):
    """The minutes that OpenEvolve ran, and its log."""
    command = [options.python, "-m", "openevolve.cli", "program.py", "evaluator.py"]
    with (folder / "log").open("w") as log:
        start = time.monotonic()
        process = subprocess.Popen(
            [*command, "-c", "config.yaml"], cwd=folder, stdout=log, stderr=log, process_group=0
        )
        try:
            process.wait(60 * options.minutes)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
    return (time.monotonic() - start) / 60, (folder / "log").read_text()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("task", type=Path)
    parser.add_argument("url")
    parser.add_argument("model")
    parser.add_argument("--mode", choices=["diff", "rewrite"], required=True)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--system-suffix", default="", help="such as /no_think")
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder, options)
        minutes, log = run(folder, options)
        lines = (folder / "programs.jsonl").read_text().splitlines()
    result = {
        "mode": options.mode,
        "minutes": minutes,
        "replies": len(set(re.findall(r"Iteration (\d+)(?::| error)", log))),
        "programs": [json.loads(line) for line in lines],
    }
    options.output.write_text(json.dumps(result, indent=1) + "\n")


if __name__ == "__main__":
    main()
