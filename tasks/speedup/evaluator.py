"""The candidate has to agree with the original, and is timed against it on fresh inputs."""

import random


def evaluate(program, original, measure, seed):
    rng = random.Random(seed)
    # Few different values make ties and near misses, where a shortcut goes wrong.
    for size in (0, 1, *range(2, 30)):
        accounts = make_accounts(rng, size, days=12, amounts=2, payees=2)
        result, expected = program.reconcile(*accounts), original.reconcile(*accounts)
        for key in expected:
            assert result[key] == expected[key], (
                f"{key} is {result[key]}, but should be {expected[key]}, for {accounts}"
            )
    timing = measure(
        program.reconcile, lambda: make_accounts(rng, 2000), against=original.reconcile, rounds=3
    )
    return {"speedup": timing.speedup, "milliseconds": 1000 * timing.seconds}


def make_accounts(rng, size, days=365, amounts=500, payees=50):
    """A statement, and books that hold most of its lines, some late and some twice."""
    statement = [
        (line, rng.randrange(days), 25 * rng.randrange(amounts), f"Shop {rng.randrange(payees)}")
        for line in range(size)
    ]
    books = [
        (rng.randrange(10**9), day + rng.choice((-4, -3, 0, 0, 0, 1, 3, 4)), cents, payee.upper())
        for _, day, cents, payee in rng.choices(statement, k=size)
    ]
    return statement, books
