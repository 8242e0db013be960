"""What selection and insertion cost once each selector has been offered 100,000 programs.

python -m benchmarks.selection [PROGRAMS]
"""

import sys
import time
from importlib.metadata import entry_points
from random import Random
from statistics import mean, quantiles

from evolve.config import Config
from evolve.population import Population
from evolve.program import Program, Result
from evolve.source import Source


def programs(count, rng):
    """They improve steadily, and their two objectives pull apart, so the archives never rest."""
    for number in range(1, count + 1):
        trade = rng.gauss(0, 1)
        metrics = {"a": trade + number / 10_000, "b": rng.gauss(-trade, 0.1)}
        code = "if x:\n    y = f(1)\n" * rng.randrange(1, 10) + "z = 0\n" * rng.randrange(20)
        yield Program(
            number, Source({"p.py": code}), (1,), "", number % 3, (Result("ok", metrics),)
        )


def milliseconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - start)


def measure(selector, count):
    rng = Random(0)
    config = Config().updated({"objectives": {"a": "max", "b": "max"}})
    population, stream = Population(config, selector), programs(count, rng)
    population.found(next(stream))
    insertions = [milliseconds(population.add, program) for program in stream][-1000:]
    selections = [milliseconds(population.select, turn, rng) for turn in range(1000)]
    return insertions, selections


if __name__ == "__main__":
    print("selector: insertion, selection; ms as the mean (99th percentile) of the last 1,000")
    for entry in entry_points(group="evolve.selectors"):
        times = measure(entry.load(), int(sys.argv[1]) if sys.argv[1:] else 100_000)
        texts = (f"{mean(each):.3f} ({quantiles(each, n=100)[-1]:.3f})" for each in times)
        print(f"{entry.name}: {', '.join(texts)}", flush=True)
