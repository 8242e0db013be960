import time

import numpy as np


# EVOLVE-BLOCK-START
def improve(heights, quotient):
    current = quotient(heights)
    size = 0.5
    for step in range(10000):
        trial = heights.copy()
        trial[np.random.randint(len(heights))] += size * np.random.standard_normal()
        value = quotient(trial)
        if value < current + 0.01 * size * np.random.random():
            heights, current = trial, value
        size -= 0.0003 * size
    return heights
# EVOLVE-BLOCK-END


def search(best, steps, formula, seconds):
    def allowed(heights):
        return np.abs(heights) if formula in ("max", "norms") else np.asarray(heights)

    def quotient(heights):
        f = allowed(heights)
        g = np.convolve(f, f)
        if formula == "norms":
            return 3 * g.sum() * g.max() / (2 * g @ g + g[1:] @ g[:-1])
        return 2 * len(f) * (abs(g) if formula == "max_of_abs" else g).max() / f.sum() ** 2

    best = np.ones(steps) if best is None else best.astype(float)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        best = min(best, allowed(improve(best / best.mean(), quotient)), key=quotient)
    return best
