"""Heilbronn's triangle problem, checked in fractions."""

from fractions import Fraction
from itertools import combinations, permutations

import numpy as np


def evaluate(program, parameters, best):
    points = program.search(best, parameters["n"], is_convex(parameters), parameters["seconds"])
    return verify(points, parameters)


def verify(solution, parameters):
    n, points = parameters["n"], np.asarray(solution, dtype=float)
    assert points.shape == (n, 2), f"return {n} rows of x, y, not shape {points.shape}"
    assert np.isfinite(points).all(), "every x and y must be finite"
    exact = [(Fraction(x), Fraction(y)) for x, y in points.tolist()]
    areas = [abs(signed_area(*triple)) for triple in combinations(exact, 3)]
    least = min(areas)
    if is_convex(parameters):
        assert any(areas), "all points are on one line"
        share = least and least / hull_area(exact)
    else:
        # Any triangle gives the same problem, and this one has no irrational corner.
        assert all(min(x, y, 1 - x - y) >= 0 for x, y in exact), "a point is outside the triangle"
        share = 2 * least
    tight = sum(area <= least * Fraction(101, 100) for area in areas)
    return {
        "area": float(share),
        "feedback": f"{tight} triangles are within 1% of the smallest",
        "solution": points,
    }


def is_convex(parameters):
    container = parameters["container"]
    assert container in ("triangle", "convex"), "parameters.container is triangle or convex"
    return container == "convex"


def signed_area(a, b, c):
    return ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2


def hull_area(points):
    """No three points may be on one line. An edge of the hull has no point on its right."""
    return sum(
        signed_area((0, 0), a, b)
        for a, b in permutations(points, 2)
        if all(signed_area(a, b, c) >= 0 for c in points)
    )


def draw(solution):
    """The points, and their smallest triangles."""
    points = (solution - solution.min(0)) / np.ptp(solution, axis=0)
    triples = list(combinations(points, 3))
    least = min(abs(signed_area(*triple)) for triple in triples)
    corners = (
        " ".join(f"{x},{1 - y}" for x, y in triple)
        for triple in triples
        if abs(signed_area(*triple)) <= 1.01 * least
    )
    shapes = "".join(f'<polygon points="{each}"/>' for each in corners)
    dots = "".join(f'<circle cx="{x}" cy="{1 - y}" r=".012"/>' for x, y in points)
    return f"""<svg viewBox="-.03 -.03 1.06 1.06" fill="#2563d9">
        <g fill-opacity=".15">{shapes}</g>{dots}</svg>"""
