"""One event of a streamed reply, in whichever shape the server gives it."""

from typing import Any, NamedTuple

from evolve.models.http import Refusal

_MOST_TOKENS = 10**8  # a larger count is nonsense


class Usage(NamedTuple):
    """In tokens, with 0 for what the server does not say."""

    prompt: int = 0
    reply: int = 0
    reasoning: int = 0


class Chunk(NamedTuple):
    content: str
    reasoning: str
    finish_reason: str | None
    usage: Usage | None

    @classmethod
    def read(cls, event: dict[str, Any]) -> Chunk:
        try:
            choice = (event.get("choices") or [{}])[0]
            said = choice.get("delta") or choice.get("message") or {}
            return cls(
                "" + (said.get("content") or choice.get("text") or ""),
                "" + (said.get("reasoning_content") or said.get("reasoning") or ""),
                choice.get("finish_reason") or ("stop" if "message" in choice else None),
                _usage(event["usage"]) if event.get("usage") else None,
            )
        except AttributeError, LookupError, TypeError:
            raise Refusal(200, f"the reply is no chat completion: {event!r:.200}") from None


def _usage(usage: dict[str, Any]) -> Usage:
    hidden = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    counts = usage.get("prompt_tokens"), usage.get("completion_tokens"), hidden
    return Usage(
        *(int(n) if isinstance(n, int | float) and 0 < n < _MOST_TOKENS else 0 for n in counts)
    )
