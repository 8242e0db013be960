"""Optimises a program's constants, and writes them back as tidy literals."""

import asyncio
import math
from collections.abc import Sequence
from statistics import median

from evolve.operators.local import Assignment, Lab
from evolve.operators.local.constants import Constant, constants_in, with_literals
from evolve.source import Source

_ALL_DIGITS = 17
_TIDY_DIGITS = (1, 2, 3, 4, 6, 8, 11)
_MOST_IN_A_RUN = 12  # constants in one assignment; a short search can learn no more
_TRIALS_TO_PROBE = 16  # for each constant; with fewer, probing would take too many of them
_MOST_WIDENING = 100
_PATIENCE = 80  # trials with no gain, after which an assignment gives up


class Tune:
    def applies(self, parent: Source) -> bool:
        return bool(constants_in(parent))

    async def vary(self, assignment: Assignment) -> Source | None:
        constants = constants_in(assignment.parent)
        chosen = assignment.rng.sample(range(len(constants)), min(len(constants), _MOST_IN_A_RUN))
        return await tune(
            assignment.parent,
            [constants[index] for index in sorted(chosen)],
            assignment.lab,
            trials=max(16, 2 * assignment.trials),
            seed=assignment.rng.getrandbits(32),
            # A program that has been tuned before needs smaller moves, and nothing says which has.
            boldness=assignment.rng.choice((1, 0.3, 0.1)),
            patience=_PATIENCE,
        )


async def tune(
    source: Source,
    constants: Sequence[Constant],
    lab: Lab,
    *,
    trials: int,
    seed: int,
    method: str = "cma-es",
    boldness: float = 1.0,
    patience: float = math.inf,
) -> Source | None:
    """The source with better constants, from at most `trials` trials; None if there are none."""
    from evolve.optimize import METHODS  # numpy is slow to import

    def written(values: Sequence[float], digits: int = _ALL_DIGITS) -> Source:
        literals = [
            each.literal(value, digits) for each, value in zip(constants, values, strict=True)
        ]
        return with_literals(source, constants, literals)

    start = [each.value for each in constants]
    best, fitness = None, (first := await lab.fitness(source))
    tidying = _TIDY_DIGITS[: trials // 8]
    left = trials - 1 - len(tidying)
    steps = [each.step for each in constants]
    if left >= _TRIALS_TO_PROBE * len(constants):
        probes = [
            written([*start[:index], start[index] + sign * step, *start[index + 1 :]])
            for index, step in enumerate(steps)
            for sign in (-1, 1)
        ]
        steps = _evened_out(steps, first, await asyncio.gather(*map(lab.fitness, probes)))
        left -= len(probes)
    steps = [max(s * boldness, 0.7 * c.is_integer) for s, c in zip(steps, constants, strict=True)]

    bounds = [each.lower for each in constants], [each.upper for each in constants]
    optimizer = METHODS[method](start, step=steps, bounds=bounds, seed=seed)
    last_gain = left
    while left > max(0, last_gain - patience):
        points = optimizer.ask().tolist()
        sources = map(written, points[:left])
        values = await asyncio.gather(*(lab.fitness(each, guess=True) for each in sources))
        left -= len(points)
        if max(values) > fitness:
            best, fitness, last_gain = points[values.index(max(values))], max(values), left
        if left > 0:
            optimizer.tell([-value for value in values])
    if best is None:
        return None
    # Rounding may cost a millionth of the gain, but never a noticeable part of the score itself.
    slack = min(1e-6 * (fitness - first), 1e-3 * abs(fitness)) if math.isfinite(first) else 0.0
    for digits in tidying:
        if await lab.fitness(tidy := written(best, digits)) >= fitness - slack:
            return tidy
    return written(best)


def _evened_out(steps: Sequence[float], middle: float, probed: Sequence[float]) -> list[float]:
    """Steps that each change the score about as much, from a probe to either side of each.

    A constant's size can be far from its scale: it may be 0, or multiply a large number.
    """
    bends = [abs(2 * middle - a - b) for a, b in zip(probed[::2], probed[1::2], strict=True)]
    usable = [bend for bend in bends if 0 < bend < math.inf]
    wanted = min(median(usable or [1.0]), abs(middle) / 4 or math.inf)
    return [
        step * min(math.sqrt(wanted / bend), _MOST_WIDENING) if bend in usable else step
        for step, bend in zip(steps, bends, strict=True)
    ]
