"""Finds out which server is behind a URL, and what it really has loaded."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evolve.models.http import Connection, Refusal

_PROBE_TOKENS = 2**19


@dataclass(frozen=True)
class Server:
    kind: str = "OpenAI-compatible"
    context: int | None = None
    slots: int | None = None
    thinks: bool = False
    to_think: Mapping[str, Any] = field(default_factory=dict)
    not_to_think: Mapping[str, Any] = field(default_factory=dict)
    """Parameters of a request. With none, a word in the prompt has to do."""
    to_continue: Mapping[str, Any] | None = None
    """The parameters with which it goes on from the start of a reply, if it can."""
    chatml: bool = False
    """Whether to write the chat in that format ourselves, as the only way to start the reply."""
    always: Mapping[str, Any] = field(default_factory=dict)
    token_counter: str | None = None


_TEMPLATE_SWITCH: dict[str, Any] = {
    "to_think": {"chat_template_kwargs": {"enable_thinking": True}},
    "not_to_think": {"chat_template_kwargs": {"enable_thinking": False}},
}
EFFORT_SWITCH: dict[str, Any] = {
    "to_think": {"reasoning_effort": "medium"},
    "not_to_think": {"reasoning_effort": "low"},
}


async def identify(connection: Connection, listing: Mapping[str, Any]) -> Server:
    """`listing` is the model's entry in `/v1/models`."""
    if "max_model_len" in listing:
        to_continue = {"continue_final_message": True, "add_generation_prompt": False}
        return Server("vLLM", listing["max_model_len"], to_continue=to_continue, **_TEMPLATE_SWITCH)
    if "context_length" in listing:
        return Server(context=listing["context_length"])
    root = connection.url.removesuffix("/v1")
    for probe in (_llama_cpp, _ollama, _lm_studio, _llama_cpp_python):
        try:
            return await probe(connection, root, listing["id"])
        except Refusal, LookupError, TypeError, AttributeError:
            continue  # it is another kind of server
    return Server()


def context_in(refusal: Refusal) -> int | None:
    """The context that an error about a long prompt names."""
    pattern = r"(?:\bn_ctx\"?[:= ]+\(?|context (?:length|size|window) (?:is|of|of only|\()\s*)(\d+)"
    match = re.search(pattern, refusal.details)
    return int(match[1]) if match else None


async def _llama_cpp(connection: Connection, root: str, _: str) -> Server:
    props = await connection.fetch(f"{root}/props")
    return Server(
        "llama.cpp",
        props.get("default_generation_settings", {}).get("n_ctx"),
        props["total_slots"],
        thinks="enable_thinking" in props.get("chat_template", ""),
        to_continue={},
        **_TEMPLATE_SWITCH,
    )


async def _ollama(connection: Connection, root: str, name: str) -> Server:
    async def loaded() -> list[Any]:
        running = (await connection.fetch(f"{root}/api/ps"))["models"]
        return [each for each in running if name in (each.get("name"), each.get("model"))]

    if not await loaded():  # a request with no prompt loads it, and only then is its context known
        await connection.fetch(
            f"{root}/api/generate", {"model": name, "stream": False}, seconds=600
        )
    context = next((each.get("context_length") for each in await loaded()), None)
    details = await _optional(connection, f"{root}/api/show", {"model": name})
    thinks = "thinking" in details.get("capabilities", [])
    return Server(
        "Ollama",
        context or 4096,
        slots=1,  # its default, which it does not report
        thinks=thinks,
        to_think={"reasoning_effort": "medium"} if thinks else {},
        not_to_think={"reasoning_effort": "none"} if thinks else {},
        # A Go template that walks the messages leaves the last one open.
        to_continue={} if ".Messages" in details.get("template", "") and not thinks else None,
    )


async def _lm_studio(connection: Connection, root: str, name: str) -> Server:
    for model in (await connection.fetch(f"{root}/api/v1/models"))["models"]:
        for instance in model["loaded_instances"]:
            if name in (instance.get("id"), model.get("key")):
                loaded = instance["config"]
                return Server("LM Studio", loaded["context_length"], loaded.get("parallel"))
    return Server("LM Studio", 4096, 1)  # it loads the model on demand, at its default size


async def _llama_cpp_python(connection: Connection, root: str, name: str) -> Server:
    counter = f"{root}/extras/tokenize/count"
    nothing, *counts = [
        (await connection.fetch(counter, {"model": name, "input": text}, seconds=120))["count"]
        for text in ("", "<think>", "<|im_start|>", "<|im_sep|>")
    ]
    thinks, has_turns, has_separator = (count == nothing + 1 for count in counts)
    # It names its context only in the error for a longer prompt, which costs no inference.
    messages = [{"role": "user", "content": "a " * _PROBE_TOKENS}]
    context = None
    try:
        body = {"model": name, "messages": messages, "max_tokens": 1}
        await connection.fetch("/chat/completions", body)
    except Refusal as refusal:
        context = context_in(refusal)
    return Server(
        "llama-cpp-python",
        context,
        slots=1,
        thinks=thinks,
        chatml=has_turns and not has_separator,
        always={"repeat_penalty": 1.0},  # its default of 1.1 makes a model misspell its own names
        token_counter=counter,
    )


async def _optional(connection: Connection, url: str, body: Any) -> Any:
    try:
        return await connection.fetch(url, body)
    except Refusal:
        return {}
