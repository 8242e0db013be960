"""Counts tokens without the model's tokenizer."""

import re
from functools import lru_cache

# Tokenizers differ most on digits and on text outside ASCII, so each of those counts as one.
_PIECE = re.compile(r"[A-Za-z]{1,8}|\n\s*|[!-/:-@\[-`{-~]{1,2}|\S")
_DENSE_RUN = re.compile(r"\d{2,3}|[^\x00-\x7f]{2,6}|[ =*#_-]{4,}")  # one token, for some tokenizers
_SMALLEST_CONTEXT = 508
CHAT_OVERHEAD = 64
"""Tokens that a chat template adds."""


@lru_cache(maxsize=64)
def estimate_tokens(text: str) -> int:
    return max(len(_PIECE.findall(text)), len(text) * 2 // 7)


class TokenMeter:
    """Scales estimates by what a server has reported."""

    def __init__(self) -> None:
        self._typical = 0.85
        self._highest = 1.0

    def at_most(self, text: str) -> int:
        return int(estimate_tokens(text) * self._highest) + 1

    def likely(self, text: str) -> int:
        return round(estimate_tokens(text) * self._typical)

    def was_cut(self, prompt: str, reported: int) -> bool:
        """Learn from a server's count, unless it is so low that the server dropped text."""
        estimate = estimate_tokens(prompt)
        fewest = min(self._typical, 1) * estimate_tokens(_DENSE_RUN.sub("0", prompt))
        if _SMALLEST_CONTEXT <= reported < 0.8 * fewest:
            return True
        if 0.4 < (ratio := reported / estimate) < 2:
            self._typical = ratio
            self._highest = max(self._highest, 1.05 * (reported - CHAT_OVERHEAD) / estimate)
        return False
