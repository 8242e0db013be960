"""Online bin packing in the skeleton of FunSearch (Romera-Paredes et al., Nature, 2023)."""

import numpy as np

CAPACITY = 100
ITEMS = 5000


def evaluate(program, seed):
    # The second word of entropy keeps every training instance apart from the held-out ones.
    return score(program.priority, [instance((seed, 1))])


def held_out(program):
    return score(program.priority, [instance(seed) for seed in range(1, 6)])


def draw(program, seed):
    """Fifty of the used bins, from the fullest to the emptiest, with their waste in red."""
    free = pack(program.priority, instance((seed, 1)))
    gaps = np.quantile(free[free < CAPACITY], np.linspace(0.01, 0.99, 50), method="nearest")
    bins = "".join(
        f'<rect x="{3 * place}" width="2.4" height="{CAPACITY}" fill="#b9d0f7"/>'
        f'<rect x="{3 * place}" width="2.4" height="{gap}" fill="#d9534f"/>'
        for place, gap in enumerate(gaps)
    )
    return f'<svg viewBox="-3 -3 156 {CAPACITY + 6}">{bins}</svg>'


def instance(entropy):
    sizes = np.random.default_rng(entropy).weibull(3, ITEMS) * 45
    return np.clip(np.round(sizes), 1, CAPACITY).astype(int).tolist()


def score(priority, instances):
    free = np.concatenate([pack(priority, items) for items in instances])
    gaps = free[free < CAPACITY]
    bound = sum(-(-sum(items) // CAPACITY) for items in instances)
    return {
        "excess": 100 * (len(gaps) - bound) / bound,
        "feedback": f"{np.mean(gaps == 0):.0%} of the used bins are full; "
        f"the mean space left is {gaps.mean():.1f}",
    }


def pack(priority, items):
    """The space left in each bin. There are as many bins as items, and the first maximum wins."""
    free = np.full(len(items), float(CAPACITY))
    for item in items:
        fitting = (free >= item).nonzero()[0]
        scores = np.asarray(priority(item, free[fitting]), dtype=float)
        assert scores.shape == fitting.shape, "return an array with one score per bin"
        choice = scores.argmax()  # finds a NaN, if there is one
        assert scores[choice] == scores[choice], "a score is NaN"
        free[fitting[choice]] -= item
    return free
