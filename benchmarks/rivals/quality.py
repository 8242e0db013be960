"""Search quality at equal time with a real model. Finished runs are not repeated.

python -m benchmarks.rivals.quality --url URL --model NAME --minutes 10 --system-suffix /no_think
"""

import argparse
import json
import tempfile
from itertools import product
from pathlib import Path

import evolve
from benchmarks.rivals import report, tools
from benchmarks.rivals.meter import Meter
from evolve.edits import fingerprint
from evolve.source import Source

TASKS = ["bin_packing", "benchmarks/tasks/order_summary", "cache_policy"]
_CHECKPOINTS = 6


def measure(tool, task, seed, options, count):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Meter(options.url, count) as meter:
            trial = tools.Trial(
                *(tool, task, folder, meter.url, options.model, seed, options.minutes),
                system_suffix=options.system_suffix,
            )
            _, programs = tools.run(trial, options.environments)
        is_ours = tool in tools.OURS
        counts = _our_counts(folder / "evolve.db") if is_ours else _rival_counts(programs)
    began = programs[0]["time"]
    replies = [(at, tokens) for at, tokens in meter.replies if at <= began + 60 * options.minutes]
    leaders = programs if is_ours else _leaders(task, programs)
    return {
        "replies": len(replies),
        "tokens": sum(tokens for _, tokens in replies),
        **counts,
        "curve": [
            {
                "minutes": max(0, leader["time"] - began) / 60,
                "tokens": sum(tokens for at, tokens in replies if at <= leader["time"]),
                "evaluations": leader["evaluations"],
                "score": _verified(task, leader["source"]),
            }
            for leader in _thinned(leaders)
        ],
        "winner": leaders[-1]["source"],
    }


def _our_counts(database):
    with evolve.open_run(db=database) as run:
        totals = run.totals()
        return {
            "valid": totals.outcomes["ok"],
            "evaluations": totals.evaluations,
            "steps": [step.operator for step in run.lineage()],
        }


def _rival_counts(programs):
    """By the same rule as ours: a change of comments, spacing or local names is not new."""
    valid = [Source({"p.py": each["source"]}) for each in programs if each["score"] is not None]
    return {"valid": len(set(map(fingerprint, valid))) - 1, "evaluations": len(programs)}


def _leaders(task, programs):
    leaders, orient = [], task.objectives.orient
    for number, each in enumerate(programs, start=1):
        is_valid = each["score"] is not None
        if is_valid and (not leaders or orient(each["score"]) > orient(leaders[-1]["score"])):
            leaders.append({**each, "evaluations": number})
    return leaders


def _thinned(leaders):
    """The first, the last, and a few between, since each is scored again."""
    places = {round(step * (len(leaders) - 1) / _CHECKPOINTS) for step in range(_CHECKPOINTS + 1)}
    return [leaders[place] for place in sorted(places)]


def _verified(task, text):
    """By our judge, on data that no tool was scored on. None if the program fails there."""
    has_held_out = b"def held_out" in task.files["evaluator.py"]
    fresh = task.updated({"seed": 10**6, "sandbox.kind": "native"})
    result = evolve.score(fresh, Source({task.seed.entry: text}), held_out=has_held_out)
    return result.metrics.get(task.objectives.first)


def _arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM3-3B", help="a hub name")
    parser.add_argument("--system-suffix", default="", help="for the rivals' prompts")
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    everyone = [*tools.OURS, *tools.RIVALS]
    parser.add_argument("--tools", nargs="+", choices=everyone, default=everyone)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--results", type=Path, default=Path("benchmarks/results/quality.jsonl"))
    parser.add_argument("--environments", type=Path, default=Path(".evolve"))
    parser.add_argument("--plot", type=Path)
    return parser.parse_args()


def main():
    from tokenizers import Tokenizer  # comes with the extra `local`

    options = _arguments()
    tokenizer = Tokenizer.from_pretrained(options.tokenizer)
    options.results.touch()
    known, results = [json.loads(line) for line in options.results.read_text().splitlines()], []
    for seed, task, tool in product(
        options.seeds, map(evolve.Task.load, options.tasks), options.tools
    ):
        key = {"task": task.name, "tool": tool, "seed": seed}
        key |= {"model": options.model, "minutes": options.minutes}
        if not (result := next((each for each in known if key.items() <= each.items()), None)):
            measured = measure(tool, task, seed, options, lambda text: len(tokenizer.encode(text)))
            result = {**key, "objectives": task.config.objectives, **measured}
            with options.results.open("a") as file:
                print(json.dumps(result), file=file)
        results.append(result)
    print(report.table(results))
    if options.plot:
        report.plot(results, options.plot)


if __name__ == "__main__":
    main()
