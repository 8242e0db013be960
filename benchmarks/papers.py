"""Each of the papers' problems: the seed, ours after a budget, and the best known value.

python -m benchmarks.papers --url URL --minutes 10 --folder DIR

Each run has its database in the folder, so the same command goes on where it was stopped, and a
larger budget continues the same runs. The mode `rerun` shows what the seed's own search gives in
that time, with no change to it.
"""

import argparse
from pathlib import Path

import evolve

PROBLEMS = {
    "circle_search": {},
    "cap_set": {},
    "matmul": {},
    "heilbronn": {},
    "distance_ratio": {},
    "autocorrelation": {},
    "kissing": {},
    "circle_packing": {},
    "heilbronn-convex": {"n": 13, "container": "convex"},
    "autocorrelation-norms": {"formula": "norms"},
    "autocorrelation-abs_of_max": {"formula": "abs_of_max"},
    "autocorrelation-max_of_abs": {"formula": "max_of_abs"},
    "kissing-8": {"dimension": 8},
}
MODES = {
    "model": {},
    "no-model": {"local_search.alone": True},
    "rerun": {"local_search.alone": True, "local_search.operators": []},
}


def status_of(problem, mode, options):
    parameters = {f"parameters.{name}": value for name, value in PROBLEMS[problem].items()}
    task = evolve.Task.load(problem.partition("-")[0], {**parameters, **MODES[mode]})
    flags = {"db": options.folder / f"{problem}-{mode}.db", "minutes": options.minutes}
    flags |= {"url": options.url} if mode == "model" else {}
    flags |= {"workers": options.workers, "target": task.config.known.limit}
    try:
        evolve.open_run(db=flags["db"])
    except evolve.UsageError:
        run = evolve.start(task, **flags)
    else:
        run = evolve.resume(**flags)
    with run:
        return run.status()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url")
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--mode", choices=MODES, default="model")
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS)[:7])
    options = parser.parse_args()

    print("| Task | Seed | Ours | Best known | Minutes | Samples | Evaluations |")
    print("|---|---|---|---|---|---|---|")
    for problem in options.problems:
        status = status_of(problem, options.mode, options)
        objective = next(iter(status["objectives"]))
        values = [status[name]["metrics"][objective] for name in ("seed", "best")]
        cells = [f"{value:.7g}" for value in (*values, status["record"]["best"])]
        cells += [f"{status['seconds'] / 60:.1f}", status["samples"], status["evaluations"]]
        print(f"| `{problem}` |", *(f"{cell} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
