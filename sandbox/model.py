"""The fixture `model`. The engine asks the model, since the sandbox has no network."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .desk import Line


class Model:
    def __init__(self, line: Line) -> None:
        self._line = line

    def __call__(
        self,
        prompts: str | Iterable[str],
        *,
        system: str = "",
        max_tokens: int = 256,
        temperature: float = 0.0,
    ) -> Any:
        """The reply to one prompt, or a list of the replies to several."""
        question = {
            "prompts": [prompts] if isinstance(prompts, str) else list(prompts),
            "system": system,
            "max_tokens": max_tokens,
            "temperature": temperature,
        }
        answer = self._line.ask("model", question)
        if "error" in answer:
            raise ValueError(answer["error"])
        return answer["replies"][0] if isinstance(prompts, str) else answer["replies"]
