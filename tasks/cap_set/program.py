from itertools import product

import numpy as np


# EVOLVE-BLOCK-START
def priority(vector):
    zeros = vector.count(0)
    ones = vector.count(1)
    twos = vector.count(2)
    return ones + twos - zeros
# EVOLVE-BLOCK-END


def build(n):
    ranked = np.array(sorted(product(range(3), repeat=n), key=priority, reverse=True))
    powers, blocked, chosen = 3 ** np.arange(n), np.zeros(3**n, bool), []
    for index, code in enumerate(ranked @ powers):
        if not blocked[code]:
            blocked[-(ranked[chosen] + ranked[index]) % 3 @ powers] = True
            chosen.append(index)
    return ranked[chosen]
