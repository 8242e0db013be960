"""Each tool's own cost, with an instant scripted model and a trivial evaluator.

python -m benchmarks.rivals.cost
"""

import argparse
import multiprocessing
import tempfile
import time
from pathlib import Path
from random import Random

import evolve
from benchmarks.harness import PROGRAM, TRIVIAL, start_model, write_task
from benchmarks.rivals import tools

_SLOW_TOOLS_SAMPLES = {"shinka-rewrite": 100}  # 3,000 would take it a quarter of an hour
_WARM_UP_SAMPLES = 3  # so that no figure has an install or an image's build in it
_SCORES = {"rising": lambda number: number + 1, "random": lambda n: 100 * Random(n).random()}


def measure(tool, sandbox, samples, options):
    program, score = PROGRAM.replace("numpy", options.imports), _SCORES[options.scores]
    first, last, count = (multiprocessing.Value(kind, 0) for kind in "ddi")

    def reply(number):
        last.value, count.value = time.time(), number
        first.value = first.value or last.value
        return f"```python\n{program.replace('return 1', f'return {score(number)}')}```"

    with tempfile.TemporaryDirectory() as task, tempfile.TemporaryDirectory() as name:
        write_task(Path(task), program, TRIVIAL)
        if (package := options.imports.partition(".")[0]) != "numpy":
            Path(task, "task.toml").write_text(f'sandbox.requirements = ["{package}"]')
        trial = tools.Trial(
            *(tool, evolve.Task.load(task), Path(name), start_model(reply), "scripted"),
            samples=min(samples, _SLOW_TOOLS_SAMPLES.get(tool, samples)),
            sandbox=sandbox,
        )
        began, programs = tools.run(trial, options.environments)
        files = [p for p in Path(name).rglob("*") if p.name not in ("log", "programs.jsonl")]
        megabytes = sum(path.stat().st_size for path in files if path.is_file()) / 1e6
    assert max(each["score"] or 0 for each in programs) > 1
    rate = count.value / (max(programs[-1]["time"], last.value) - began)
    return f"{count.value} | {rate:.1f} | {first.value - began:.2f} | {megabytes:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=3000)
    parser.add_argument("--imports", default="numpy", help="what each candidate imports")
    parser.add_argument("--scores", choices=_SCORES, default="rising")
    parser.add_argument("--environments", type=Path, default=Path(".evolve"))
    contenders = {
        "native": ("model-alone", "native"),
        "docker": ("model-alone", "docker"),
        "openevolve": ("openevolve-rewrite", ""),
        "shinka": ("shinka-rewrite", ""),
    }
    parser.add_argument("--tools", nargs="+", choices=contenders, default=contenders)
    options = parser.parse_args()
    print("Tool | Samples | A second | First request, s | MB on disk")
    for label in options.tools:
        measure(*contenders[label], _WARM_UP_SAMPLES, options)
        figures = measure(*contenders[label], options.samples, options)
        print(f"{label} | {figures}", flush=True)
