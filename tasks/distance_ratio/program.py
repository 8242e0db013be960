import time

import numpy as np


# EVOLVE-BLOCK-START
def improve(points):
    points += np.random.normal(0, 0.1, points.shape)
    slack = 0.1
    for step in range(500):
        offsets = points[:, None] - points
        distances = np.linalg.norm(offsets, axis=2) + np.eye(len(points))
        push = np.maximum(1.0 - distances, 0)
        pull = np.maximum(distances - (1 - slack) * distances.max(), 0)
        force = 0.1 * (push - 0.1 * pull) / distances
        points += np.einsum("ij,ijk->ik", force, offsets)
        slack *= 0.995
    return points
# EVOLVE-BLOCK-END


def search(best, n, dimension, seconds):
    best = np.random.random((n, dimension)) if best is None else best
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        trial = np.asarray(improve((best - best.mean(0)) / pair_distances(best).min()), float)
        best = min(best, trial, key=ratio)
    return best


def pair_distances(points):
    return np.linalg.norm(points[:, None] - points, axis=2)[np.triu_indices(len(points), 1)]


def ratio(points):
    distances = pair_distances(points)
    return distances.max() / distances.min()
