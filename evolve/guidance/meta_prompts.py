"""Instructions that a model writes for itself. They compete, by what their children gain."""

from random import Random
from typing import Any, TypedDict

from evolve.config import Config
from evolve.guidance.contract import Advice, Attempt, Guidance, Notes, Question
from evolve.program import Program

_POOL = 5
_NEW_EVERY = 8  # children
_FAIR_TRIAL = 3  # children, before an instruction can be dropped
_FEWEST_WORDS, _MOST_WORDS = 4, 40
_LONGEST_CODE = 1500


class Instruction(TypedDict):
    id: int
    text: str
    parents: list[int]
    children: int
    gain: float


class MetaPrompts(Guidance):
    def __init__(self, _: Config) -> None:
        # Saying nothing always competes.
        self._pool = [Instruction(id=0, text="", parents=[], children=0, gain=0.0)]
        self._issued = 0
        self._until_next = 1
        self._code = ""

    def advise(self, parent: Program, rng: Random) -> Advice:
        """By Thompson sampling."""
        drawn = max(
            self._pool,
            key=lambda i: rng.betavariate(0.5 + i["gain"], 2 + i["children"] - i["gain"]),
        )
        return Advice([drawn["text"]] if drawn["text"] else [], {"meta_prompt": drawn["id"]})

    def observe(self, attempt: Attempt) -> None:
        for instruction in self._pool:
            if instruction["id"] == attempt.sample.notes.get("meta_prompt"):
                instruction["children"] += 1
                instruction["gain"] += attempt.gain
        self._until_next -= 1
        if self._until_next == 0:
            self._code = "".join(b.body for b in attempt.parent.source.blocks)[:_LONGEST_CODE]

    def question(self) -> Question | None:
        if self._until_next > 0 or (len(self._pool) > _POOL and not self._tried()):
            return None
        values = {"code": self._code, "instructions": self._tried(), "words": _MOST_WORDS}
        return Question("meta_prompt", values, 3 * _MOST_WORDS, "Instruction:")

    def answer(self, question: Question, reply: str) -> Notes | None:
        self._until_next = _NEW_EVERY
        words = reply.rpartition("Instruction:")[2].strip(' \n*"').partition("\n")[0].split()
        text = " ".join(words)
        is_known = any(each["text"] == text for each in self._pool)
        if is_known or not _FEWEST_WORDS <= len(words) <= _MOST_WORDS or len(text) > 500:
            return None
        if len(self._pool) > _POOL:
            self._pool.remove(self._tried()[-1])
        self._issued += 1
        parents = [each["id"] for each in question.values["instructions"][:2]]
        self._pool.append(
            Instruction(id=self._issued, text=text, parents=parents, children=0, gain=0.0)
        )
        return {"meta_prompt": self._issued, "text": text}

    def state(self) -> Any:
        return {
            "pool": self._pool,
            "issued": self._issued,
            "until_next": self._until_next,
            "code": self._code,
        }

    def restore(self, state: Any) -> None:
        self._pool, self._issued = state["pool"], state["issued"]
        self._until_next, self._code = state["until_next"], state["code"]

    def _tried(self) -> list[Instruction]:
        """Best first."""
        tried = [each for each in self._pool[1:] if each["children"] >= _FAIR_TRIAL]
        return sorted(tried, key=lambda each: -each["gain"] / each["children"])
