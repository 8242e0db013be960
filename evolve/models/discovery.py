"""Finds an endpoint and its model, from a URL as it was typed or from none."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from evolve import config
from evolve.errors import UsageError, suggest
from evolve.models.endpoint import Endpoint
from evolve.models.faults import explain, is_busy
from evolve.models.http import Connection, Refusal
from evolve.models.servers import identify

log = logging.getLogger(__name__)

USUAL_PORTS = (11434, 9931, 8080, 8000, 1234)  # Ollama, llama.cpp twice, vLLM, LM Studio
_LISTING_SECONDS = 120
_LOADING_SECONDS = 300


async def open_endpoint(settings: config.Model) -> Endpoint:
    connection, listings = await _reach(settings)
    try:
        listing = _choose(listings, settings.name, connection.url)
        server = await identify(connection, listing)
    except BaseException:
        await connection.close()
        raise
    settings = settings.model_copy(update={"url": connection.url, "name": listing["id"]})
    model = Endpoint(connection, settings, server)
    size = f"{model.context} tokens of context" if server.context else "context not stated"
    slots = f"{model.slots} request{'s' * (model.slots > 1)} at once"
    log.info("Model: %s at %s (%s; %s; %s)", model.name, connection.url, server.kind, size, slots)
    return model


async def _reach(settings: config.Model) -> tuple[Connection, list[Any]]:
    """A connection to the URL as it is meant, and the models there."""
    urls = _spellings(settings.url or "")
    for url in urls:
        connection = Connection(url, settings.key_env)
        try:
            return connection, await _list_when_loaded(connection)
        except Refusal as refusal:
            await connection.close()
            if str(refusal) == "TimeoutError":
                raise UsageError(
                    f"{url} took the connection, but gave no answer in {_LISTING_SECONDS} s. "
                    "It may be busy with another client."
                ) from None
            if refusal.status is None and "Expecting value" not in str(refusal):
                raise UsageError(
                    f"Nothing answers at {url}: {refusal}. Start the server, or mend --url."
                ) from None
            if refusal.status not in (None, 404, 405, 501):
                raise UsageError(f"{url} refuses the request: {explain(refusal)}") from None
    return Connection(urls[0], settings.key_env), []


def _spellings(url: str) -> list[str]:
    url = url.strip().rstrip("/").removesuffix("/chat/completions").removesuffix("/models")
    url = url if "://" in url else f"http://{url}"
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError as error:
        raise UsageError(f"The model's URL is malformed: {error}.") from None
    if parts.username or parts.query:
        raise UsageError(
            "The URL would be stored, so it takes no key. Use OPENAI_API_KEY for that."
        )
    return (
        [url] if url.endswith("/v1") else [url, f"{url}/v1"] if parts.path else [f"{url}/v1", url]
    )


async def _list_when_loaded(connection: Connection) -> list[Any]:
    deadline = time.monotonic() + _LOADING_SECONDS
    while True:
        try:
            return _chat_models(await connection.fetch("/models", seconds=_LISTING_SECONDS))
        except Refusal as refusal:
            if not is_busy(refusal) or time.monotonic() > deadline:
                raise
            log.info("Waiting for %s: %s", connection.url, refusal)
            await asyncio.sleep(2)


def _chat_models(answer: Any) -> list[Any]:
    entries = answer.get("data") if isinstance(answer, dict) else answer
    listings = [each for each in entries or [] if isinstance(each, dict) and "id" in each]
    return [each for each in listings if "embed" not in each["id"].lower()]


def _named(listings: Sequence[Any], name: str | None) -> list[Any]:
    spellings = (name, f"{name}:latest", f"models/{name}")
    return [each for each in listings if name is None or each["id"] in spellings]


def _choose(listings: Sequence[Any], name: str | None, url: str) -> Any:
    ids = [each["id"] for each in listings]
    matches = _named(listings, name)
    if name and not listings:  # some servers list nothing
        return {"id": name}
    if name and not matches:
        raise UsageError(f"{url} has no model named {name}. {suggest(name, ids)}")
    if not name and len(matches) != 1:
        choice = f": {', '.join(ids[:20])}" if ids else ""
        raise UsageError(f"{url} lists {len(ids)} models. Name one with --model{choice}.")
    return matches[0]


async def discover(name: str | None) -> str | None:
    """The first server on loopback that has the model. It is sent no key."""
    for port in USUAL_PORTS:
        connection = Connection(f"http://127.0.0.1:{port}/v1", key_env=None)
        try:
            if _named(_chat_models(await connection.fetch("/models", seconds=2)), name):
                log.info("Found a model server at %s", connection.url)
                return connection.url
        except Refusal:
            continue
        finally:
            await connection.close()
    return None
