"""Circles in the unit square, found by a search and checked in fractions with no tolerance."""

from fractions import Fraction
from itertools import combinations

import numpy as np


def evaluate(program, parameters, best):
    return verify(program.search(best, parameters["n"], parameters["seconds"]), parameters)


def verify(solution, parameters):
    n, circles = parameters["n"], np.asarray(solution, dtype=float)
    assert circles.shape == (n, 3), f"return {n} rows of x, y, r, not shape {circles.shape}"
    assert np.isfinite(circles).all(), "every x, y and r must be finite"
    exact = [tuple(map(Fraction, circle)) for circle in circles.tolist()]
    assert all(r >= 0 for _, _, r in exact), "a radius is negative"
    assert all(r <= min(x, y, 1 - x, 1 - y) for x, y, r in exact), "a circle leaves the square"
    for (x, y, r), (u, v, s) in combinations(exact, 2):
        assert (x - u) ** 2 + (y - v) ** 2 >= (r + s) ** 2, "two circles overlap"
    return {"sum_radii": float(sum(r for _, _, r in exact)), "solution": circles}


def draw(solution):
    discs = "".join(f'<circle cx="{x}" cy="{1 - y}" r="{r}"/>' for x, y, r in solution)
    return f"""<svg viewBox="-.02 -.02 1.04 1.04" stroke="#2563d9" stroke-width=".004">
        <rect width="1" height="1" fill="none"/><g fill="#dbe7fc">{discs}</g></svg>"""
