"""Derivative-free minimisers of a vector, all behind one ask/tell interface.

optimizer = CMAES([1.0, 1.0], step=0.5, seed=0)
for _ in range(100):
    points = optimizer.ask()
    optimizer.tell([f(point) for point in points])
optimizer.best, optimizer.best_value
"""

from evolve.optimize.cma import CMAES
from evolve.optimize.gaussian import CrossEntropy, GaussianES, GreedySearch, WeightedGaussianES
from evolve.optimize.gradients import AntitheticES, FiniteDifferences, NoisyGradientDescent
from evolve.optimize.natural import NaturalES
from evolve.optimize.optimizer import Optimizer, minimize
from evolve.optimize.populations import DifferentialEvolution, PopulationMethod

METHODS: dict[str, type[Optimizer]] = {
    "cma-es": CMAES,
    "nes": NaturalES,
    "cem": CrossEntropy,
    "de": DifferentialEvolution,
    "es": GaussianES,
    "weighted-es": WeightedGaussianES,
    "openai-es": AntitheticES,
    "greedy": GreedySearch,
    "population": PopulationMethod,
    "finite-differences": FiniteDifferences,
    "noisy-gradient": NoisyGradientDescent,
}

__all__ = [
    "CMAES",
    "METHODS",
    "AntitheticES",
    "CrossEntropy",
    "DifferentialEvolution",
    "FiniteDifferences",
    "GaussianES",
    "GreedySearch",
    "NaturalES",
    "NoisyGradientDescent",
    "Optimizer",
    "PopulationMethod",
    "WeightedGaussianES",
    "minimize",
]
