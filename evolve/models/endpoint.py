"""A model behind an OpenAI-compatible endpoint."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from evolve import config
from evolve.models.chunk import Chunk, Usage
from evolve.models.faults import Faults
from evolve.models.http import Connection, Refusal
from evolve.models.model import ContextExceeded, Finish, Reply, Request, Thinking
from evolve.models.servers import EFFORT_SWITCH, Server, context_in
from evolve.models.tokens import CHAT_OVERHEAD, TokenMeter
from evolve.models.transcript import Transcript
from evolve.sample import storable

log = logging.getLogger(__name__)

_DEFAULT_SLOTS = 8
_DEFAULT_CONTEXT = 32768  # until the server names a smaller one
_REQUIRED = ("model", "messages", "prompt")
_TOO_LONG = re.compile(
    r"(?i)context.?(length|size|window)|n_ctx|token count.*exceeds|(prompt|input) is too long"
)
_SHARED_CACHE_FULL = re.compile(r"(?i)context size has been exceeded|KV cache")


class Endpoint:
    def __init__(self, connection: Connection, settings: config.Model, server: Server) -> None:
        assert settings.name
        self.name, self.settings = settings.name, settings
        self.slots = settings.slots or server.slots or _DEFAULT_SLOTS
        self.context = min(
            filter(None, (settings.context, server.context)), default=_DEFAULT_CONTEXT
        )
        self.can_continue = server.to_continue is not None or server.chatml
        self.thinking: Thinking = "on_request" if server.thinks else "never"
        self.switched_by_prompt = server.thinks and not server.not_to_think
        self._connection, self._server = connection, server
        self._meter = TokenMeter()
        self._renamed: dict[str, str | None] = {}  # parameters that it refused; None drops one
        self._faults = Faults(self.name, connection.url)
        self._shares_context = False
        self._tokens_in_flight = 0
        self._room = asyncio.Condition()
        self._slots = asyncio.Semaphore(self.slots)  # the search and the evaluator share them

    @property
    def outage(self) -> str | None:
        return self._faults.outage

    def count_tokens(self, text: str) -> int:
        return self._meter.at_most(text)

    async def close(self) -> None:
        await self._connection.close()

    async def complete(self, request: Request) -> Reply:
        failures = 0
        while True:
            body = self._body(request)
            try:
                async with self._slots, self._room_for(request):
                    return await self._stream(request, body, failures)
            except Refusal as refusal:
                if self._adapt(refusal, request, body):
                    continue
                if self._faults.is_the_prompts(refusal):
                    return Reply("", "refused", 0, 0)
                failures += 1
                await self._faults.wait_out(refusal, failures)
                if failures > 2 and refusal.status in (200, 500):
                    # Some servers fail on what the model writes with one seed.
                    request = replace(request, seed=request.seed ^ failures)

    def _body(self, request: Request) -> dict[str, Any]:
        server = self._server
        messages = [("system", request.system)] * bool(request.system) + [("user", request.user)]
        body = {
            "model": self.name,
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "top_p": 0.95,
            "seed": request.seed,
            **server.always,
            "stream": True,
            "stream_options": {"include_usage": True},
            **(server.to_think if request.thinking_tokens else server.not_to_think),
        }
        if server.chatml and not request.thinking_tokens:
            turns = "".join(f"<|im_start|>{role}\n{text}<|im_end|>\n" for role, text in messages)
            no_thoughts = "<think>\n\n</think>\n" * server.thinks
            body["prompt"] = f"{turns}<|im_start|>assistant\n{no_thoughts}{request.start}"
            body["stop"] = ["<|im_end|>"]
        else:
            if request.start and self.can_continue:
                messages.append(("assistant", request.start))
                body.update(server.to_continue or {})
            body["messages"] = [{"role": role, "content": text} for role, text in messages]
        return {
            new: value for name, value in body.items() if (new := self._renamed.get(name, name))
        }

    async def _stream(self, request: Request, body: dict[str, Any], failures: int) -> Reply:
        # Hidden reasoning is paid for, and shows only in the usage at the very end.
        may_hide = self.settings.output_price and (
            self.thinking == "always" or not self._faults.has_answered
        )
        transcript = Transcript(
            replace(request, is_complete=lambda _: False) if may_hide else request
        )
        reason, usage = await self._read(body, transcript, failures)
        if reason in ("error", "abort") or not (reason or transcript.finish):
            raise Refusal(200, "the reply broke off")
        self._faults.answered()
        if (transcript.thought or usage.reasoning) and not request.thinking_tokens:
            self._learn_that_it_thinks(openly=transcript.thought)
        ended: Finish = "length" if reason in ("length", "content_filter") else "stop"
        return await self._reply(request, transcript, transcript.finish or ended, usage)

    async def _read(
        self, body: dict[str, Any], transcript: Transcript, failures: int
    ) -> tuple[str | None, Usage]:
        """Fill the transcript. Returns the server's reason for ending, if it came to that."""
        reason, usage = None, Usage()
        async with (
            self._faults.unless_stalled(failures) as heard,
            aclosing(self._connection.stream(body)) as events,
        ):
            async for event in events:
                chunk = Chunk.read(event)
                if chunk.content or chunk.reasoning:
                    heard()
                    transcript.add(chunk.content, chunk.reasoning)
                usage = chunk.usage or usage
                reason = chunk.finish_reason or reason or ("stop" if event.get("done") else None)
                if transcript.finish and not reason:
                    break
        return reason, usage

    async def _reply(
        self, request: Request, transcript: Transcript, finish: Finish, usage: Usage
    ) -> Reply:
        prompt = request.system + request.user
        counted = usage.prompt or await self._count(prompt)
        if counted and self._meter.was_cut(prompt, counted):
            self.context, finish = min(self.context, counted + request.max_tokens), "prompt_cut"
            log.warning("%s cut a prompt to %d tokens; prompts are now shorter", self.name, counted)
        reply_tokens = usage.reply or transcript.tokens
        text = storable(transcript.text)
        return Reply(text, finish, counted or self._meter.likely(prompt), reply_tokens)

    async def _count(self, text: str) -> int | None:
        if url := self._server.token_counter:
            with suppress(Refusal):
                return int((await self._connection.fetch(url, {"input": text}))["count"])
        return None

    def _learn_that_it_thinks(self, openly: bool) -> None:
        if self.thinking != "never":
            self.thinking = "always"
            return
        self.thinking = "on_request" if openly else "always"
        self.switched_by_prompt = openly
        if not self._server.not_to_think:
            self._server = replace(self._server, **EFFORT_SWITCH)

    def _adapt(self, refusal: Refusal, request: Request, body: dict[str, Any]) -> bool:
        """Change what the refusal objects to, if it names anything."""
        if _SHARED_CACHE_FULL.search(refusal.details) and not self._shares_context:
            log.info("%s shares one context among its slots; requests now wait for room", self.name)
            self._shares_context = True
            return True
        if refusal.status not in (200, 400, 413, 422, 500):
            return False
        if _TOO_LONG.search(refusal.details):
            # With or without a number, the next prompt must be shorter than this one.
            shorter = int(0.85 * self._size(request))
            self.context = min(self.context, context_in(refusal) or shorter)
            if self.context >= self._size(request):
                self.context = shorter
            raise ContextExceeded
        if request.start and self.can_continue and refusal.status == 400:
            self.can_continue = False
            return True
        named = [name for name in body if re.search(rf"\b{name}\b", refusal.details)]
        named = sorted((name for name in named if name not in _REQUIRED), key=refusal.details.index)
        if not named or refusal.status not in (400, 422) or named[0] == "max_completion_tokens":
            return False
        has_new_name = named[0] == "max_tokens" and "max_completion_tokens" in refusal.details
        if named[0] not in self._renamed:
            log.info("%s does not take %s; going on without it", self.name, named[0])
        self._renamed[named[0]] = "max_completion_tokens" if has_new_name else None
        return True

    def _size(self, request: Request) -> int:
        return self.count_tokens(request.system + request.user) + CHAT_OVERHEAD + request.max_tokens

    @asynccontextmanager
    async def _room_for(self, request: Request) -> AsyncIterator[None]:
        size = self._size(request)

        def fits() -> bool:
            others = self._tokens_in_flight
            return not (self._shares_context and others and others + size > self.context)

        async with self._room:
            await self._room.wait_for(fits)
            self._tokens_in_flight += size
        try:
            yield
        finally:
            self._tokens_in_flight -= size
            async with self._room:
                self._room.notify_all()
