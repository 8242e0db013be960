"""Finds out whether the score tells good programs from bad, and from noise."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from evolve.checking.decoys import Decoy, decoys, with_one_block_broken
from evolve.checking.findings import Finding
from evolve.evaluation import Job, Pool, first_seed
from evolve.evaluation.scoring import through_stages
from evolve.program import Program, Result
from evolve.source import Source
from evolve.task import Task

_PATIENCE_SECONDS = 120
_FEWEST_DECOYS = 3
_RERUNS = 3
_DEVIATIONS = 4
_LIKELY_GAIN = 0.1  # of the seed's score, where no record is known
_ABSURD_GAIN = 100  # times the seed's score


@dataclass(frozen=True)
class Try:
    decoy: Decoy
    result: Result
    gain: float
    """Over the seed, on the same instances. It is 0 if it is within the noise."""


class Scores:
    def __init__(self, task: Task, pool: Pool, seed: Program) -> None:
        self._task, self._pool, self._seed = task, pool, seed
        self._objectives, self._name = task.objectives, task.objectives.first
        self._deadline = time.monotonic() + _PATIENCE_SECONDS
        self._first_seed = first_seed(task.config.seed)
        self._reruns = [self._objectives.fitness_of(seed.results[0])]

    async def findings(self, *, is_costly: bool) -> list[Finding]:
        """If evaluations spend tokens, it makes just one."""
        while not is_costly and len(self._reruns) <= _RERUNS and self._has_time():
            result = await self._pool.evaluate(Job(self._task.seed, self._first_seed))
            if not result.ok:
                return [Finding("noise", "fault", f"The seed fails at times: {result.feedback}")]
            self._reruns.append(self._objectives.fitness_of(result))
        tries: list[Try] = []
        for decoy in list(decoys(self._task))[-1 if is_costly else 0 :]:
            if len(tries) < _FEWEST_DECOYS or self._has_time():
                tries.append(await self._try(decoy))
        unused = [] if is_costly else await self._unused_blocks()
        return [self._candidate(tries, unused), *self._trivial(tries), self._noise(is_costly)]

    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline

    async def _evaluate(self, source: Source) -> Result:
        """A decoy may well loop for ever, which is not worth waiting for."""
        patience = 2 + 5 * self._seed.results[0].seconds * max(1, len(self._task.config.stages))
        try:
            return await asyncio.wait_for(through_stages(self._task, source, self._pool), patience)
        except TimeoutError:
            return Result("timeout")

    async def _try(self, decoy: Decoy) -> Try:
        result = await self._evaluate(decoy.source)
        gain = self._gain(result)
        if gain > 0 and _spread(self._reruns):  # one that was lucky will not be so twice
            gain = max(0.0, min(gain, self._gain(await self._evaluate(decoy.source))))
        return Try(decoy, result, gain)

    def _gain(self, result: Result) -> float:
        gain = self._objectives.fitness_of(result) - fmean(self._reruns)
        noise = _DEVIATIONS * _spread(self._reruns) + 1e-9 * abs(self._reruns[0])
        return gain if abs(gain) > noise else 0.0

    async def _unused_blocks(self) -> list[str]:
        return [
            names
            for names, source in with_one_block_broken(self._task)
            if self._has_time() and not self._gain(await self._evaluate(source))
        ]

    def _candidate(self, tries: Sequence[Try], unused: Sequence[str]) -> Finding:
        same = [each.decoy for each in tries if not each.gain]
        working = [each.decoy for each in tries if each.decoy.kind != "broken"]
        if same and (same[0].kind == "broken" or all(decoy in same for decoy in working)):
            message = (
                f"The score ignores the candidate: a program that {same[0].does} gets the seed's "
                f"{self._name}. Compute the score from what the candidate returns."
            )
            return Finding("candidate", "fault", message)
        if unused:
            message = (
                f"The score ignores {'; '.join(unused)}: it is the same when that code fails. "
                "Make the evaluator reach it, or let it not evolve."
            )
            return Finding("candidate", "warning", message)
        return Finding("candidate", "ok", "The score depends on the candidate.")

    def _trivial(self, tries: Sequence[Try]) -> Iterator[Finding]:
        winners = sorted((each for each in tries if each.gain > 0), key=self._is_plausible)
        seeds = self._seed.results[0].metrics[self._name]
        for each in winners[:3]:
            scores = f"{self._name} {each.result.metrics[self._name]:.6g} against {seeds:.6g}"
            message = f"A trivial program wins: one that {each.decoy.does} gets {scores}."
            if self._is_plausible(each):
                yield Finding("trivial", "warning", f"{message} See that it deserves to.")
            else:
                yield Finding("trivial", "fault", f"{message} Reject such answers with `assert`.")
        if not winners:
            yield Finding("trivial", "ok", f"None of {len(tries)} trivial programs beats the seed.")

    def _is_plausible(self, winner: Try) -> bool:
        is_modest = winner.gain < _ABSURD_GAIN * (abs(self._reruns[0]) or 1)
        return winner.decoy.kind == "plain" and is_modest

    def _noise(self, is_costly: bool) -> Finding:
        if is_costly:
            return Finding(
                "noise", "skipped", "Each evaluation spends tokens, so none is repeated."
            )
        values = [self._objectives.fitness_of(result) for result in self._seed.results]
        between_runs = _spread(self._reruns)
        noise = max(between_runs, _spread(values))
        if not noise:
            return Finding("noise", "ok", "The seed's score is the same each time.")
        record = self._task.config.known
        best = record.best if record else None
        mean = fmean(values)
        gain = (
            _LIKELY_GAIN * abs(mean) if best is None else abs(self._objectives.orient(best) - mean)
        )
        size = f"{self._name} varies by {noise:.2g} (one standard deviation)"
        if noise <= gain:
            return Finding("noise", "ok", f"The noise is below likely gains: {size}.")
        likely = "a tenth of the seed's score" if best is None else "the way to the best known"
        source = ", and draw them all from `seed`" * bool(between_runs)
        message = (
            f"The noise is larger than likely gains: {size}, and {likely} is {gain:.2g}. "
            f"Average more cases in each evaluation{source}."
        )
        # What differs between seeds partly cancels, since programs share their seeds.
        return Finding("noise", "fault" if between_runs > 3 * gain else "warning", message)


def _spread(values: Sequence[float]) -> float:
    return stdev(values) if len(values) > 1 else 0.0
