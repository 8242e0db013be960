"""Which of an endpoint's faults pass, and how long to wait for that."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from evolve.errors import EvolveError
from evolve.models.http import Refusal

log = logging.getLogger(__name__)

_FIRST_WAIT, _LONGEST_WAIT, _LONGEST_ASKED_WAIT = 0.5, 30.0, 3600.0
_LEAST_SILENCE, _MOST_SILENCE = 60.0, 600.0  # a long prompt on a CPU takes minutes
_PATIENCE = 8
_MOST_REFUSED_IN_A_ROW = 3
_NO_CREDIT = re.compile(r"(?i)insufficient_quota|PerDay")


class Faults:
    """What one endpoint's requests have met."""

    def __init__(self, name: str, url: str) -> None:
        self._name, self._url = name, url
        self._longest_silence: float | None = None
        self._refused_in_a_row = 0
        self.has_answered = False
        self.outage: str | None = None

    def answered(self) -> None:
        if self.outage:
            log.warning("%s answers again", self._name)
        self.has_answered, self.outage, self._refused_in_a_row = True, None, 0

    def is_the_prompts(self, refusal: Refusal) -> bool:
        """Whether it seems to object to this prompt alone, as a content filter does."""
        if refusal.status != 400 or not self.has_answered or _NO_CREDIT.search(refusal.details):
            return False
        log.warning("%s refuses a prompt: %s", self._name, refusal)
        self._refused_in_a_row += 1
        return self._refused_in_a_row <= _MOST_REFUSED_IN_A_ROW

    async def wait_out(self, refusal: Refusal, failures: int) -> None:
        """Raises `EvolveError` if waiting is of no use."""
        if not self._may_pass(refusal, failures):
            raise EvolveError(f"{self._url} refuses the request: {explain(refusal)}")
        seconds = min(_LONGEST_WAIT, _FIRST_WAIT * 2 ** min(failures - 1, 10))
        if refusal.retry_after and refusal.retry_after > 0:
            seconds = min(refusal.retry_after, _LONGEST_ASKED_WAIT)
        if failures >= 3 or seconds > 5:
            self.outage = f"{self._name}: {refusal}"
            log.warning("Paused: %s. Trying again in %.3g s", self.outage, seconds)
        await asyncio.sleep(seconds)

    @asynccontextmanager
    async def unless_stalled(self, failures: int) -> AsyncIterator[Callable[[], None]]:
        """Ends a reply that falls silent. Call what it gives whenever the model says something."""
        last = time.monotonic()

        def heard() -> None:
            nonlocal last
            since, last = last, time.monotonic()
            self._longest_silence = max(self._longest_silence or 0, last - since)
            deadline.reschedule(asyncio.get_running_loop().time() + self._silence(failures))

        try:
            async with asyncio.timeout(self._silence(failures)) as deadline:
                yield heard
        except TimeoutError:
            log.warning(
                "%s was silent for %.0f s; asking again", self._name, time.monotonic() - last
            )
            raise Refusal(None, "the reply stalled") from None

    def _silence(self, failures: int) -> float:
        """It grows with each try, so that a server that has only become slow gets through."""
        if self._longest_silence is None:
            return _MOST_SILENCE
        usual = max(_LEAST_SILENCE, 10 * self._longest_silence)
        return min(usual * (1 << min(failures, 10)), _MOST_SILENCE)

    def _may_pass(self, refusal: Refusal, failures: int) -> bool:
        if refusal.status in (200, 500) and not _NO_CREDIT.search(refusal.details):
            # A server that has never answered, and does not say that it is busy, will not mend.
            return self.has_answered or failures < _PATIENCE or is_busy(refusal)
        # While a server restarts, it or its proxy may not know the model.
        is_away = refusal.status is None or (refusal.status == 404 and self.has_answered)
        return is_away or is_busy(refusal)


def is_busy(refusal: Refusal) -> bool:
    status = refusal.status or 0
    says_so = status in (408, 409, 429) or status > 501 or "loading" in str(refusal).lower()
    return says_so and not _NO_CREDIT.search(refusal.details)


def explain(refusal: Refusal) -> str:
    advice = ""
    if refusal.status == 401:
        advice = " Check the key in OPENAI_API_KEY, or in the model's key_env."
    elif refusal.status == 402 or _NO_CREDIT.search(refusal.details):
        advice = " The quota is used up. Raise it, or take another model."
    return f"{str(refusal).rstrip('.')} (HTTP {refusal.status}).{advice}"
