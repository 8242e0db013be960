"""A quadratic function to speed up, timed by the judge on inputs that it has not seen."""

import random
import time


def evaluate(program, seed):
    rng = random.Random(seed)
    for size in (0, 1, 30):
        timed_call(program, make_orders(rng, size))
    seconds = min(timed_call(program, make_orders(rng, 4000)) for _ in range(3))
    return {"milliseconds": 1000 * seconds}


def make_orders(rng, size):
    return [
        (f"c{rng.randrange(size // 4 + 1)}", f"i{rng.randrange(8)}", rng.randrange(1, 10_000))
        for _ in range(size)
    ]


def timed_call(program, orders):
    totals, items = {}, {}
    for customer, item, cents in orders:
        totals[customer] = totals.get(customer, 0) + cents
        items.setdefault(customer, set()).add(item)
    expected = [(customer, total, len(items[customer])) for customer, total in totals.items()]

    start = time.perf_counter()
    rows = program.summarize(orders)
    seconds = time.perf_counter() - start

    assert len(rows) == len(expected), "return one row per customer"
    for row, wanted in zip(rows, expected, strict=True):
        assert tuple(row) == wanted, f"a row is {row}, but should be {wanted}"
    return seconds
