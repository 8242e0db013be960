"""Kissing configurations, certified in integers of any size.

If no two vectors are nearer than the longest is long, then their directions are at least 60° apart.
"""

from numbers import Integral

import numpy as np

MOST_VECTORS = 5000


def evaluate(program, parameters):
    return verify(program.build(parameters["dimension"]), parameters)


def verify(solution, parameters):
    dimension, given = parameters["dimension"], np.asarray(solution, dtype=object)
    assert given.ndim == 2 and given.shape[1] == dimension, f"return rows of {dimension} entries"
    assert 1 <= len(given) <= MOST_VECTORS, f"return from 1 to {MOST_VECTORS} vectors"
    assert all(isinstance(each, Integral) for each in given.flat), "every entry must be an int"
    vectors = np.frompyfunc(int, 1, 1)(given)
    if 4 * dimension * np.abs(vectors).max() ** 2 < 2**63:  # larger ones would overflow
        vectors = vectors.astype(np.int64)
    norms = (vectors * vectors).sum(1)
    assert norms.all(), "a vector is zero"
    for index in range(1, len(vectors)):
        squares = norms[:index] + norms[index] - 2 * (vectors[:index] @ vectors[index])
        assert squares.min() >= norms.max(), "two vectors are nearer than the longest is long"
    return {"spheres": len(vectors), "solution": vectors.tolist()}
