"""A model's grades of what no evaluator can measure, such as simplicity.

They are kept apart from the metrics. Prompts show them, and of parents that the judge scores
alike, the better graded one is taken.
"""

import re
from dataclasses import replace
from random import Random
from typing import Any

from evolve.config import Config
from evolve.guidance.contract import Advice, Guidance, Notes, Question
from evolve.population import Selection
from evolve.program import Program

_TOP = 10
_MOST_REMEMBERED = 100


class Grades(Guidance):
    template = "grades.j2"

    def __init__(self, config: Config) -> None:
        self._criteria = config.grades
        self._grades: dict[int, dict[str, int]] = {}
        self._ungraded: dict[int, Program] = {}  # the latest selection's; the next one renews it

    def steer(self, selection: Selection) -> Selection:
        equals = [selection.parent, *selection.equals]
        self._ungraded = {p.id: p for p in (*equals, *selection.elites) if p.id not in self._grades}
        if any(program.id in self._ungraded for program in equals):
            return selection
        parent = max(equals, key=lambda program: sum(self._grades[program.id].values()))
        return replace(selection, parent=parent)

    def advise(self, parent: Program, rng: Random) -> Advice:
        grades = self._grades.get(parent.id, {})
        return Advice([(name, grades[name], self._criteria[name]) for name in grades])

    def question(self) -> Question | None:
        if not (program := next(iter(self._ungraded.values()), None)):
            return None
        values = {"program": program, "criteria": self._criteria, "top": _TOP}
        start, lines = f"{next(iter(self._criteria))}:", len(self._criteria)
        return Question("grade", values, 64 * lines, start, (program.id,), lines)

    def answer(self, question: Question, reply: str) -> Notes | None:
        found = {
            name: re.search(rf"(?i)\b{re.escape(name)}\W{{1,6}}(\d{{1,2}})\b", reply)
            for name in self._criteria
        }
        grades = {name: int(n[1]) for name, n in found.items() if n and 1 <= int(n[1]) <= _TOP}
        (number,) = question.about
        self._ungraded.pop(number, None)
        self._grades = dict([*self._grades.items(), (number, grades)][-_MOST_REMEMBERED:])
        return {"grades": grades} if grades else None

    def state(self) -> Any:
        return list(self._grades.items())

    def restore(self, state: Any) -> None:
        self._grades = dict(state)
