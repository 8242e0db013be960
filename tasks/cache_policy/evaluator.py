"""The judge keeps the cache, and tells the policy of one request at a time."""

import random
from itertools import accumulate

CAPACITY, REQUESTS, ITEMS = 100, 6000, 2000


def evaluate(program, seed):
    return replay(program, requests(random.Random(seed)))


def held_out(program):
    results = [replay(program, requests(random.Random(f"held out {n}"))) for n in range(10)]
    return {name: sum(result[name] for result in results) / len(results) for name in results[0]}


def replay(program, keys):
    policy, cache = program.Policy(CAPACITY), set()
    hits = writes = 0
    for key in keys:
        if key in cache:
            hits += 1
            policy.hit(key)
            continue
        stores = policy.miss(key)
        assert stores in (True, False), f"miss must return True or False, not {stores!r}"
        if stores:
            writes += 1
            cache.add(key)
        if len(cache) > CAPACITY:
            victim = policy.evict()
            assert victim in cache, "evict must return a key that is in the cache"
            cache.remove(victim)
    return {"hit_rate": 100 * hits / len(keys), "cost": 100 * writes / len(keys)}


def requests(rng):
    """Popular items whose ranks drift, items that are hot for a while, and one-off scans."""

    def new_keys(count):
        return [rng.getrandbits(40) for _ in range(count)]

    ranked = new_keys(ITEMS)
    weights = list(accumulate(rank**-0.9 for rank in range(1, ITEMS + 1)))
    keys = []
    while len(keys) < REQUESTS:
        phase = rng.choices(ranked, cum_weights=weights, k=400) + rng.choices(new_keys(15), k=100)
        rng.shuffle(phase)
        keys += phase + new_keys(rng.randrange(150))
        for _ in range(10):
            ranked.insert(rng.randrange(50), ranked.pop(rng.randrange(ITEMS)))
    return keys[:REQUESTS]
