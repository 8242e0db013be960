"""The squared ratio of the largest distance to the smallest, checked in fractions."""

from fractions import Fraction
from itertools import combinations

import numpy as np


def evaluate(program, parameters, best):
    n, dimension, seconds = (parameters[name] for name in ("n", "dimension", "seconds"))
    return verify(program.search(best, n, dimension, seconds), parameters)


def verify(solution, parameters):
    points, shape = np.asarray(solution, dtype=float), (parameters["n"], parameters["dimension"])
    assert points.shape == shape, f"return an array of shape {shape}, not {points.shape}"
    assert np.isfinite(points).all(), "every coordinate must be finite"
    exact = [list(map(Fraction, point)) for point in points.tolist()]
    squares = [
        sum((x - y) ** 2 for x, y in zip(a, b, strict=True)) for a, b in combinations(exact, 2)
    ]
    least, most = min(squares), max(squares)
    assert least > 0, "two points coincide"
    margin = Fraction(101, 100)
    return {
        "squared_ratio": float(most / least),
        "feedback": f"{sum(each <= least * margin for each in squares)} pairs are about as near as "
        f"the nearest, and {sum(each * margin >= most for each in squares)} as far as the farthest",
        "solution": points,
    }


def draw(solution):
    """The first two coordinates, with lines between the nearest pairs and the farthest."""
    points = (solution - solution.min(0)) / np.ptp(solution, axis=0).max()
    pairs = [(np.linalg.norm(a - b), a, b) for a, b in combinations(points, 2)]
    least, most = (pick(pair[0] for pair in pairs) for pick in (min, max))
    lines = "".join(
        f'<path d="M{a[0]} {a[1]} {b[0]} {b[1]}" stroke="{colour}"/>'
        for length, a, b in pairs
        for colour, extreme in (("#2563d9", least), ("#d97706", most))
        if abs(length / extreme - 1) < 0.005
    )
    dots = "".join(f'<circle cx="{x}" cy="{y}" r=".012"/>' for x, y, *_ in points)
    return f'<svg viewBox="-.03 -.03 1.06 1.06" stroke-width=".004" fill="gray">{lines}{dots}</svg>'
