import time
from itertools import combinations

import numpy as np


# EVOLVE-BLOCK-START
def improve(points, triangles, inside):
    point = points[np.random.randint(len(points))]
    point += 0.5 * np.random.standard_normal(point.shape)
    softness = 0.01
    for step in range(100):
        points = inside(points)
        areas, slopes = triangles(points)
        weights = np.exp((areas.min() - areas) / softness)
        points += 2.0 * softness * (slopes @ weights) / weights.sum()
        softness -= 0.03 * softness
    return points
# EVOLVE-BLOCK-END


def search(best, n, convex, seconds):
    corners = np.transpose(list(combinations(range(n), 3)))
    columns = np.arange(corners.shape[1])

    def triangles(points):
        z = points @ (1, 1j)
        a, b, c = z[corners]
        signed = ((b - a).conj() * (c - a)).imag
        whole, growth = hull(z) if convex else (1.0, 0 * z)
        slopes = -np.outer(growth, abs(signed) / whole)
        slopes[corners, columns] += 1j * np.sign(signed) * (c - b, a - c, b - a)
        return abs(signed) / whole, np.stack([slopes.real, slopes.imag], 1) / whole

    def inside(points):
        if convex:
            return (points - points.mean(0)) / (4 * points.std(0))
        points = np.maximum(points, 0)
        return points / np.maximum(1, points.sum(1, keepdims=True) * (1 + 1e-15))

    best = np.random.random((n, 2)) / 2 if best is None else best
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        trial = inside(np.asarray(improve(best.copy(), triangles, inside), float))
        best = max(best, trial, key=lambda points: triangles(points)[0].min())
    return best


def hull(z):
    """Twice the area of the convex hull, and its slope in each point."""
    offsets = z - z[:, None]
    is_edge = ((offsets.conj()[:, :, None] * offsets[:, None]).imag > -1e-14).all(2)
    return (z.conj() @ (is_edge @ z)).imag, 1j * (z @ is_edge - is_edge @ z)
