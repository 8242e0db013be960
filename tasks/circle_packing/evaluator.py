"""Circles in the unit square, checked in exact arithmetic with no tolerance."""

import math
from fractions import Fraction
from itertools import combinations

import numpy as np

N = 26


def evaluate(program):
    return verify(program.pack(N))


def verify(solution):
    circles = np.asarray(solution, dtype=float)
    assert circles.shape == (N, 3), f"return {N} rows of x, y, r, not shape {circles.shape}"
    assert np.isfinite(circles).all(), "every x, y and r must be finite"
    assert (circles[:, 2] >= 0).all(), "a radius is negative"

    # A circle whose centre is outside the square shrinks to nothing.
    inside = [(x, y, r) for x, y, r in circles.tolist() if 0 <= x <= 1 and 0 <= y <= 1]
    radii = shrink_to_fit(inside)
    fitted = [[x, y, r] for (x, y, _), r in zip(inside, radii, strict=True)]
    shrunk = sum(new[2] < old[2] * 0.999 for new, old in zip(fitted, inside, strict=True))
    return {
        "sum_radii": math.fsum(radii),
        "feedback": f"{N - len(inside)} centres are outside the square; "
        f"{shrunk} other circles had to shrink",
        "solution": fitted + [[0.0, 0.0, 0.0]] * (N - len(inside)),
    }


def draw(solution):
    discs = "".join(f'<circle cx="{x}" cy="{1 - y}" r="{r}"/>' for x, y, r in solution)
    return f"""<svg viewBox="-.02 -.02 1.04 1.04" stroke-width=".004">
        <rect width="1" height="1" fill="none" stroke="gray"/>
        <g fill="#dbe7fc" stroke="#2563d9">{discs}</g></svg>"""


def shrink_to_fit(circles):
    """Radii, none larger than given, with which the circles are exactly disjoint and inside."""
    centres = [(Fraction(x), Fraction(y)) for x, y, _ in circles]
    radii = [
        round_down(min(Fraction(r), x, y, 1 - x, 1 - y))
        for (x, y), (_, _, r) in zip(centres, circles, strict=True)
    ]
    scales = [Fraction(1)] * len(circles)
    for i, j in combinations(range(len(circles)), 2):
        if math.dist(circles[i][:2], circles[j][:2]) > radii[i] + radii[j] + 1e-9:
            continue  # apart by far more than rounding could hide
        squared = sum((a - b) ** 2 for a, b in zip(centres[i], centres[j], strict=True))
        reach = Fraction(radii[i]) + Fraction(radii[j])
        if reach**2 > squared:
            scale = sqrt_down(squared) / reach
            scales[i], scales[j] = min(scales[i], scale), min(scales[j], scale)
    return [round_down(Fraction(r) * scale) for r, scale in zip(radii, scales, strict=True)]


def round_down(exact):
    nearest = float(exact)
    return nearest if nearest <= exact else math.nextafter(nearest, 0)


def sqrt_down(exact):
    unit = 2**80
    return Fraction(math.isqrt(math.floor(exact * unit**2)), unit)
