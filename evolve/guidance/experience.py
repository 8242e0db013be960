"""Training-Free GRPO (Cai et al., 2025): lessons from comparing the children of one prompt.

The best and the worst of a group are summarised, and then compared. The lesson from that is the
group's semantic advantage. A batch of them is consolidated into the pool.
"""

import math
from random import Random
from typing import Any

from evolve.config import Config
from evolve.errors import UsageError
from evolve.guidance.contract import Advice, Attempt, Guidance, Notes, Question
from evolve.guidance.lessons import Lessons
from evolve.program import Objectives, Program

_MOST_OPEN_GROUPS = 64  # a group whose requests were interrupted never closes
_LONGEST_CHANGE, _LONGEST_VERDICT = 1200, 300
_SUMMARY_TOKENS = 120
_TRIES = 2  # to consolidate a batch

Rollout = dict[str, Any]


class Experience(Guidance):
    template = "lessons.j2"

    def __init__(self, config: Config) -> None:
        self._settings = settings = config.experience
        self._objectives = Objectives(config.objectives)
        self.group_size = settings.group_size
        self._lessons = Lessons(settings.most_lessons, settings.most_words)
        self._open: dict[int, list[Rollout | None]] = {}
        self._mixed: list[dict[str, Any]] = []  # the group under study, and the next
        self._advantages: list[dict[str, Any]] = []
        self._groups = self._failed_tries = 0
        for text in settings.lessons:
            if self._lessons.is_full or not (lesson := self._lessons.tidy(text)):
                raise UsageError(
                    f"The pool cannot take the lesson {text!r:.80}. It holds experience."
                    f"most_lessons = {settings.most_lessons}, each of 4 words or more and at most "
                    f"experience.most_words = {settings.most_words}."
                )
            self._lessons.add(lesson, [])

    def advise(self, parent: Program, rng: Random) -> Advice:
        return Advice([lesson["text"] for lesson in self._lessons.pool])

    def observe(self, attempt: Attempt) -> None:
        if (group := attempt.sample.notes.get("group")) is None:
            return
        self._open.setdefault(group, []).append(self._rollout(attempt))
        if len(self._open[group]) >= self.group_size:
            self._close(group)
        elif len(self._open) > _MOST_OPEN_GROUPS:
            self._close(next(iter(self._open)))

    def question(self) -> Question | None:
        settings, lessons = self._settings, self._lessons
        lesson_tokens = 3 * settings.most_words
        values = {"lessons": lessons.pool, "words": settings.most_words}
        if len(self._advantages) >= settings.batch:
            values |= {"advantages": self._advantages, "is_full": lessons.is_full}
            return Question("consolidate", values, (settings.batch + 1) * lesson_tokens)
        if not self._mixed:
            return None
        better, worse = self._mixed[0]["pair"]
        for rollout in (better, worse):
            if "summary" not in rollout:
                about = (rollout["program"],)
                return Question("summarise", rollout, _SUMMARY_TOKENS, "The change", about)
        values |= {"better": better, "worse": worse}
        pair = better["program"], worse["program"]
        return Question("compare", values, lesson_tokens, "Lesson:", pair)

    def answer(self, question: Question, reply: str) -> Notes | None:
        if question.purpose == "consolidate":
            return self._consolidate(reply)
        group = self._mixed[0]["group"]
        if question.purpose == "summarise":
            rollout = next(each for each in self._mixed[0]["pair"] if "summary" not in each)
            rollout["summary"] = " ".join(reply.split())[:_LONGEST_CHANGE]
            return {"group": group} if rollout["summary"] else None
        del self._mixed[0]
        text = reply.rpartition("Lesson:")[2].strip(" \n*").partition("\n")[0]
        if not text:
            return None
        self._advantages.append({"group": group, "text": text[:_LONGEST_CHANGE]})
        return self._advantages[-1]

    def state(self) -> Any:
        return {
            "lessons": self._lessons.state(),
            "open": list(self._open.items()),
            "mixed": self._mixed,
            "advantages": self._advantages,
            "counts": [self._groups, self._failed_tries],
        }

    def restore(self, state: Any) -> None:
        self._lessons.restore(state["lessons"])
        self._open, self._mixed = dict(state["open"]), state["mixed"]
        self._advantages, (self._groups, self._failed_tries) = state["advantages"], state["counts"]

    def _rollout(self, attempt: Attempt) -> Rollout | None:
        """None for a reply with no new program, which says nothing about the problem."""
        if not (child := attempt.child):
            return None
        # The first seed is the one that every child is scored on.
        before = attempt.parent.results[0]
        after = child.results[0] if child.result.ok else child.result
        name = self._objectives.first
        diff = attempt.parent.source.diff(child.source, context=1).split("\n", 2)[-1]
        return {
            "program": child.id,
            "reward": self._objectives.fitness(after.metrics) if after.ok else None,
            "change": diff[:_LONGEST_CHANGE],
            "before": before.metrics.get(name),
            "after": after.metrics.get(name),
            "verdict": after.feedback[:_LONGEST_VERDICT],
        }

    def _close(self, group: int) -> None:
        rollouts = sorted(filter(None, self._open.pop(group)), key=_reward)
        if rollouts and not math.isclose(_reward(rollouts[0]), _reward(rollouts[-1])):
            # Reflection has a share of the samples, and spends it on the newest group.
            self._groups += 1
            self._mixed[1:] = [{"group": self._groups, "pair": [rollouts[-1], rollouts[0]]}]

    def _consolidate(self, reply: str) -> Notes | None:
        changes = self._lessons.revise(reply, [each["group"] for each in self._advantages])
        self._failed_tries += changes is None
        if changes is not None or self._failed_tries >= _TRIES:
            self._advantages, self._failed_tries = [], 0
        return None if changes is None else {"changes": changes}


def _reward(rollout: Rollout) -> float:
    """A failure ranks below every number."""
    return -math.inf if rollout["reward"] is None else float(rollout["reward"])
