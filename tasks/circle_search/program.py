import time

import numpy as np


# EVOLVE-BLOCK-START
def improve(centres, radii):
    centres += 0.05 * np.random.standard_normal(centres.shape)
    growth = 0.01
    for step in range(1000):
        pushes, squeezes = pressure(centres, radii)
        centres += 0.2 * pushes
        radii += 0.2 * (growth - squeezes)
        growth -= 0.003 * growth
    return centres, radii
# EVOLVE-BLOCK-END


def pressure(centres, radii):
    """For each circle, its overlaps with the walls and the others: as a push, and added up."""
    z = centres @ (1, 1j)
    offsets = z[:, None] - z
    distances = abs(offsets) + 9 * np.eye(len(z)) + 1e-12
    overlaps = np.maximum(radii[:, None] + radii - distances, 0)
    low, high = np.maximum(radii[:, None] - (centres, 1 - centres), 0)
    pushes = (overlaps / distances * offsets).sum(1)
    return pushes.view(float).reshape(-1, 2) + low - high, overlaps.sum(1) + (low + high).sum(1)


def shrunk(centres, radii):
    centres = np.clip(centres, 0, 1)
    radii = np.clip(radii, 1e-9, np.minimum(centres, 1 - centres).min(1))
    distances = np.linalg.norm(centres[:, None] - centres, axis=2) + 9 * np.eye(len(radii))
    scales = (distances / (radii[:, None] + radii + 1e-300)).min(1)
    return np.c_[centres, radii * np.minimum(scales, 1) * (1 - 1e-14)]


def search(best, n, seconds):
    best = shrunk(np.random.random((n, 2)), np.ones(n)) if best is None else best
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        trial = shrunk(*improve(best[:, :2].copy(), best[:, 2].copy()))
        best = max(best, trial, key=lambda circles: circles[:, 2].sum())
    return best
