"""Records what happens, in the database and in the population alike."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, Protocol

from evolve.edits import fingerprint
from evolve.population import Arrival, Population
from evolve.program import RERUN, SEED_ID, Objectives, Program
from evolve.sample import Sample
from evolve.source import Source
from evolve.store import Journal, steering

_SNAPSHOT_EVERY = 1000  # arrivals, which a resume then need not replay


class Stateful(Protocol):
    def state(self) -> Any: ...
    def restore(self, state: Any) -> None: ...


class Ledger:
    def __init__(self, journal: Journal, population: Population, objectives: Objectives) -> None:
        self.journal, self.population, self._objectives = journal, population, objectives
        self._fingerprints: set[str] = set()
        self._learners: dict[str, Stateful] = {}
        self._stored: Callable[[int], Program] = lru_cache(256)(journal.run.program)
        self._recent: dict[int, Program] = {}
        self._since_snapshot = 0
        self.banned = steering.banned(journal.run)

    def begin(self, seed: Program) -> None:
        self._fingerprints.add(mark := fingerprint(seed.source))
        self.journal.add_program(seed, mark)
        self.found(seed)

    def found(self, seed: Program) -> None:
        self.journal.settle(seed, None)
        self._record(self.population.found(seed))

    def unsettled(self) -> Iterator[tuple[Program, Sample | None]]:
        """Each with its sample, unless that got its outcome before a rescore."""
        for program in self.journal.run.unsettled():
            sample = self.journal.run.sample_of(program)
            yield program, sample if sample and sample.outcome == "pending" else None

    def restore(self) -> None:
        self._fingerprints = self.journal.run.fingerprints()
        sequence, snapshot = self.journal.run.snapshot()
        if snapshot:
            self.population.rebuild(snapshot, self.journal.run.in_order)
        self._replay(after=sequence)

    def ban(self, programs: set[int]) -> None:
        """Make the population again, as if these had never arrived."""
        self.banned |= programs
        self.journal.ban(programs)
        self.population.clear()
        self._replay(after=0)
        self._record([])
        self._take_snapshot()

    def keep(self, learners: Mapping[str, Stateful]) -> None:
        """Give these their stored states, and store them from now on."""
        for name, learner in learners.items():
            if (state := self.journal.run.state(name)) is not None:
                learner.restore(state)
        self._learners.update(learners)

    def lookup(self, number: int) -> Program:
        """A settled program."""
        return self._recent.get(number) or self._stored(number)

    def has_settled(self, program: Program) -> bool:
        """For a program that was examined lately."""
        return program.id in self._recent

    def receive(self, sample: Sample, source: Source | None) -> tuple[Sample, Program | None]:
        """Record a reply, and the child in it if that is new."""
        child = self.adopt(source, sample.parents, sample.operator, sample.island)
        if source and not child:
            sample = replace(sample, outcome="duplicate", error="the program is not new")
        self.journal.add_sample(sample, child)
        return sample, child

    def adopt(
        self, source: Source | None, parents: tuple[int, ...], operator: str, island: int
    ) -> Program | None:
        """Make a program of a source, unless it is a duplicate. A rerun is always one."""
        if not source:
            return None
        if (mark := fingerprint(source)) in self._fingerprints and operator != RERUN:
            return None
        self._fingerprints.add(mark)
        program = Program(self.journal.totals.programs + SEED_ID, source, parents, operator, island)
        self.journal.add_program(program, mark)
        if not self.banned.isdisjoint(parents):
            self.banned.add(program.id)
            self.journal.ban([program.id])
        return program

    def settle(
        self, child: Program, sample: Sample | None, *, complete: bool
    ) -> tuple[Sample | None, float]:
        """Record an evaluated child. Returns its sample with the outcome, and its gain."""
        result, complete = child.result, complete and child.id not in self.banned
        gain = self._gain(child, complete)
        if sample:
            assert result.status != "familiar" and result.status != "unscored"
            works = result.status in ("ok", "gated")
            error = sample.error if works else f"{result.feedback}\n{sample.error}".strip()
            sample = replace(sample, outcome=result.status, error=error)
        self.journal.settle(child, sample)
        if result.ok:
            self._record(self.population.add(child) if complete else [])
        self._recent[child.id] = child
        if len(self._recent) > 1000:
            del self._recent[next(iter(self._recent))]
        return sample, gain

    def commit(self) -> None:
        self.journal.save_states({name: each.state() for name, each in self._learners.items()})
        self.journal.commit()

    def _replay(self, after: int) -> None:
        for kind, program, island in self.journal.run.arrivals(after):
            self._since_snapshot += 1
            if program.id not in self.banned:
                self.population.replay(Arrival(kind, program, island))

    def _gain(self, child: Program, complete: bool) -> float:
        """What a child is worth to the bandits. It goes by rank, whatever the metric's scale."""
        if not child.result.ok:
            return 0.0
        fitness, merit = self._objectives.fitness, self._objectives.merit
        best = self.population.best
        if child.gain is not None:
            is_best = fitness(child.metrics) > fitness(best.metrics)
            return 1.0 if is_best else 0.5 if child.gain > 0 else 0.1
        parent = self.lookup(child.parents[0])
        parent = parent if parent.result.ok else self.lookup(parent.parents[0])
        parent = parent if parent.result.ok else best  # after a rescore, neither may have a score
        if complete and merit(child) > merit(best):
            return 1.0
        if complete and merit(child) > merit(parent):
            return 0.5
        # A valid program that behaves differently is at least material for later ones.
        return 0.1 if child.results[0].metrics == parent.results[0].metrics else 0.2

    def _record(self, arrivals: list[Arrival]) -> None:
        for arrival in arrivals:
            self.journal.add_arrival(arrival.kind, arrival.program, arrival.island)
        self.journal.note_best(self.population.best)
        self.journal.save_states({"standings": self.population.standings()})
        self._since_snapshot += len(arrivals)
        if self._since_snapshot >= _SNAPSHOT_EVERY:
            self._take_snapshot()

    def _take_snapshot(self) -> None:
        self.journal.save_states({"snapshot": self.population.snapshot()})
        self._since_snapshot = 0
