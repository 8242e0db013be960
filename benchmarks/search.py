"""The model alone, local search alone, and both, at equal time. Finished runs are not repeated.

python -m benchmarks.search --url URL --minutes 5 --results benchmarks/results/search.jsonl
"""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

MODES = {"model": ["--set", "local_search.enabled=false"], "local": ["--no-model"], "both": []}


def run(url, task, mode, seed, minutes):
    with tempfile.TemporaryDirectory() as folder:

        def evolve(*arguments):
            command = [sys.executable, "-m", "evolve", *arguments, "--db", f"{folder}/db", "--json"]
            return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

        budget = ["--minutes", str(minutes), "--seed", str(seed)]
        status = evolve("start", task, "--url", url, *budget, *MODES[mode])
        best = status["best"]
        return {
            "score": next(iter((best["held_out"] or best)["metrics"].values())),
            **{key: status[key] for key in ("sandbox", "samples", "evaluations", "outcomes")},
            "steps": [step["operator"] for step in evolve("lineage", "best")],
            "files": evolve("show", "best")["files"],
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", required=True)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--results", type=Path, required=True)
    parser.add_argument(
        "--tasks", nargs="+", default=["bin_packing", "circle_packing", "curve_fit"]
    )
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    options = parser.parse_args()

    options.results.touch()
    done = [json.loads(line) for line in options.results.read_text().splitlines()]
    for seed, task, mode in product(options.seeds, options.tasks, options.modes):
        key = {"task": task, "mode": mode, "seed": seed, "minutes": options.minutes}
        result = next((each for each in done if key.items() <= each.items()), None)
        if result is None:
            result = {**key, **run(options.url, **key)}
            with options.results.open("a") as results:
                print(json.dumps(result), file=results)
        print(f"{task:16}{mode:8}seed {seed}  {result['score']:.4f}", flush=True)


if __name__ == "__main__":
    main()
