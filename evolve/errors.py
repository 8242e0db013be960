"""Errors whose message is all that the user needs: the cause, and how to mend it."""

from collections.abc import Iterable
from difflib import get_close_matches


class EvolveError(Exception):
    """The run or the candidate failed."""

    exit_status = 1


class UsageError(EvolveError):
    """The call or the task is wrong."""

    exit_status = 2


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or lists them."""
    words = sorted(known)
    if nearest := get_close_matches(word, words, n=1, cutoff=0.5):
        return f"Did you mean {nearest[0]}?"
    return f"Choose from: {', '.join(words[:20])}."
