import time

import numpy as np


# EVOLVE-BLOCK-START
def improve(points):
    points += 0.3 * np.random.standard_normal(points.shape)
    power = 5.0
    for step in range(200):
        distances = pair_distances(points)
        push = (distances.min() / distances) ** power
        pull = (distances / distances.max()) ** power
        force = (push / push.sum() - pull / pull.sum()) / np.square(distances)
        points += 5.0 / power * repelled(points, force)
        power += 0.025 * power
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
    return np.linalg.norm(points[:, None] - points, axis=2)[~np.eye(len(points), dtype=bool)]


def repelled(points, force):
    """Each point's move, if each pair pushes apart by its force times its distance."""
    offsets = (points[:, None] - points)[~np.eye(len(points), dtype=bool)]
    return (force[:, None] * offsets).reshape(len(points), len(points) - 1, -1).sum(1)


def ratio(points):
    distances = pair_distances(points)
    return distances.max() / distances.min()
