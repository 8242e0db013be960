"""Decides when local search runs, on which program, and with which operator."""

import time
from collections import deque
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

from evolve.config import Config
from evolve.engine.examiner import Examiner
from evolve.engine.ideas import Ideas
from evolve.engine.ledger import Ledger
from evolve.engine.search_mode import Prospect, Rerun, SearchAttempt
from evolve.engine.share import Load, Share
from evolve.engine.trial_lab import TrialLab
from evolve.evaluation import evaluation_seed
from evolve.evaluation.trials import Trials
from evolve.operators.bandit import Bandit
from evolve.operators.local import Assignment, LocalOperator
from evolve.program import RERUN, SEED_ID, USER, Objectives, Program
from evolve.sample import Sample
from evolve.source import Source

_TRIALS_ON_A_SEED = 400  # then a fresh one is taken, before the search fits itself to this one
_ASSIGNMENT_SECONDS = 6
_FEWEST_TRIALS, _MOST_TRIALS = 8, 300
_EXAMS_IN_AN_ASSIGNMENT = 3  # or examining the results would cost as much as finding them
_IDEAS_SHARE = _HOLDERS_SHARE = 0.5
_SIMPLIFY_SHARE = 0.15
_TUNING_FADES = 10
_SIMPLIFY, _TUNE = "simplify", "tune"
_DONORS = _REMEMBERED = 100
_MOST_IDLE_ASSIGNMENTS = 200


@dataclass(frozen=True)
class Finding:
    operator: str
    parent: Program
    island: int
    source: Source | None
    cost: float
    has_leeway: bool = True
    """Whether the evaluator took more than one set of answers."""
    attempt: SearchAttempt | None = None
    """In search mode: the trial that gained, which may never do so again."""


class LocalSearch:
    def __init__(
        self,
        config: Config,
        operators: Mapping[str, LocalOperator],
        ledger: Ledger,
        examiner: Examiner,
        share: Share,
    ) -> None:
        if examiner.searches and config.local_search.enabled:
            # Where nothing gains for the moment, simplifying would delete the whole search.
            operators = {name: each for name, each in operators.items() if name != _SIMPLIFY}
            operators[RERUN] = Rerun()
        self._config, self._operators = config, operators
        self._ledger, self._examiner, self._share = ledger, examiner, share
        self._bandit = Bandit()
        self._turn = 0
        self._ideas = Ideas()
        self._objectives = Objectives(config.objectives)
        self._simplified = [SEED_ID]
        self._tuned: list[int] = []
        self._costs = dict.fromkeys(operators, 0.0)
        self._idle_assignments = 0
        self._donors = self._recent_sources()
        self._trials = self._fresh_trials()

    @property
    def is_exhausted(self) -> bool:
        """Whether it has nothing to work on, or has long tried nothing new."""
        return not self._operators or self._idle_assignments >= _MOST_IDLE_ASSIGNMENTS

    def has_the_machine(self, load: Load) -> bool:
        """Whether the model has to wait. Call it at each turn of the loop."""
        if self.is_exhausted:
            return False
        self._share.workers = self._examiner.bench.pool.size  # nodes join and leave
        self._share.update(load)
        return self._share.has_the_machine

    def next(self, load: Load) -> Coroutine[Any, Any, Finding] | None:
        """An assignment, if a worker is idle and local search has not had more than its share."""
        if self.is_exhausted or not self._share.allows(load):
            return None
        self._turn += 1
        rng = Random(f"{self._config.seed} local {self._turn}")
        if len(self._trials.results) >= _TRIALS_ON_A_SEED:
            self._trials = self._fresh_trials()
        if choice := self._choose(rng):
            return self._search(*choice, rng, self._trials, list(self._donors))
        self._idle_assignments += 1
        return self.next(load)

    def finished(self, finding: Finding) -> None:
        self._share.local_spent(finding.cost, has_leeway=finding.has_leeway)
        self._costs[finding.operator] += finding.cost
        self._bandit.learn(finding.operator, 0.0, finding.cost)

    def observe(self, child: Program | None, sample: Sample | None, gain: float) -> None:
        """Learn from any child, the model's too."""
        if sample:
            self._share.model_made(sample, gain)
        if not child:
            return
        self._donors.append(child.source)
        self._idle_assignments = 0
        island = self._ledger.population.islands[child.island]
        if not sample and (island.elites()[0] is child or child.gain) and gain >= 0.5:
            self._share.local_gained(gain)
            self._bandit.learn(child.operator, gain, 0.0)
        if child.result.ok:
            self._note_idea(child, from_outside=bool(sample) or child.operator == USER)

    def forget_banned(self) -> None:
        self._ideas.forget(self._ledger.banned)
        self._donors = self._recent_sources()
        self._idle_assignments = 0

    def state(self) -> Any:
        learned = [part.state() for part in (self._bandit, self._share, self._ideas)]
        return [*learned, self._costs, self._turn, self._simplified, self._tuned]

    def restore(self, state: Any) -> None:
        bandit, share, ideas, costs, self._turn, self._simplified, self._tuned = state
        self._ideas.restore(ideas)
        self._bandit.restore(bandit)
        self._share.restore(share)
        self._costs.update(costs)
        self._trials = self._fresh_trials()

    def _recent_sources(self) -> deque[Source]:
        journal, banned = self._ledger.journal, self._ledger.banned
        newest = journal.totals.programs
        recent = journal.run.programs(range(max(SEED_ID, newest - _DONORS), newest + 1))
        return deque((each.source for each in recent if each.id not in banned), _DONORS)

    def _note_idea(self, child: Program, *, from_outside: bool) -> None:
        parent = self._ledger.lookup(child.parents[0])
        firsts = (next(iter(each.results), each.result) for each in (parent, child))
        before, after = map(self._objectives.fitness_of, firsts)
        if child.gain is not None:
            before, after = 0.0, child.gain
        if from_outside and after != before:
            self._ideas.add(child.id)
        elif after > before:
            self._ideas.improved(parent.id, child.id)

    def _choose(self, rng: Random) -> tuple[str, Program, int] | None:
        population = self._ledger.population
        island = population.island_of(rng.getrandbits(30))
        selector = population.islands[island]
        leaders = [population.best, selector.elites()[0]]
        untidy = [leader for leader in leaders if leader.id not in self._simplified]
        simplify = self._operators.get(_SIMPLIFY)
        if (
            simplify
            and untidy
            and self._costs[_SIMPLIFY] <= _SIMPLIFY_SHARE * sum(self._costs.values())
        ):
            self._simplified = [*self._simplified[-20:], untidy[0].id]
            if simplify.applies(untidy[0].source):
                return _SIMPLIFY, untidy[0], untidy[0].island

        # The better of two parents, since the ideas below already keep the search wide.
        parent = max((selector.select(rng, {}).parent for _ in range(2)), key=self._objectives.rank)
        if population.holders and rng.random() < _HOLDERS_SHARE:
            parent = population.holders[island]
        elif rng.random() < _IDEAS_SHARE:
            parent = self._ledger.lookup(self._ideas.take(rng))
            island = island if parent.id == SEED_ID else parent.island
        draws = {
            name: self._bandit.draw(name, rng)
            for name, operator in self._operators.items()
            if name != _SIMPLIFY and operator.applies(parent.source)
        }
        if not draws:
            return None
        if _TUNE in draws:  # a program has endless splices, but tuning it again finds the same
            draws[_TUNE] /= _TUNING_FADES ** self._tuned.count(parent.id)
        if (name := max(draws, key=draws.__getitem__)) == _TUNE:
            self._tuned = [*self._tuned[-_REMEMBERED:], parent.id]
        return name, parent, island

    async def _search(
        self,
        name: str,
        parent: Program,
        island: int,
        rng: Random,
        trials: Trials,
        donors: list[Source],
    ) -> Finding:
        lab: TrialLab | Prospect = TrialLab(trials, self._examiner, parent)
        if searches := self._examiner.searches:
            lab = Prospect(searches, parent, island, rng, rerun=name == RERUN)
        count = self._trials_for(parent)
        start = time.monotonic()
        source = await self._operators[name].vary(
            Assignment(parent.source, lab, rng, count, donors)
        )
        self._idle_assignments = 0 if lab.evaluations else self._idle_assignments + 1
        cost = time.monotonic() - start if self._share.timed else lab.evaluations / 10
        if isinstance(lab, Prospect):
            source = lab.find.job.source if lab.find else None
            return Finding(name, parent, island, source, cost, attempt=lab.find)
        return Finding(name, parent, island, source, cost, lab.has_leeway)

    def _trials_for(self, parent: Program) -> int:
        """By time, so that a slow parent gets fewer trials than a quick one."""
        if not self._share.timed:
            return _FEWEST_TRIALS
        exam = self._examiner.repeats * self._ledger.population.best.result.seconds
        seconds = max(_ASSIGNMENT_SECONDS, _EXAMS_IN_AN_ASSIGNMENT * exam)
        affordable = round(seconds / max(parent.result.seconds, 1e-3))
        return min(max(affordable, _FEWEST_TRIALS), _MOST_TRIALS)

    def _fresh_trials(self) -> Trials:
        seed = evaluation_seed(self._config.seed, "trial", self._turn)
        return Trials(self._objectives, seed)
