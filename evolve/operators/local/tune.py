"""Optimises a program's constants, and writes them back as tidy literals."""

import asyncio
import math
from collections.abc import Sequence

from evolve.operators.local import Assignment, Lab
from evolve.operators.local.constants import Constant, constants_in, with_literals
from evolve.source import Source

_ALL_DIGITS = 17
_TIDY_DIGITS = (1, 2, 3, 4, 6, 8, 11)
_MOST_IN_A_RUN = 12  # constants in one assignment; a short search can learn no more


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
) -> Source | None:
    """The source with better constants, from at most `trials` trials; None if there are none."""
    from evolve.optimize import METHODS  # numpy is slow to import

    def written(values: Sequence[float], digits: int = _ALL_DIGITS) -> Source:
        literals = [
            each.literal(value, digits) for each, value in zip(constants, values, strict=True)
        ]
        return with_literals(source, constants, literals)

    optimizer = METHODS[method](
        [each.value for each in constants],
        step=[max(each.step * boldness, 0.7 * each.is_integer) for each in constants],
        bounds=([each.lower for each in constants], [each.upper for each in constants]),
        seed=seed,
    )
    best, fitness = None, (first := await lab.fitness(source))
    tidying = _TIDY_DIGITS[: trials // 8]
    left = trials - 1 - len(tidying)
    while left > 0:
        points = optimizer.ask().tolist()
        values = await asyncio.gather(*(lab.fitness(written(point)) for point in points[:left]))
        if max(values) > fitness:
            best, fitness = points[values.index(max(values))], max(values)
        left -= len(points)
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
