"""Compiles the candidate and the seed, and times them in turn on inputs that neither has seen."""

import random
from functools import partial
from itertools import combinations

COMPILE = ["gcc", "-O2", "-Werror=implicit-function-declaration", "program.c", "-o", "count", "-lm"]
LEAST, MOST = -(2**31), 2**31 - 1


def evaluate(shell, original_shell, measure, seed):
    rng = random.Random(seed)
    shell(COMPILE, check=True)
    original_shell(COMPILE, check=True)

    small = [[], [7], [2, 1], [5, 5, 5], [MOST, LEAST, 0, MOST, LEAST]]
    small += [draw(rng, rng.randrange(3, 12), 5) for _ in range(10)]
    for values, answer in zip(small, count(shell, *small), strict=True):
        wanted = sum(a > b for a, b in combinations(values, 2))
        assert answer == wanted, f"{values} has {wanted} inversions, not {answer}"

    timing = measure(
        partial(count, shell),
        lambda: (draw(rng, 4000, MOST), draw(rng, 4000, rng.randrange(10, 5000))),
        against=partial(count, original_shell),
        rounds=5,
    )
    return {"speedup": timing.speedup, "milliseconds": 1000 * timing.seconds}


def draw(rng, size, reach):
    return [rng.randint(-reach, reach) for _ in range(size)]


def count(shell, *arrays):
    text = "".join(f"{len(values)} {' '.join(map(str, values))}\n" for values in arrays)
    answers = shell(["./count"], input=text, timeout=5, check=True).stdout.split()
    assert len(answers) == len(arrays), "print nothing in count_inversions"
    return list(map(int, answers))
