"""What a run can claim when it ends. No seed that is used here has played a part in selection."""

import logging
from collections.abc import Sequence
from typing import Any

from evolve.config import Config
from evolve.engine.bench import Bench
from evolve.evaluation import Job, evaluation_seed
from evolve.evaluation.seeds import Series, is_seeded
from evolve.intervals import interval, means
from evolve.program import Objectives, Program, Result

log = logging.getLogger(__name__)

_GAIN_CONFIDENCE = 0.99
_ALL_AT_ONCE = (range(24),)
_IN_ROUNDS = (range(6), range(6, 12), range(12, 24))
_QUICK_SECONDS = 0.25

Data = dict[str, Any]


class Conclusion:
    def __init__(self, bench: Bench, config: Config, seed: Program, best: Program) -> None:
        self._bench, self._config, self._seed, self._best = bench, config, seed, best
        self._objectives = Objectives(config.objectives)
        self._journal, self._run = bench.journal, bench.journal.run
        self._is_quick = max(seed.result.seconds, best.result.seconds) < _QUICK_SECONDS

    async def draw(self) -> None:
        """Once for each best program."""
        if self._run.state_of(self._best, "concluded"):
            return
        for program in (self._seed, self._best) if "held_out" in self._bench.pool.fixtures else ():
            if not self._run.held_out(program):
                await self._bench.evaluate(program, "held_out", self._job(program, "held_out"))
        for name, make in (("final", self._final), ("certificate", self._certificate)):
            if not self._run.state_of(self._best, name) and (data := await make()):
                self._save(name, data)
        self._save("concluded", {})

    def _save(self, name: str, data: Data) -> None:
        self._journal.save_states({name: {"program": self._best.id, **data}})
        self._journal.commit()

    async def _final(self) -> Data | None:
        """The best program against the seed, unless its score is exact."""
        if self._best.id == self._seed.id or not await self._is_noisy():
            return None
        log.info("Comparing the best program with the seed, on fresh seeds")
        pairs: list[tuple[Result, Result]] = []
        for indices in _ALL_AT_ONCE if self._is_quick else _IN_ROUNDS:
            pairs += await self._bench.pairs(self._best, self._seed, "final", indices)
            final = _compared(pairs, self._objectives)
            if final["gain_shown"] or final["failure"] or final["gain"]["mean"] <= 0:
                break
        return final

    async def _is_noisy(self) -> bool:
        best, vary = self._best, self._objectives.vary
        if best.gain is not None:
            return False
        has_varied = self._run.state("noisy") or vary(best.results) or vary(self._seed.results)
        if has_varied or is_seeded(self._bench.pool.fixtures["evaluate"]):
            return True
        if self._run.solution(best.id):
            return False
        # Coarse scores, such as counts, can be equal by chance.
        jobs = [self._bench.fresh_job(best, "final", best.id, -n) for n in (1, 2, 3)]
        jobs = jobs if self._is_quick else jobs[:1]
        return vary([*best.results, *[await self._bench.evaluate(best, "final", j) for j in jobs]])

    async def _certificate(self) -> Data | None:
        """For a result past the best known one, which has to get there a second time."""
        best, known = self._best, self._config.known
        held_out, final = self._run.held_out(best), self._run.state_of(best, "final")
        if not (known and self._passes(held_out or best.result)):
            return None
        if final and not held_out and not self._passes(self._at_worst(final)):
            return None
        can_verify = "verify" in self._bench.pool.fixtures and self._run.solution(best.id)
        job = self._job(best, "held_out" if held_out else "verify" if can_verify else "evaluate")
        again = await self._bench.evaluate(best, "certificate", job)
        return {
            "verified": self._passes(again),
            "by": job.function,
            "result": again.data(),
            "parameters": self._config.parameters,
            "record": known.data(),
            "task_files": self._run.task_files,
        }

    def _job(self, program: Program, function: str) -> Job:
        series: Series = "held_out" if function == "held_out" else "score"
        given = dict.fromkeys(("solution", "best"), self._run.solution(program.id))
        seed = evaluation_seed(self._config.seed, series, 0)
        return Job(program.source, seed, function, given=given)

    def _at_worst(self, final: Data) -> Result:
        if final["failure"]:
            return Result("invalid")
        first = self._objectives.first
        mean, margin = (final["best"][first][key] for key in ("mean", "margin"))
        return Result("ok", {first: mean - self._objectives.orient(margin)})

    def _passes(self, result: Result) -> bool:
        known = self._config.known
        return bool(known and result.ok and self._objectives.passes(result.metrics, known.best))


def _compared(pairs: Sequence[tuple[Result, Result]], objectives: Objectives) -> Data:
    """The means of the best program and the seed, and the gain of the one over the other."""
    valid = [pair for pair in pairs if pair[0].ok and pair[1].ok]
    failures = [f"it fails ({best.status}): {best.feedback}" for best, _ in pairs if not best.ok]
    if failures or len(valid) < 2:
        failure = failures[0] if failures else "the seed program fails on nearly all of them"
        return {"seeds": len(pairs), "gain_shown": False, "failure": failure}
    gains = [objectives.fitness_of(best) - objectives.fitness_of(seed) for best, seed in valid]
    gain = interval(gains, _GAIN_CONFIDENCE)
    return {
        "seeds": len(valid),
        "gain_shown": gain.low > 0,
        "failure": None,
        "gain": {**gain._asdict(), "confidence": _GAIN_CONFIDENCE},
        "best": means([best.metrics for best, _ in valid]),
        "seed": means([seed.metrics for _, seed in valid]),
    }
