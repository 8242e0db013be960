"""A run's real decisions about simulated programs, for tests and benchmarks.

A program is `quality = Q`, and an evaluation gives Q plus noise whose standard deviation is 1.
"""

from collections import Counter
from pathlib import Path
from random import Random

from evolve.config import Config
from evolve.engine.baseline import examine_seed
from evolve.engine.conclusion import Conclusion
from evolve.engine.examiner import Examiner
from evolve.engine.ledger import Ledger
from evolve.population import Population
from evolve.population.top_k import TopK
from evolve.program import Objectives, Result
from evolve.source import Source
from evolve.store import Totals
from evolve.task import Task

NOISES = {
    "normal": lambda rng: rng.gauss(),
    "skewed": lambda rng: 1 - rng.expovariate(1),  # like a timing that is now and then disturbed
}


class NoisyPool:
    size = width = 1

    def __init__(self, rng, noise, seconds):
        self._rng, self._noise, self._seconds = rng, noise, seconds
        self.fixtures = {"evaluate": ["program"]}

    async def evaluate(self, job):
        score = quality_of(job.source) + self._noise(self._rng)
        return Result("ok", {"score": score}, seconds=self._seconds)


class ForgetfulJournal:
    """Stands for the journal and the stored run, and keeps only counts and states."""

    def __init__(self, seed):
        self.run, self.totals, self.states, self.purposes = self, Totals(), {}, Counter()
        self.program, self.save_states = lambda _: seed, self.states.update

    def add_program(self, *_):
        self.totals.programs += 1

    def add_evaluation(self, _program, purpose, *_):
        self.purposes[purpose] += 1

    def __getattr__(self, _):
        return lambda *_, **__: []


def source_of(quality, name):
    return Source({"program.py": f"quality = {quality}\nname = {name}\n"})


def quality_of(source):
    return float(source.files["program.py"].split()[2])


async def simulate(number, *, children, gain, noise="normal", seconds=0.01):
    """All children equal the seed, except that one at a random place has the gain."""
    rng = Random(number)
    pool = NoisyPool(rng, NOISES[noise], seconds)
    seed = (await examine_seed(Task(Path(), Config(), source_of(0, -1), {}), pool)).program
    config, journal = Config(seed=number, repeats=len(seed.results)), ForgetfulJournal(seed)
    population = Population(config, TopK)
    ledger = Ledger(journal, population, Objectives(config.objectives))
    ledger.begin(seed)
    examiner, better = Examiner(pool, ledger, config), rng.randrange(children)
    for turn in range(children):
        selection = population.select(turn, rng)
        source = source_of(gain * (turn == better), turn)
        child = ledger.adopt(source, (selection.parent.id,), "rewrite", selection.island)
        child = await examiner.examine(child)
        ledger.settle(child, None, complete=examiner.is_complete(child))
    await Conclusion(examiner.bench, config, seed, population.best).draw()
    return {
        "claimed": journal.states.get("final", {}).get("gain_shown", False),
        "quality": quality_of(population.best.source),
        "evaluations": journal.purposes,
    }
