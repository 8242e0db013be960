"""A stored run as plain data: what `--json` prints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from evolve.program import Program
from evolve.sample import kind_of

if TYPE_CHECKING:
    from evolve.store import Run, Store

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


def state(run: Run, store: Store) -> str:
    return "running" if store.is_running(run.id) else run.stop_reason or "killed"


def summary(run: Run, store: Store) -> Data:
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


def status(run: Run, store: Store) -> Data:
    data, spending, config = summary(run, store), run.spending(), run.config
    errors = run.recent_errors()
    examples = {kind_of(error): error.partition("\n")[0] for error in reversed(errors)}
    commonest = Counter(map(kind_of, errors)).most_common(5)
    return {
        **data,
        "sandbox": config.sandbox.kind,
        "sealed": not run.state("rival"),
        "budget": config.budget.model_dump(exclude_none=True),
        **{f"{key}s": _grouped(spending, key) for key in ("model", "operator", "style")},
        "errors": [{"error": examples[kind], "count": count} for kind, count in commonest],
        "advice": _advice(data["outcomes"], errors),
    }


def elites(run: Run) -> list[Data]:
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


def front(run: Run) -> list[Data]:
    return [brief(program) for program in run.front()]


def lessons(run: Run) -> Data:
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
    }


def program_in_full(run: Run, program: Program) -> Data:
    sample = run.sample_of(program)
    return {
        **brief(program),
        **(program.result.data() if program.results else {"status": "pending", "feedback": ""}),
        "repeats": len(program.results),
        "model_grades": _grades(run).get(program.id, {}),
        "held_out": _standing(run, program)["held_out"],
        "files": program.source.files,
        **{key: sample and getattr(sample, key) for key in ("model", "prompt", "reply")},
    }


def _grades(run: Run) -> dict[int, Data]:
    answers = run.answers("grade") if run.config.grades else []
    return {each.parents[0]: each.notes["grades"] for each in answers}


def _standing(run: Run, program: Program) -> Data:
    held_out = run.held_out(program)
    return {"id": program.id, "metrics": program.metrics, "held_out": held_out and held_out.data()}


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
    missing = Counter(e.split("'")[1].split(".")[0] for e in errors if "No module named '" in e)
    for package, count in missing.most_common(1):
        if count >= 3:
            advice.append(
                f'Children import {package}. To allow it: [sandbox] requirements = ["{package}"]'
            )
    return advice
