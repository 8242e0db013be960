import time

import numpy as np


# EVOLVE-BLOCK-START
def decompose(tensor, rank):
    factors = [0.5 * np.random.standard_normal((side, rank)) for side in tensor.shape]
    weight = 0.01
    for step in range(100):
        for axis in range(3):
            target = 0.9 * factors[axis] + 0.1 * np.round(factors[axis])
            factors[axis] = refit(tensor, factors, axis, target, weight)
        weight += 0.01 * weight
    return factors
# EVOLVE-BLOCK-END


def refit(tensor, factors, axis, target, weight):
    """The factor that best fits the tensor, given the other two, pulled to `target` by `weight`."""
    a, b = factors[:axis] + factors[axis + 1 :]
    basis = (a[:, None] * b).reshape(-1, a.shape[1])
    rows = np.moveaxis(tensor, axis, 0).reshape(-1, len(basis))
    gram = basis.T @ basis + weight * np.eye(a.shape[1])
    return np.linalg.solve(gram, (rows @ basis + weight * target).T).T


def search(best, tensor, seconds):
    schoolbook = [np.eye(ones.max() + 1)[:, ones] for ones in tensor.nonzero()]
    best = schoolbook if best is None else best
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        trial = [np.round(factor) for factor in decompose(tensor, best[0].shape[1] - 1)]
        if np.array_equal(np.einsum("ar,br,cr->abc", *trial), tensor):
            best = trial
    return best
