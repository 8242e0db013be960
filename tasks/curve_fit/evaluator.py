"""Fit cos(x) from noisy measurements. The candidate gets x, and never y."""

import numpy as np

NOISE = 0.2


def measurements(count, seed):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(-5, 5, count))
    return x, np.cos(x) + rng.normal(0, NOISE, count)


def evaluate(program):
    return score(program, *measurements(500, seed=0))


def held_out(program):
    return score(program, *measurements(5000, seed=1))


def score(program, x, y):
    predicted = np.asarray(program.predict(x), dtype=float)
    assert predicted.shape == x.shape, "return an array with one prediction per x"
    averages = [
        f"({a.mean():.1f}, {b.mean():.1f})"
        for a, b in zip(np.split(x, 10), np.split(y, 10), strict=True)
    ]
    return {
        "mse": np.mean((predicted - y) ** 2),
        "feedback": f"local averages of the measured (x, y) are {' '.join(averages)}",
    }
