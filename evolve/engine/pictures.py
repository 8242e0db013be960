"""Has the evaluator's `draw` make pictures of the seed and of the best program."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from evolve.engine.ledger import Ledger
from evolve.errors import UsageError
from evolve.evaluation import Job, Pool, Unavailable, first_seed
from evolve.program import SEED_ID, Program
from evolve.store import browsing

MAX_PICTURE_CHARS = 500_000
_SHORTEST_REST = 2.0  # seconds
_REST_PER_WORK = 50  # so that pictures take 2% of one worker at most
_NAMESPACE = 'xmlns="http://www.w3.org/2000/svg"'


@asynccontextmanager
async def illustrated(pool: Pool, ledger: Ledger, run_seed: int) -> AsyncIterator[None]:
    """Draws now and then while the search goes on, and once more when it has ended well."""
    if "draw" not in pool.fixtures:
        yield
        return
    illustrator = _Illustrator(pool, ledger, first_seed(run_seed))
    following = asyncio.create_task(illustrator.follow())
    try:
        yield
    finally:
        following.cancel()
        await asyncio.wait([following])
    await illustrator.draw()


class _Illustrator:
    def __init__(self, pool: Pool, ledger: Ledger, seed: int) -> None:
        self._pool, self._ledger, self._seed = pool, ledger, seed

    async def follow(self) -> None:
        while True:
            start = time.monotonic()
            await self.draw()
            await asyncio.sleep(max(_SHORTEST_REST, _REST_PER_WORK * (time.monotonic() - start)))

    async def draw(self) -> None:
        journal = self._ledger.journal
        seed, best = self._ledger.lookup(SEED_ID), self._ledger.population.best
        for program in {each.id: each for each in (seed, best)}.values():
            if not browsing.picture(journal.run, program.id):
                with suppress(Unavailable):
                    journal.add_picture(program.id, *await self._picture(program))
                    journal.commit()

    async def _picture(self, program: Program) -> tuple[str, str]:
        """The SVG, or else why there is none."""
        given = {"solution": self._ledger.journal.run.solution(program.id)}
        try:
            result = await self._pool.evaluate(Job(program.source, self._seed, "draw", given=given))
        except UsageError as fault:
            return "", str(fault)
        svg = json.loads(result.solution or "null")
        if not result.ok:
            return "", result.feedback or result.status
        if not isinstance(svg, str) or "<svg" not in svg:
            return "", "draw() must return the text of an SVG."
        if len(svg) > MAX_PICTURE_CHARS:
            return "", f"draw() returned more than {MAX_PICTURE_CHARS:,} characters."
        # People leave the namespace out, as HTML lets them, but an image needs it.
        return svg.strip() if "xmlns=" in svg else svg.replace("<svg", f"<svg {_NAMESPACE}", 1), ""
