"""The rank of matrix multiplication: an exact decomposition of its tensor, checked in integers."""

from itertools import product

import numpy as np

DENOMINATORS = {"integers": 1, "halves": 2, "complex_halves": 2}
LARGEST = 1000  # so that no sum of products overflows


def evaluate(program, parameters, best):
    rings = ", ".join(DENOMINATORS)
    assert parameters["coefficients"] in DENOMINATORS, f"parameters.coefficients is one of {rings}"
    return verify(program.search(best, tensor(parameters), parameters["seconds"]), parameters)


def verify(solution, parameters):
    target, ring = tensor(parameters), parameters["coefficients"]
    assert len(solution) == 3, "return three factors"
    factors = [np.asarray(factor, dtype=complex) for factor in solution]
    rank = factors[0].shape[-1] if factors[0].ndim else 0
    shapes = [(side, rank) for side in target.shape]
    assert [factor.shape for factor in factors] == shapes, f"the factors need the shapes {shapes}"
    assert 1 <= rank <= target.size, f"the rank must be from 1 to {target.size}"
    assert all((abs(factor) <= LARGEST).all() for factor in factors), (
        f"every entry must be finite, and at most {LARGEST} in size"
    )
    scale = DENOMINATORS[ring]
    whole = [np.rint(scale * factor) for factor in factors]
    if ring != "complex_halves":
        whole = [factor.real for factor in whole]
    real, imaginary = rebuilt(whole)
    wrong = np.count_nonzero((real != scale**3 * target) | (imaginary != 0))
    assert not wrong, f"rounded to {ring}, the factors get {wrong} entries of the tensor wrong"
    return {"rank": rank, "solution": [factor / scale for factor in whole]}


def tensor(parameters):
    """For C = AB, with A of n by m and B of m by p. The third index is that of C transposed."""
    n, m, p = (parameters[name] for name in "nmp")
    ones = np.zeros((n * m, m * p, p * n), dtype=np.int64)
    for i, j, k in product(range(n), range(m), range(p)):
        ones[i * m + j, j * p + k, k * n + i] = 1
    return ones


def rebuilt(factors):
    """The real and imaginary parts of the sum of the columns' outer products."""
    sums = [0, 0]
    for picks in product((0, 1), repeat=3):
        parts = [(each.real, each.imag)[pick] for each, pick in zip(factors, picks, strict=True)]
        term = np.einsum("ar,br,cr->abc", *(part.astype(np.int64) for part in parts))
        sums[sum(picks) % 2] += (-1) ** (sum(picks) // 2) * term
    return sums
