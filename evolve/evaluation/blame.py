"""Tells a candidate's fault from the machine's."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from evolve.errors import EvolveError

Evaluate = Callable[[], Awaitable[Any]]

_STRIKES, _OUTAGES = 5, 3
_WAIT_SECONDS = 0.5
_CAUSES = {"unavailable": "The evaluator cannot connect", "lost": "Workers keep ending"}
_IF_BLAMED = {"unavailable": "invalid", "lost": "crashed"}


class Unavailable(EvolveError):
    """The evaluator or the sandbox cannot work for now. That is no fault of the candidate's."""


async def fair_verdict(candidate: Evaluate, control: Evaluate | None) -> Any:
    """The candidate's verdict. The control makes the same attempt with the seed program.

    A lost worker or connection is the candidate's fault only if it strikes again and again while
    the control, in between, gets through.
    """
    strikes = outages = 0
    while (verdict := await _undisturbed(candidate))["status"] in _CAUSES:
        witness = await _undisturbed(control) if control else verdict
        if witness["status"] not in _CAUSES:
            if (strikes := strikes + 1) == _STRIKES:
                return {**verdict, "status": _IF_BLAMED[verdict["status"]]}
        elif (outages := outages + 1) == _OUTAGES:
            raise Unavailable(f"{_CAUSES[witness['status']]}: {witness['feedback']}")
        else:
            strikes = 0
            await asyncio.sleep(_WAIT_SECONDS * outages)
    return verdict


async def _undisturbed(attempt: Evaluate) -> Any:
    verdict = await attempt()
    if verdict.get("killed"):  # perhaps from outside, so it counts only the second time
        verdict = await attempt()
    if verdict["status"] == "disk_full":
        raise Unavailable(verdict["feedback"])
    return verdict
