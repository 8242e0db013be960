"""One endpoint's connection, and what its errors mean."""

import json
import os
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from ssl import PROTOCOL_TLS_CLIENT
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import truststore

from evolve.models.model import LOOPBACK

_MAX_EVENT_BYTES = 2**24
_OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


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
        self.url, parts = url, urlsplit(url)
        self._key = os.environ.get(key_env, "").strip() if key_env else ""
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        if key_env == "OPENAI_API_KEY":
            headers |= {name: os.environ[v] for name, v in _OPENAI_HEADERS.items() if os.getenv(v)}
        is_direct = parts.hostname in LOOPBACK or proxy_bypass(parts.netloc)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=truststore.SSLContext(PROTOCOL_TLS_CLIENT)),
            headers=headers,
            proxy=None if is_direct else getproxies().get(parts.scheme),
        )

    async def close(self) -> None:
        await self._session.close()

    async def fetch(self, url: str, body: Any = None, seconds: float = 10) -> Any:
        """The JSON at a URL, by POST if there is a body."""
        async with self._exchange(url, body, seconds) as response:
            return json.loads(await response.read())

    async def stream(self, body: Mapping[str, Any]) -> AsyncGenerator[dict[str, Any]]:
        """A chat completion's chunks. A server that does not stream gives one."""
        path = "completions" if "prompt" in body else "chat/completions"
        async with self._exchange(path, body, None) as response:  # the caller times a stream
            async for text in _events(response):
                # A short key is a placeholder such as "none", which also occurs in code.
                chunk = json.loads(self._redact(text, shortest_key=12))
                if not isinstance(chunk, dict) or chunk.get("error"):
                    raise Refusal(200, json.loads(self._redact(text)))
                yield chunk

    @asynccontextmanager
    async def _exchange(
        self, place: str, body: Any, seconds: float | None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Any failure, also while the response is read, becomes a `Refusal`."""
        url = place if "://" in place else f"{self.url.rstrip('/')}/{place.lstrip('/')}"
        method = "GET" if body is None else "POST"
        timeout = aiohttp.ClientTimeout(total=seconds, sock_connect=10)
        try:
            async with self._session.request(method, url, json=body, timeout=timeout) as response:
                if not response.ok:
                    raise await self._refusal(response)
                yield response
        except (aiohttp.ClientError, TimeoutError, ValueError, RecursionError) as error:
            raise Refusal(None, self._redact(str(error) or type(error).__name__)) from None

    async def _refusal(self, response: aiohttp.ClientResponse) -> Refusal:
        body: Any = self._redact(await response.text(errors="replace")) or response.reason
        with suppress(ValueError, TypeError):
            body = json.loads(body)
        return Refusal(response.status, body, _delay_in(response.headers))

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


async def _events(response: aiohttp.ClientResponse) -> AsyncIterator[str]:
    """The data of each server-sent event. Lines end only at `\\n`: JSON text may hold U+2028."""
    is_whole = "json" in response.headers.get("content-type", "")
    rest = bytearray()
    async for data in response.content.iter_any():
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
