"""Says how the best program stands against the seed, and against what is known."""

from collections.abc import Mapping
from typing import Any

from evolve.cli.terminal import metrics_text, say, say_table

Data = Mapping[str, Any]


def say_standings(status: Data) -> None:
    final, pair = status["final"], [status["seed"], status["best"]]
    columns = {"": ["seed", "best"], "id": [each["id"] for each in pair]}
    columns["score"] = [score_text(each) for each in pair]
    if final and not final["failure"]:
        columns[f"on {final['seeds']} fresh seeds"] = [_means(final[n]) for n in ("seed", "best")]
    if pair[0]["held_out"]:
        results = [
            each["held_out"] or {"metrics": {}, "feedback": "not scored yet"} for each in pair
        ]
        columns["held out"] = [
            metrics_text(each["metrics"]) or each["feedback"] for each in results
        ]
    say()
    say_table(list(columns), zip(*columns.values(), strict=True))
    for line in filter(None, (_gain(status), _record(status), _certificate(status))):
        say(line)
    if fault := status["fault"]:
        say(f"{fault['error']}. Mend it, and then run `evolve rescore`.")


def score_text(program: Data) -> str:
    return _means(program["intervals"]) or metrics_text(program["metrics"])


def _means(intervals: Data) -> str:
    return ", ".join(f"{name} {_interval(each)}" for name, each in intervals.items())


def _interval(interval: Data) -> str:
    return f"{interval['mean']:.6g} ± {interval['margin']:.2g}".removesuffix(" ± 0")


def _gain(status: Data) -> str | None:
    final, best = status["final"], status["best"]
    if not final:
        is_open = best["intervals"] and best["id"] != status["seed"]["id"]
        return "No gain is shown yet: fresh seeds decide when the run ends." if is_open else None
    if final["failure"]:
        return f"No gain is shown. On fresh seeds, {final['failure']}"
    gain = f"{_interval(final['gain'])} ({final['gain']['confidence']:.0%} interval)"
    if final["gain_shown"]:
        return f"The gain in {next(iter(status['objectives']))} on fresh seeds is {gain}."
    return f"No gain is shown: on fresh seeds it is {gain}, which may be noise."


def _record(status: Data) -> str | None:
    record = status["record"]
    if not record or record["best"] is None:
        return None
    return f"Best known: {record['best']:.14g} ({record['source']})".removesuffix(" ()")


def _certificate(status: Data) -> str | None:
    certificate = status["certificate"]
    if not certificate:
        return None
    result = certificate["result"]
    again = metrics_text(result["metrics"]) or result["feedback"]
    if certificate["verified"]:
        return f"Past the best known value, and verified again ({again}). A certificate is saved."
    return f"Past the best known value, but not when it was verified again ({again})."
