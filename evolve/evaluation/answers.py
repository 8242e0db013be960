"""Serves the fixture `model`. The sandbox has no network, so its prompts come here."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Protocol

from pydantic import BaseModel, Field, ValidationError

from evolve.config import Config
from evolve.edits.reply import answer_in
from evolve.errors import EvolveError
from evolve.evaluation.seeds import evaluation_seed
from evolve.evaluation.worker import WorkerHandle
from evolve.models import ContextExceeded, Model, Request, connect
from evolve.models.model import room_after, sample_of
from evolve.resources import bundled
from evolve.sample import Sample

_MOST_REMEMBERED = 20_000


class Accounts(Protocol):
    def require(self, replies: int) -> None:
        """Raise unless the budget has room for so many more; with 0, unless any of it is left."""

    def record(self, sample: Sample) -> None: ...


class _Question(BaseModel):
    prompts: list[str]
    system: str
    max_tokens: int = Field(ge=1)
    temperature: float = Field(ge=0, allow_inf_nan=False)


class _Refused(Exception):
    """The judge raises this message, so that the candidate is invalid."""


class Answerer:
    """Asks the first of the task's models, and connects to it if it is given none."""

    def __init__(self, config: Config) -> None:
        self.model: Model | None = None
        self.accounts: Accounts | None = None
        self.in_flight = 0
        self._config = config
        self._own: Model | None = None
        self._connecting = asyncio.Lock()
        self._answering: dict[WorkerHandle, asyncio.Task[Any]] = {}
        self._remembered: dict[Request, str] = {}

    async def close(self) -> None:
        if self._own:
            await self._own.close()

    async def converse(self, worker: WorkerHandle, job: Mapping[str, Any]) -> Any:
        """Run a job to its verdict, answering what it asks on the way."""
        reply, asked = await worker.ask(job), 0
        while "question" in reply:
            answering = asyncio.create_task(self._answer(reply["question"], job["seed"], asked))
            self._answering[worker] = answering
            try:
                await asyncio.wait([answering])
            finally:
                answering.cancel()
                del self._answering[worker]
            if answering.cancelled() or answering.exception():
                verdict = await worker.ask({"answer": None})  # which ends the job
                return verdict if answering.cancelled() else answering.result()
            asked += len(answering.result().get("replies", ()))
            reply = await worker.ask({"answer": answering.result()})
        return reply

    def abandon(self, worker: WorkerHandle) -> None:
        """Pay for no more answers to this worker's job."""
        if answering := self._answering.get(worker):
            answering.cancel()

    async def _answer(self, data: Any, seed: int, asked: int) -> dict[str, Any]:
        try:
            question = _Question.model_validate(data)
            if asked + len(question.prompts) > (most := self._config.limits.replies):
                raise _Refused(f"the evaluation asks for more than the limit of {most} replies")
            model = await self._connected()
            requests = [
                _request(question, prompt, evaluation_seed(seed, "model", number))
                for number, prompt in enumerate(question.prompts, start=asked)
            ]
            return {"replies": await self._replies(model, requests)}
        except ValidationError as error:
            problem = error.errors()[0]
            return {"error": f"model(): {problem['loc'][0]}: {problem['msg']}"}
        except _Refused as refusal:
            return {"error": str(refusal)}

    async def _connected(self) -> Model:
        async with self._connecting:
            if not self.model:
                self.model = self._own = await connect(self._config.ensemble()[0])
        return self.model

    async def _replies(self, model: Model, requests: list[Request]) -> list[str]:
        texts = {request: self._remembered.get(request) for request in requests}
        waiting = [request for request, text in texts.items() if text is None]
        if self.accounts and waiting:
            self.accounts.require(len(waiting))

        async def answer_next() -> None:
            request = waiting.pop(0)
            try:
                texts[request] = await self._reply(model, request)
            finally:
                self.in_flight -= 1

        async def work_off() -> None:
            while waiting:
                await answer_next()

        self.in_flight += len(waiting)
        try:
            if waiting and not self._remembered:  # the first reply shows whether the model thinks
                await answer_next()
            async with asyncio.TaskGroup() as group:
                for _ in range(min(model.slots, len(waiting))):
                    group.create_task(work_off())
        except* (_Refused, EvolveError) as failures:
            raise failures.exceptions[0] from None
        finally:
            self.in_flight -= len(waiting)
        return [texts[request] or "" for request in requests]

    async def _reply(self, model: Model, request: Request) -> str:
        known = model.thinking
        text = await self._ask(model, request, 0)
        while text is None and model.thinking != known:  # only now is it known how it thinks
            known, text = model.thinking, await self._ask(model, request, 1)
        self._remembered[request] = text = (text or "").strip()
        if len(self._remembered) > _MOST_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        return text

    async def _ask(self, model: Model, request: Request, unreserved: int) -> str | None:
        """None if the reply ends inside its reasoning."""
        if self.accounts:
            self.accounts.require(unreserved)
        start, request = time.monotonic(), _fitted(model, request)
        try:
            reply = await model.complete(request)
        except ContextExceeded:
            raise _too_long(model) from None
        if self.accounts:
            sample = sample_of(model, request, reply, time.monotonic() - start)
            self.accounts.record(replace(sample, operator="evaluator", outcome="answered"))
        if reply.finish == "refused":
            raise _Refused("the model's server refuses a prompt")
        if reply.finish == "prompt_cut":
            raise _too_long(model)
        return answer_in(reply.text)


def _request(question: _Question, prompt: str, seed: int) -> Request:
    # With no temperature the seed plays no part, so equal prompts can share a reply.
    seed = seed if question.temperature else 0
    return Request(question.system, prompt, question.max_tokens, seed, question.temperature)


def _fitted(model: Model, request: Request) -> Request:
    """Without thinking, or else with room for it."""
    system = request.system
    if model.switched_by_prompt:
        system = f"{system}\n{(bundled('prompts') / 'no_think.j2').read_text()}".strip()
    room = room_after(model, system + request.user)
    if room < request.max_tokens:
        raise _too_long(model)
    thoughts = model.settings.thinking_tokens if model.thinking == "always" else 0
    return replace(request, system=system, max_tokens=min(room, request.max_tokens + thoughts))


def _too_long(model: Model) -> _Refused:
    return _Refused(f"a prompt and its reply do not fit the model's {model.context} tokens")
