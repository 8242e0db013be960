"""The judge's process: it runs the evaluator on one candidate and writes the verdict."""

from __future__ import annotations

import inspect
import json
import numbers
import os
import sys
import traceback
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

from . import solutions
from .behaviour import Behaviour, Familiar
from .candidate import run_module, seed_libraries
from .errors import BrokenEvaluator
from .fixtures import fixtures_for
from .project import put_on_path
from .shapes import CallShapes
from .wire import CALL, HEADER, JudgeWire, RemoteFunction, WireClosed, is_remote

EVALUATOR = "evaluator.py"
MAX_FEEDBACK_CHARS = 4000
MAX_METRICS = 200

Verdict = dict[str, Any]


class TaskFiles:
    """Prepared once by the supervisor, for every judge."""

    def __init__(self, folder: Path, judges_folder: Path, seed: dict[str, Any]) -> None:
        self.seed = seed
        self.paths = {path.name: str(path) for path in folder.iterdir()}
        self._name = str(judges_folder / EVALUATOR)
        self.code: CodeType | None = None
        with suppress(SyntaxError, ValueError):  # the judge will try again, and report it
            self.code = self.compile()

    def compile(self) -> CodeType:
        return compile(
            Path(self.paths[EVALUATOR]).read_bytes(), self._name, "exec", dont_inherit=True
        )


class TracedWire(JudgeWire):
    """Also notes what the program's functions take and return, for the prompt."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        super().__init__(incoming, outgoing)
        self.shapes = CallShapes()
        self._names: dict[int, str] = {}

    def ask(self, kind: int, *request: Any) -> Any:
        answer = super().ask(kind, *request)
        if kind != CALL and isinstance(answer, RemoteFunction):
            self._names[answer._handle] = request[1]
        elif kind == CALL and request[0] in self._names:
            self.shapes.add(self._names[request[0]], request[1], request[2] or {}, answer)
        return answer


class ProbedWire(JudgeWire):
    def __init__(self, incoming: int, outgoing: int, behaviour: Behaviour) -> None:
        super().__init__(incoming, outgoing)
        self.behaviour = behaviour

    def _send(self, data: bytes) -> None:
        self.behaviour.asked(memoryview(data)[HEADER.size :])
        super()._send(data)

    def _decode(self, data: memoryview) -> Any:
        self.behaviour.answered(data)
        return super()._decode(data)


def main(
    job: dict[str, Any],
    task: TaskFiles,
    incoming: int,
    outgoing: int,
    verdicts: int,
    desk: int | None = None,
) -> None:
    wire = (TracedWire if job["trace"] else JudgeWire)(incoming, outgoing)
    if job["probe"] and "measure" not in job["fixtures"]:  # equal answers say nothing of speed
        wire = ProbedWire(incoming, outgoing, Behaviour(*job["probe"]))
    try:
        verdict = _read_scores(_evaluate(job, task, fixtures_for(job, task.seed, wire, desk)))
    except BrokenEvaluator as error:
        verdict = {"status": "broken", "feedback": str(error)}
    except (WireClosed, Familiar):  # the candidate's are told apart below
        verdict = {"status": "crashed", "feedback": "the original program ended before it answered"}
    except (Exception, SystemExit) as error:  # noqa: BLE001 (any failure rejects the candidate)
        is_own = not is_remote(error) and not isinstance(
            error, BrokenPipeError
        )  # a child that left
        unavailable = isinstance(error, ConnectionError) and is_own
        verdict = {"status": "unavailable" if unavailable else "invalid", "feedback": _say(error)}
    if wire.closed:  # even if the evaluator caught that and gave a score
        verdict = {"status": "crashed", "feedback": ""}
    elif isinstance(wire, ProbedWire):
        if wire.behaviour.is_familiar:
            verdict = {"status": "familiar", "feedback": ""}
        verdict["behaviour"] = wire.behaviour.data()
    verdict["feedback"] = verdict["feedback"][:MAX_FEEDBACK_CHARS]
    if isinstance(wire, TracedWire):
        verdict["calls"] = wire.shapes.describe()
    os.write(verdicts, json.dumps(verdict).encode() + b"\n")


def _evaluate(job: dict[str, Any], task: TaskFiles, fixtures: dict[str, Callable[[], Any]]) -> Any:
    seed_libraries(job["seed"])
    evaluator = _import_evaluator(task)
    if job["function"] is None:
        functions = ["evaluate", *["held_out"] * hasattr(evaluator, "held_out")]
        for name, subjects in (
            ("verify", {"solution"}),
            ("draw", {"solution", "program", "shell"}),
        ):
            functions += [name] * _is_ours(getattr(evaluator, name, None), subjects, fixtures)
        return _Fixtures(
            {
                name: _fixture_names(name, getattr(evaluator, name, None), list(fixtures))
                for name in functions
            }
        )
    function = getattr(evaluator, job["function"])
    returned = function(**{name: fixtures[name]() for name in job["fixtures"]})
    return {"solution": returned} if job["function"] == "draw" else returned


class _Fixtures(dict[str, list[str]]):
    """The fixtures that each of the evaluator's functions names."""


def _is_ours(function: Any, subjects: set[str], known: Collection[str]) -> bool:
    """An evaluator may well have a helper of its own by that name."""
    names = inspect.signature(function).parameters if inspect.isfunction(function) else ()
    return not subjects.isdisjoint(names) and all(name in known for name in names)


def _import_evaluator(task: TaskFiles) -> Any:
    # Links give the evaluator a writable folder that holds its files, for one evaluation.
    for name, path in task.paths.items():
        os.symlink(path, name)
    if "tree" in task.seed:
        put_on_path(task.seed["tree"])
    sys.path.insert(0, os.getcwd())
    try:
        return run_module(task.code or task.compile())
    except (Exception, SystemExit) as error:
        raise BrokenEvaluator(f"{EVALUATOR} does not import: {_say(error)}") from error


def _fixture_names(name: str, function: Any, known: list[str]) -> list[str]:
    if not callable(function):
        raise BrokenEvaluator(f"{EVALUATOR} has no function {name}. Add `def {name}(program):`")
    parameters = inspect.signature(function).parameters.values()
    for each in parameters:
        gathers = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        if each.name not in known and each.default is each.empty and not gathers:
            raise BrokenEvaluator(
                f"{name}() in {EVALUATOR} names the unknown fixture `{each.name}`. "
                f"Use any of: {', '.join(known)}"
            )
    return [each.name for each in parameters if each.name in known]


def _read_scores(returned: Any) -> Verdict:
    if isinstance(returned, _Fixtures):
        return {"status": "ok", "feedback": "", "fixtures": returned}
    if _is_number(returned):
        returned = {"score": returned}
    if not isinstance(returned, dict):
        raise TypeError(f"the evaluator must return a number or a dict, not {returned!r:.80}")
    returned = dict(returned)
    solution = returned.pop("solution", None)
    metrics = {
        str(name)[:100]: _plain(value) for name, value in returned.items() if _is_number(value)
    }
    if len(metrics) > MAX_METRICS:
        raise ValueError(f"the evaluator returned more than {MAX_METRICS} metrics")
    notes = [
        text if name == "feedback" else f"{name}: {text}"
        for name, text in returned.items()
        if isinstance(text, str) and text
    ]
    verdict = {"status": "ok", "metrics": metrics, "feedback": "\n".join(notes)}
    return verdict if solution is None else {**verdict, "solution": solutions.encode(solution)}


def _is_number(value: Any) -> bool:
    if type(value).__module__ == "numpy":
        return bool(value.shape == () and value.dtype.kind in "biuf")
    return isinstance(value, numbers.Real)


def _plain(number: Any) -> float:
    is_exact = isinstance(number, numbers.Integral) and abs(int(number)) < 2**63
    return int(number) if is_exact else float(number)


def _say(error: BaseException) -> str:
    text = str(error.args[0]) if is_remote(error) else str(error)
    if isinstance(error, AssertionError) and text and not is_remote(error):
        return text
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename.endswith(EVALUATOR)]
    place = f" ({EVALUATOR}, line {lines[-1]})" if lines and not is_remote(error) else ""
    return f"{type(error).__name__}: {text}".removesuffix(": ") + place
