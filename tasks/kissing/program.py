import numpy as np

# EVOLVE-BLOCK-START
SQUARED_LENGTH = 2  # tune: 1..6


def priority(vector):
    total = sum(vector)
    zeros = vector.count(0)
    return total + zeros
# EVOLVE-BLOCK-END


def build(dimension):
    ranked = sorted(vectors(dimension, SQUARED_LENGTH), key=priority, reverse=True)
    left, chosen = np.array(ranked), []
    while len(left):
        chosen.append(left[0].tolist())
        left = left[2 * (left @ left[0]) <= SQUARED_LENGTH]
    return chosen


def vectors(dimension, squared_length):
    if not (dimension and squared_length):
        return [] if squared_length else [(0,) * dimension]
    firsts = [x for x in range(-9, 10) if x * x <= squared_length]
    return [(x, *rest) for x in firsts for rest in vectors(dimension - 1, squared_length - x * x)]
