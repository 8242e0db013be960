"""Means with confidence intervals, by Student's t."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import fmean, stdev
from typing import NamedTuple


class Interval(NamedTuple):
    mean: float
    margin: float

    @property
    def low(self) -> float:
        return self.mean - self.margin


def interval(values: Sequence[float], confidence: float = 0.95) -> Interval:
    """Two-sided, from two values or more."""
    error = stdev(values) / math.sqrt(len(values))
    return Interval(fmean(values), error * student(confidence, len(values) - 1))


def means(repeats: Sequence[Mapping[str, float]]) -> dict[str, dict[str, float]]:
    """The mean and the margin of each metric that all the repeats have."""
    shared = [name for name in repeats[0] if all(name in metrics for metrics in repeats)]
    return {name: interval([metrics[name] for metrics in repeats])._asdict() for name in shared}


@cache
def student(confidence: float, freedom: int) -> float:
    """The t that so much of the distribution lies within, found by bisection."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if _within(middle, freedom) < confidence else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def _within(angle: float, freedom: int) -> float:
    """The chance that |t| < √freedom · tan(angle): Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    is_odd, cosine = freedom % 2, math.cos(angle)
    total, term = 0.0, cosine if is_odd else 1.0
    for power in range(is_odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return 2 / math.pi * (angle + total) if is_odd else total
