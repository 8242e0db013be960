"""One of our evaluators, in the form that OpenEvolve imports and ShinkaEvolve runs.

It runs in a folder with `adapter.json`, and logs each program that it scores.
"""

import inspect
import json
import runpy
import signal
import sys
import time
from pathlib import Path
from types import SimpleNamespace

HERE = Path.cwd()
TASK = json.loads((HERE / "adapter.json").read_text())


def evaluate(path):
    record = {"source": Path(path).read_text(), "score": None}
    try:
        judge = runpy.run_path(TASK["evaluator"])["evaluate"]
        program = SimpleNamespace(**runpy.run_path(path))
        fixtures = {"program": program, "seed": TASK["seed"], "parameters": TASK["parameters"]}
        returned = judge(**{name: fixtures[name] for name in inspect.signature(judge).parameters})
        metrics = returned if isinstance(returned, dict) else {"score": returned}
        value = float(metrics[TASK["objective"]])
        assert abs(value) < float("inf"), "the score is not finite"
        record["score"] = value
        # OpenEvolve scores a failure 0, so a valid program must score above that.
        combined = value if TASK["direction"] == "max" else 1 / (1 + value)
        return {"combined_score": combined, "feedback": metrics.get("feedback", "")}
    except Exception as error:  # noqa: BLE001 (any failure rejects the candidate)
        return {"combined_score": 0.0, "error": f"{type(error).__name__}: {error}"}
    finally:
        with (HERE / "programs.jsonl").open("a") as log:
            log.write(json.dumps({**record, "time": time.time()}) + "\n")


def _time_is_up(*_):
    raise TimeoutError(f"stopped at the time limit of {TASK['seconds']:g} s")


if __name__ == "__main__":
    # ShinkaEvolve's own limit counts the model's time too, so a slow model would fail every child.
    signal.signal(signal.SIGALRM, _time_is_up)
    signal.setitimer(signal.ITIMER_REAL, TASK["seconds"])
    flags = dict(zip(sys.argv[1::2], sys.argv[2::2], strict=True))
    result, folder = evaluate(flags["--program_path"]), Path(flags["--results_dir"])
    error = result.get("error")
    metrics = {"combined_score": result["combined_score"], "public": {}, "private": {}}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "metrics.json").write_text(
        json.dumps({**metrics, "text_feedback": error or result["feedback"]})
    )
    (folder / "correct.json").write_text(json.dumps({"correct": not error, "error": error}))
