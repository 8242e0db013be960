"""Trials: cheap evaluations of variations that are not programs yet."""

from collections.abc import Awaitable, Callable

from evolve.evaluation.pool import Job, Probe
from evolve.program import Objectives, Result
from evolve.source import Source

_PROBED_SHARE = 0.1  # of the calls in a whole evaluation
_FEWEST_PROBED = 200


class Trials:
    """Remembers every trial on one seed, by its code and by its behaviour."""

    def __init__(self, objectives: Objectives, seed: int) -> None:
        self._objectives, self._seed = objectives, seed
        self.results: dict[Source, Result] = {}
        self._probed_calls = 0
        self._by_answers: dict[int, Result] = {}
        self._by_questions: dict[int, Result] = {}

    async def fitness(
        self, source: Source, evaluate: Callable[[Job], Awaitable[Result]], *, guess: bool
    ) -> float:
        result = self.results.get(source)
        if result is None:
            known = self._known() if guess else {}
            probe = Probe(self._probed_calls, list(known))
            result = await evaluate(Job(source, self._seed, background=True, probe=probe))
            behaviour = result.behaviour
            if behaviour and (
                match := known.get(behaviour.answers) or known.get(behaviour.questions)
            ):
                result = match
            else:
                self._remember(source, result)
        return self._objectives.fitness_of(result)

    def _known(self) -> dict[int, Result]:
        # If the judge's questions depend on the answers, then equal questions mean equal decisions,
        # whatever the numbers that led to them. If they never differ, they say nothing.
        is_dialogue = len(self._by_questions) > 1
        return {**self._by_answers, **(self._by_questions if is_dialogue else {})}

    def _remember(self, source: Source, result: Result) -> None:
        self.results[source] = result
        if not (behaviour := result.behaviour) or behaviour.calls <= 0 or not result.ok:
            return
        if not self._probed_calls:
            share = max(_FEWEST_PROBED, round(_PROBED_SHARE * behaviour.calls))
            self._probed_calls = min(share, behaviour.calls)
            if self._probed_calls < behaviour.calls:
                del self.results[source]  # its next trial will note how it begins
                return
        self._by_answers.setdefault(behaviour.answers, result)
        self._by_questions.setdefault(behaviour.questions, result)
