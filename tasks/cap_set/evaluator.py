"""Cap sets: vectors over {0, 1, 2} of which no three are on a line."""

import numpy as np


def evaluate(program, parameters):
    return verify(program.build(parameters["n"]), parameters)


def verify(solution, parameters):
    n, vectors = parameters["n"], np.asarray(solution)
    assert vectors.ndim == 2 and vectors.shape[1] == n, f"return rows of {n} entries"
    assert len(vectors) <= 3**n, "a vector is repeated"
    assert np.isin(vectors, (0, 1, 2)).all(), "every entry must be 0, 1 or 2"
    vectors, powers = vectors.astype(np.int64), 3 ** np.arange(n)
    is_member = np.zeros(3**n, dtype=bool)
    is_member[vectors @ powers] = True
    assert is_member.sum() == len(vectors), "a vector is repeated"
    for index, vector in enumerate(vectors):
        thirds = -(vector + vectors[:index]) % 3
        assert not is_member[thirds @ powers].any(), "three vectors add up to zero"
    by_zeros = np.bincount((vectors == 0).sum(1), minlength=n + 1).tolist()
    return {
        "size": len(vectors),
        "feedback": f"the set's vectors by their number of zeros, from 0 to {n}: {by_zeros}",
        "solution": vectors,
    }
