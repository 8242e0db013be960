"""A stored run as plain data: what `--json` prints."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from evolve.errors import UsageError
from evolve.intervals import means
from evolve.program import Program, Result, combine
from evolve.sample import kind_of, missing_package

if TYPE_CHECKING:
    from evolve.store import Store, StoredRun

Data = dict[str, Any]

_ADVICE = {
    "duplicate": "The model repeats known programs. Raise model.temperature, or hint at other "
    "approaches in the task's description.",
    "cut_off": "Replies are cut off. Load the model with a larger context, or mark smaller blocks.",
    "prompt_cut": "The server cuts prompts. Load the model with a larger context.",
    "no_code": "Replies hold no usable code. Check that this is an instruction-tuned model, and "
    "that the server applies its chat template.",
    "bad_edit": "The model cannot write edits. Try --set 'prompt.operators=[\"rewrite\"]'.",
    "syntax_error": "The model writes broken code. Take a stronger or less quantised one.",
    "timeout": "Children run out of time. State the limit in the description, or raise it with "
    "--set limits.seconds=N.",
    "crashed": "Children crash or pass a limit. See the errors above, and [limits] in task.toml.",
    "invalid": "The evaluator rejects most children. State the rule that they break in the task's "
    "description, and give each `assert` a message.",
}


def state(run: StoredRun, store: Store) -> str:
    if not store.is_running(run.id):
        return run.stop_reason or "killed"
    return "paused" if (run.state("steering") or {}).get("paused") else "running"


def summary(run: StoredRun, store: Store) -> Data:
    totals = run.totals()
    return {
        "id": run.id,
        "task": run.task,
        "label": run.config.label,
        "state": state(run, store),
        "started": run.started.isoformat(timespec="seconds"),
        "objectives": run.config.objectives,
        **vars(totals),
        "seed": _standing(run, run.program("seed")),
        "best": _standing(run, run.program("best")),
    }


def status(run: StoredRun, store: Store) -> Data:
    data, spending, config = summary(run, store), run.spending(), run.config
    errors = run.recent_errors()
    examples = {kind_of(error): error.partition("\n")[0] for error in reversed(errors)}
    commonest = Counter(map(kind_of, errors)).most_common(5)
    return {
        **data,
        **_claims(run),
        "outages": (store.is_running(run.id) and run.state("outages")) or [],
        "sandbox": config.sandbox.kind,
        "sealed": not run.state("rival"),
        "budget": config.budget.model_dump(exclude_none=True),
        **{f"{key}s": _grouped(spending, key) for key in ("model", "operator", "style")},
        "errors": [{"error": examples[kind], "count": count} for kind, count in commonest],
        "advice": _advice(data["outcomes"], errors),
    }


def elites(run: StoredRun) -> list[Data]:
    grades = _grades(run)
    return [
        {
            **brief(program),
            "island": island,
            "cell": cell and {"place": cell[0], "descriptors": cell[1]},
            "model_grades": grades.get(program.id, {}),
        }
        for island, program, cell in run.elites()
    ]


def front(run: StoredRun) -> list[Data]:
    return [brief(program) for program in run.front()]


def lessons(run: StoredRun) -> Data:
    """The experience pool with its history and the groups behind that, and the meta-prompts."""
    experience, meta_prompts = run.state("experience"), run.state("meta_prompts")
    return {
        "lessons": experience["lessons"][0] if experience else [],
        "history": [
            {"sample": answer.number, **change}
            for answer in run.answers("consolidate")
            for change in answer.notes["changes"]
        ],
        "groups": [{**each.notes, "programs": each.parents} for each in run.answers("compare")],
        "meta_prompts": meta_prompts["pool"] if meta_prompts else [],
    }


def brief(program: Program) -> Data:
    return {
        "id": program.id,
        "parents": list(program.parents),
        "operator": program.operator,
        "island": program.island,
        "metrics": program.metrics,
        "gain": program.gain,
        "handicap": program.handicap,
    }


def program_in_full(run: StoredRun, program: Program) -> Data:
    sample, earlier = run.sample_of(program), _earlier_scores(run, program)
    unscored = {"status": "unscored" if earlier else "pending", "feedback": ""}
    return {
        **brief(program),
        **(program.result.data() if program.results else unscored),
        "repeats": len(program.results),
        "model_grades": _grades(run).get(program.id, {}),
        **_standing(run, program),
        "earlier_scores": earlier,
        "files": program.source.files,
        **{key: sample and getattr(sample, key) for key in ("model", "prompt", "reply")},
    }


def rescored(run: StoredRun, program: Program) -> Data:
    before = [Result("unscored").data(), *_earlier_scores(run, program)][-1]
    return {**_standing(run, program), **program.result.data(), "before": before}


def solution(run: StoredRun, program: Program) -> str:
    """As JSON for any reader: arrays, tuples and sets are lists, and a fraction is "1/3"."""
    if not (text := run.solution(program.id)):
        raise UsageError(
            f"Program {program.id} has no solution. An evaluator gives one under the key "
            '"solution", and only a valid program has one.'
        )
    return json.dumps(json.loads(text, object_hook=_untagged)) + "\n"


def certificate(run: StoredRun, program: Program) -> dict[str, str]:
    """The file that says how a result past the best known one was verified, if there is any."""
    data = run.state_of(program, "certificate")
    if not (data and data["verified"]):
        return {}
    found = json.loads(solution(run, program)) if run.solution(program.id) else None
    whole = {"task": run.task, **data, "solution": found, "files": program.source.files}
    return {"certificate.json": json.dumps(whole, indent=1) + "\n"}


def _untagged(table: Data) -> Any:
    if table.get("$") == "fraction":
        return "{}/{}".format(*table["value"])
    return table["value"] if "$" in table else table


def _claims(run: StoredRun) -> Data:
    best, known = run.program("best"), run.config.known
    return {
        **{name: run.state_of(best, name) for name in ("final", "certificate")},
        "record": known and known.data(),
        "fault": run.state("fault"),
    }


def _earlier_scores(run: StoredRun, program: Program) -> list[Data]:
    versions = groupby(run.outdated_scores(program.id), key=lambda row: row.evaluator)
    return [
        {
            "evaluator": evaluator,
            **combine([Result(r.status, r.metrics, r.feedback, r.seconds) for r in rows]).data(),
        }
        for evaluator, rows in versions
    ]


def _grades(run: StoredRun) -> dict[int, Data]:
    answers = run.answers("grade") if run.config.grades else []
    return {each.parents[0]: each.notes["grades"] for each in answers}


def _standing(run: StoredRun, program: Program) -> Data:
    held_out = run.held_out(program)
    is_noisy = program.result.ok and run.objectives.vary(program.results)
    return {
        "id": program.id,
        "metrics": program.metrics,
        "intervals": means([each.metrics for each in program.results]) if is_noisy else {},
        "held_out": held_out and held_out.data(),
    }


def _grouped(spending: Sequence[Any], key: str) -> dict[str, Data]:
    groups: dict[str, Data] = {}
    for row in spending:
        group = groups.setdefault(getattr(row, key), {"outcomes": Counter()})
        group["outcomes"][row.outcome] += row.samples
        for name in ("samples", "tokens", "seconds", "dollars"):
            group[name] = group.get(name, 0) + getattr(row, name)
    return groups


def _advice(outcomes: Counter[str], errors: Sequence[str]) -> list[str]:
    enough = max(3, outcomes.total() / 3)
    advice = [text for outcome, text in _ADVICE.items() if outcomes[outcome] >= enough]
    missing = Counter(filter(None, map(missing_package, errors)))
    for package, count in missing.most_common(1):
        if count >= 3:
            advice.append(
                f'Children import {package}. To allow it: [sandbox] requirements = ["{package}"]'
            )
    return advice
