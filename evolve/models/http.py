"""One endpoint's connection, and what its errors mean."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from evolve.models.model import LOOPBACK

_MAX_EVENT_BYTES = 2**24


class Refusal(Exception):
    """A request failed. The status is None where the server gave none."""

    def __init__(self, status: int | None, body: Any, retry_after: float | None = None) -> None:
        error = body[0] if isinstance(body, list) and body else body
        error = error.get("error", error) if isinstance(error, dict) else error
        fields = error if isinstance(error, dict) else {"message": error}
        super().__init__(" ".join(str(fields.get("message") or error).split())[:400])
        self.status = (
            fields["code"] if status == 200 and type(fields.get("code")) is int else status
        )
        self.details = json.dumps(error)
        delay = re.search(r'"retryDelay": "([\d.]+)s"', self.details)
        self.retry_after = float(delay[1]) if delay else retry_after


class Connection:
    def __init__(self, url: str, key_env: str | None) -> None:
        self.url = url
        self._key = os.environ.get(key_env, "").strip() if key_env else ""
        is_local = urlsplit(url).hostname in LOOPBACK
        # The client would take these from the environment too.
        names = [
            line.partition(":")[0] for line in os.getenv("OPENAI_CUSTOM_HEADERS", "").split("\n")
        ]
        names += ["OpenAI-Organization", "OpenAI-Project"]
        unsent: Any = {name.strip(): openai.omit for name in names if name.strip() and not key_env}
        self._client = openai.AsyncOpenAI(
            base_url=url,
            api_key=self._key or "none",
            default_headers=unsent,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=10),  # the caller times a stream
            http_client=openai.DefaultAsyncHttpxClient(trust_env=not is_local),
        )

    async def close(self) -> None:
        await self._client.close()

    async def fetch(self, url: str, body: Any = None, seconds: float = 10) -> Any:
        """The JSON at a URL, by POST if there is a body."""
        options: Any = {"timeout": seconds}
        try:
            if body is None:
                response = await self._client.get(url, cast_to=httpx2.Response, options=options)
            else:
                response = await self._client.post(
                    url, cast_to=httpx2.Response, body=body, options=options
                )
            return response.json()
        except (openai.APIError, ValueError) as error:
            raise self._refusal(error) from None

    async def stream(self, body: Mapping[str, Any]) -> AsyncGenerator[dict[str, Any]]:
        """A chat completion's chunks. A server that does not stream gives one."""
        path = "/completions" if "prompt" in body else "/chat/completions"
        try:
            response = await self._client.post(
                path,
                cast_to=httpx2.Response,
                body=body,
                stream=True,
                stream_cls=None,
            )
            try:
                async for text in _events(response):
                    # A short key is a placeholder such as "none", which also occurs in code.
                    chunk = json.loads(self._redact(text, shortest_key=12))
                    if not isinstance(chunk, dict) or chunk.get("error"):
                        raise Refusal(200, json.loads(self._redact(text)))
                    yield chunk
            finally:
                await response.aclose()
        except (openai.APIError, httpx2.HTTPError, ValueError, RecursionError) as error:
            raise self._refusal(error) from None

    def _refusal(self, error: Exception) -> Refusal:
        if not isinstance(error, openai.APIStatusError):
            return Refusal(
                None, self._redact(str(error.__cause__ or error) or type(error).__name__)
            )
        body: Any = self._redact(error.response.text) or error.response.reason_phrase
        with suppress(ValueError):
            body = json.loads(body)
        return Refusal(error.status_code, body, _delay_in(error.response.headers))

    def _redact(self, text: str, shortest_key: int = 4) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= shortest_key else text


def _delay_in(headers: Mapping[str, str]) -> float | None:
    """Retry-After is a number of seconds, or a date."""
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return None


async def _events(response: httpx2.Response) -> AsyncIterator[str]:
    """The data of each server-sent event. Lines end only at `\\n`: JSON text may hold U+2028."""
    is_whole = "json" in response.headers.get("content-type", "")
    rest = bytearray()
    async for data in response.aiter_bytes():
        rest += data
        if len(rest) > _MAX_EVENT_BYTES:
            raise Refusal(200, f"a part of the reply is larger than {_MAX_EVENT_BYTES >> 20} MB")
        if is_whole or b"\n" not in data:
            continue
        *lines, rest = rest.split(b"\n")
        for line in lines:
            field, _, value = line.decode().partition(":")
            if field == "error":  # older llama.cpp
                yield f'{{"error": {value}}}'
            elif field == "data":
                yield '{"done": true}' if value.strip() == "[DONE]" else value
    if is_whole:
        yield rest.decode()
