"""Autocorrelation inequalities for a step function f on [-1/4, 1/4], checked in integers.

`parameters.formula` names the quotient to minimise:

    max          max(f*f) / (∫f)²                 f ≥ 0
    abs_of_max   |max(f*f)| / (∫f)²
    max_of_abs   max|f*f| / (∫f)²
    norms        ‖f*f‖₁ ‖f*f‖∞ / ‖f*f‖₂²          f ≥ 0; papers give the reciprocal
"""

from fractions import Fraction
from itertools import pairwise

import numpy as np

MAY_BE_NEGATIVE = {"max": False, "abs_of_max": True, "max_of_abs": True, "norms": False}
MOST_STEPS = 2**16


def evaluate(program, parameters, best):
    formula, steps, seconds = (parameters[name] for name in ("formula", "steps", "seconds"))
    assert formula in MAY_BE_NEGATIVE, f"parameters.formula is one of {', '.join(MAY_BE_NEGATIVE)}"
    return verify(program.search(best, steps, formula, seconds), parameters)


def verify(solution, parameters):
    formula, heights = parameters["formula"], np.asarray(solution, dtype=float)
    assert heights.ndim == 1, f"return one row of heights, not shape {heights.shape}"
    assert 1 <= len(heights) <= MOST_STEPS, f"return from 1 to {MOST_STEPS} heights"
    assert np.isfinite(heights).all(), "every height must be finite"
    assert MAY_BE_NEGATIVE[formula] or heights.min() >= 0, "a height is negative"
    assert heights.any(), "the heights add up to zero"
    whole = in_integers(heights)
    total, convolution = int(whole.sum()), np.convolve(whole, whole).tolist()
    assert total, "the heights add up to zero"
    if formula == "norms":
        # f*f is piecewise linear, and falls to zero at both ends.
        squares = sum(a * a + a * b + b * b for a, b in pairwise([0, *convolution, 0]))
        quotient = Fraction(3 * total**2 * max(convolution), squares)
        return {"quotient": float(quotient), "reciprocal": float(1 / quotient), "solution": whole}
    peak = max(map(abs, convolution)) if formula == "max_of_abs" else abs(max(convolution))
    return {"quotient": float(Fraction(2 * len(whole) * peak, total**2)), "solution": whole}


def in_integers(heights):
    """Scaled as finely as a convolution in int64 allows. This is the function that is scored."""
    bits = (62 - len(heights).bit_length()) // 2
    return np.rint(heights / np.abs(heights).max() * 2**bits).astype(np.int64)


def draw(solution):
    heights = solution / (max(solution.max(), 0) - min(solution.min(), 0))
    steps = "".join(f"V{-y:.3f}h{2 / len(heights):.3g}" for y in heights[:20_000])
    box = f"0 {-max(heights.max(), 0)} 2 1"
    return f'<svg viewBox="{box}"><path d="M0 0{steps}V0Z" fill="#2563d9"/></svg>'
