"""Evaluations that `evolve tune` and pycma need to reach an error of 1e-8, in 10 dimensions.

    python -m benchmarks.tuning

Both start at 2 in each coordinate with a step of 1, the one that `evolve tune` takes there.
Ours goes through the tuner of `evolve tune`, from program text to program text, with no sandbox.
"""

import asyncio
import statistics
import warnings

import numpy as np

from evolve.operators.local.constants import constants_in
from evolve.operators.local.tune import tune
from evolve.source import Source

with warnings.catch_warnings(action="ignore"):
    import cma

START = [2.0] * 10
ERROR = 1e-8
SEEDS = range(1, 8)
FUNCTIONS = {
    "sphere": lambda x: x @ x,
    "Rosenbrock": lambda x: np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2),
    "ellipsoid": lambda x: np.logspace(0, 6, 10) @ x**2,
}


class Reached(Exception):
    pass


class Counter:
    def __init__(self, function):
        self._function, self.evaluations = function, 0

    def __call__(self, point):
        self.evaluations += 1
        if (error := self._function(np.array(point))) <= ERROR:
            raise Reached(self.evaluations)
        return error

    async def fitness(self, source, *, guess=False):
        exec(source.files["program.py"], names := {})
        return -self(names["x"])


def ours(counter, seed):
    source = Source({"program.py": f"x = {START}\n"})
    asyncio.run(tune(source, constants_in(source), counter, trials=100_000, seed=seed))


def pycma(counter, seed):
    cma.fmin2(counter, START, 1.0, {"seed": seed, "verbose": -9}, restarts=5)


def evaluations(method, function, seed):
    try:
        method(Counter(function), seed)
    except Reached as reached:
        return reached.args[0]
    return np.inf


if __name__ == "__main__":
    for name, function in FUNCTIONS.items():
        a, b = (
            statistics.median(evaluations(m, function, s) for s in SEEDS) for m in (ours, pycma)
        )
        print(f"{name:12} evolve {a:6}  pycma {b:6}  ratio {a / b:.2f}")
